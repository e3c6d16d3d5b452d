"""Ops that read a shape, or give the same elements another one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import (
    Dim,
    Expr,
    agree,
    broadcast,
    broadcast_pairs,
    differ,
    lowest,
    maximum,
    product,
    unknown,
    unknown_shape,
)
from mo.graph.operation import Value
from mo.graph.types import INT64, TensorType, normal_axes
from mo.opset.bases import Movement
from mo.utils.error import NotKnown, ShapeError


class Identity(Movement):
    symbolic = (0,)

    def infer(self, x: TensorType) -> TensorType:
        return x

    def evaluate(self, x: Array) -> Array:
        return x

    def label_axes(self, x: TensorType) -> Axes:
        return Axes.across((), x, reordering=Reordering())


class Shape(Movement):
    """The sizes of the axes from `start` to `end`."""

    start: int = 0
    end: int | None = None
    symbolic = (0,)

    def infer(self, x: TensorType) -> TensorType:
        return TensorType(INT64, [len(x.shape[self.start : self.end])])

    def infer_unranked(self, x: TensorType) -> TensorType:
        return TensorType(INT64, [unknown()])

    def evaluate(self, x: Array) -> Array:
        return np.array(x.shape[self.start : self.end], INT64)

    def propagate(self, x: TensorType) -> Array:
        return np.array(x.shape[self.start : self.end], object)

    def label_axes(self, x: TensorType) -> Axes:
        return Axes((), (), reordering=Reordering())


class Reshaping(Movement, abstract=True):
    """Keeps the elements in their order, so that the shapes alone tell where an axis goes."""

    symbolic = (0,)

    def evaluate(self, x: Array, operand: Array | None = None) -> Array:
        operands = [] if operand is None else [TensorType.holding(operand)]
        return x.reshape(self.infer(TensorType(x.dtype, x.shape), *operands).static_shape)

    def label_axes(self, x: TensorType, operand: TensorType | None = None) -> Axes:
        return Axes((), (), sizes=1 if isinstance(self, Reshape) else None)


class Reshape(Reshaping):
    """In the target, -1 stands for what is left over and, unless `allowzero`, 0 for the input's size on that axis."""

    allowzero: int = 0

    def infer(self, x: TensorType, target: TensorType) -> TensorType:
        wanted = target.elements
        if wanted.count(-1) > 1 or any(isinstance(size, int) and size < -1 for size in wanted):
            raise ShapeError(f"{list(wanted)} is no valid target shape")
        sizes = [self._size(x, axis, size) for axis, size in enumerate(wanted)]
        dims = [unknown() if size is None else size for size in sizes]
        if x.dims is not None:
            settled = [size for size in sizes if size is not None]
            if len(settled) == len(sizes) - 1 and (-1 in wanted or lowest(product(settled)) >= 1):
                dims[sizes.index(None)] = _left_over(x.shape, settled)
            if differ(product(dims), x.size):
                raise ShapeError(f"{x} cannot be reshaped to {list(wanted)}")
        return x.with_shape(dims)

    def equal_dims(self, x: TensorType, target: TensorType) -> list[tuple[Dim, Dim]]:
        return [(x.size, self.infer(x, target).size)]

    def _size(self, x: TensorType, axis: int, size: Dim) -> Dim | None:
        """None for a size that may stand for another."""
        copies = not self.allowzero
        if size == 0 and copies and x.dims is not None:
            if axis >= x.rank:
                raise ShapeError(f"the target copies axis {axis}, which the input lacks")
            return x.shape[axis]
        if lowest(size) >= (1 if copies else 0):
            return size
        return size if x.dims and size in x.dims[axis : axis + 1] else None


def _left_over(whole: Sequence[Dim], taken: Sequence[Dim]) -> Dim:
    remaining, divisors = list(whole), []
    for dim in taken:
        if isinstance(dim, Expr) and dim in remaining:
            remaining.remove(dim)
        else:
            divisors.append(dim)
    if (divisor := product(divisors)) == 0:
        raise ShapeError("a size of -1 is ambiguous beside one of 0")
    size = product(remaining) // divisor
    # The division is exact, which its result does not show if the divisor is dynamic.
    return maximum(size, 1) if isinstance(divisor, Expr) and lowest(product(remaining)) >= 1 else size


class Flatten(Reshaping):
    """A matrix of the axes before `axis` by the rest."""

    axis: int = 1

    def infer(self, x: TensorType) -> TensorType:
        if not -x.rank <= self.axis <= x.rank:
            raise ShapeError(f"axis {self.axis} is out of range for rank {x.rank}")
        return x.with_shape([product(x.shape[: self.axis]), product(x.shape[self.axis :])])

    def infer_unranked(self, x: TensorType) -> TensorType:
        return x.with_shape(unknown_shape(2))

    def expand(self, g: Builder, x: Value) -> Value:
        rows, columns = self.infer(x.type).shape
        if isinstance(columns, int) and columns:
            return g.Reshape(x, [-1, columns])
        if self.axis == 1 and lowest(rows) >= 1:
            return g.Reshape(x, [0, -1])
        sizes = g.ReduceProd(g.Shape(x, end=self.axis)), g.ReduceProd(g.Shape(x, start=self.axis))
        return g.Reshape(x, g.vector(*sizes), allowzero=1)


class Squeeze(Reshaping):
    """Drops the given axes, or every axis of size 1."""

    def infer(self, x: TensorType, axes: TensorType | None = None) -> TensorType:
        if axes is None:
            if any(isinstance(dim, Expr) and dim.low <= 1 for dim in x.shape):
                raise NotKnown("a dynamic dim may be 1")
            return x.with_shape(dim for dim in x.shape if dim != 1)
        if axes.constant is None:
            return x.with_shape(unknown_shape(x.rank - len(axes.elements)))
        dropped = normal_axes(axes.ints, x.rank)
        for axis in dropped:
            agree(x.shape[axis], 1, f"axis {axis} cannot be squeezed")
        return x.with_shape(dim for axis, dim in enumerate(x.shape) if axis not in dropped)


class Unsqueeze(Reshaping):
    """Inserts axes of size 1, at positions counted in the result."""

    def infer(self, x: TensorType, axes: TensorType) -> TensorType:
        rank = x.rank + len(axes.elements)
        if axes.constant is None:
            return x.with_shape(unknown_shape(rank))
        added, dims = normal_axes(axes.ints, rank), iter(x.shape)
        return x.with_shape([1 if axis in added else next(dims) for axis in range(rank)])


class Transpose(Movement):
    """Axis `i` of the result is axis `perm[i]` of the input. The default reverses them."""

    perm: tuple[int, ...] | None = None
    symbolic = (0,)

    def order(self, rank: int) -> tuple[int, ...]:
        return tuple(reversed(range(rank))) if self.perm is None else self.perm

    def infer(self, x: TensorType) -> TensorType:
        if sorted(order := self.order(x.rank)) != list(range(x.rank)):
            raise ShapeError(f"{list(order)} is no order of {x.rank} axes")
        return x.with_shape(x.shape[axis] for axis in order)

    def infer_unranked(self, x: TensorType) -> TensorType:
        return x.with_shape(None if self.perm is None else unknown_shape(len(self.perm)))

    def evaluate(self, x: Array) -> Array:
        return x.transpose(self.perm)

    def label_axes(self, x: TensorType) -> Axes:
        return Axes([range(x.rank)], [self.order(x.rank)])


class Expand(Movement):
    """Broadcasts the input against a shape."""

    symbolic = (0,)
    reads_weights = True

    def infer(self, x: TensorType, shape: TensorType) -> TensorType:
        return x.with_shape(broadcast(x.shape, shape.as_shape))

    def equal_dims(self, x: TensorType, shape: TensorType) -> list[tuple[Dim, Dim]]:
        return broadcast_pairs(x.shape, shape.as_shape)

    def evaluate(self, x: Array, shape: Array) -> Array:
        return np.broadcast_to(x, np.broadcast_shapes(x.shape, tuple(shape.reshape(-1).tolist())))

    def label_axes(self, x: TensorType, shape: TensorType) -> Axes:
        count = shape.static_dim(0)
        labels, how = range(max(x.rank, count)), Reordering(per_axis=[1]) if count == x.rank else None
        return Axes([labels[len(labels) - x.rank :]], [labels], broadcasts=True, sizes=1, reordering=how)
