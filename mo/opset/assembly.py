"""Ops that join, split, repeat, pad or generate tensors."""

from __future__ import annotations

import math
from functools import reduce
from typing import Any

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.constants import Array, Constant
from mo.graph.dims import Dim, agree, ceil_div, maximum, unknown, unknown_shape
from mo.graph.op import EVERY_OPERAND, MOST_OUTPUTS
from mo.graph.types import FLOAT32, UNKNOWN, TensorType, normal_axes, normal_axis
from mo.opset.bases import Movement
from mo.opset.casting import holds_any_size
from mo.utils.error import NotKnown, ShapeError, Unsupported


class Concat(Movement):
    axis: int
    same_dtype = EVERY_OPERAND
    symbolic = EVERY_OPERAND
    reads_weights = True

    def infer(self, *parts: TensorType) -> TensorType:
        if len({part.rank for part in parts}) != 1:
            raise ShapeError("the parts differ in rank")
        joined = normal_axis(self.axis, parts[0].rank)

        def size(axis: int, sizes: tuple[Dim, ...]) -> Dim:
            if axis == joined:
                return sum(sizes)
            return reduce(lambda a, b: agree(a, b, f"the parts differ on axis {axis}"), sizes)

        return parts[0].with_shape(size(*column) for column in enumerate(zip(*(part.shape for part in parts))))

    def infer_unranked(self, *parts: TensorType) -> TensorType:
        dtype = next((part.dtype for part in parts if part.dtype != UNKNOWN), UNKNOWN)
        return TensorType(dtype, next((unknown_shape(part.rank) for part in parts if part.dims is not None), None))

    def evaluate(self, *parts: Array) -> Array:
        return np.concatenate(parts, self.axis)

    def label_axes(self, *parts: TensorType) -> Axes:
        return Axes.across([self.axis], *parts, reordering=Reordering(len(parts), "axis"))

    def equal_dims(self, first: TensorType, *others: TensorType) -> list[tuple[Dim, Dim]]:
        kept = [axis for axis in range(first.rank) if axis != normal_axis(self.axis, first.rank)]
        return [(first.shape[axis], other.shape[axis]) for other in others for axis in kept]

    def propagate(self, *parts: TensorType) -> Array | None:
        if all(part.known_elements is None for part in parts) or not all(part.is_static for part in parts):
            return None
        if not holds_any_size(parts[0].dtype):
            return None
        return self.evaluate(*(np.array(part.elements, object).reshape(part.static_shape) for part in parts))


class Split(Movement):
    """Parts of the given sizes, or else `num_outputs` equal ones of which the last may be smaller."""

    axis: int = 0
    num_outputs: int | None = None
    symbolic = (0,)

    def sizes(self, whole: Dim, split: TensorType | None) -> list[Dim]:
        if split is not None:
            sizes = list(split.ints if split.constant else split.as_shape)
            agree(sum(sizes), whole, "the sizes do not add up to the axis")
            return sizes
        count = self._count(None)
        part = ceil_div(whole, count)
        return [*[part] * (count - 1), whole - part * (count - 1)]

    def _count(self, split: TensorType | None) -> int:
        count = self.num_outputs if split is None else split.static_dim(0)
        if count is None or count < 1:
            raise ShapeError("it needs sizes or a number of outputs")
        if count > MOST_OUTPUTS:
            raise Unsupported(f"it has more than {MOST_OUTPUTS} outputs")
        return count

    def infer(self, x: TensorType, split: TensorType | None = None) -> tuple[TensorType, ...]:
        axis = normal_axis(self.axis, x.rank)
        sizes = self.sizes(x.shape[axis], split)
        return tuple(x.with_shape((*x.shape[:axis], size, *x.shape[axis + 1 :])) for size in sizes)

    def infer_unranked(self, x: TensorType, split: TensorType | None = None) -> tuple[TensorType, ...]:
        return tuple(x.with_shape(x.dims and unknown_shape(x.rank)) for _ in range(self._count(split)))

    def evaluate(self, x: Array, split: Array | None = None) -> tuple[Array, ...]:
        sizes = self.sizes(x.shape[self.axis], None if split is None else TensorType.holding(split))
        return tuple(np.split(x, np.cumsum(np.array(sizes))[:-1], self.axis))

    def label_axes(self, x: TensorType, split: TensorType | None = None) -> Axes:
        return Axes.across([self.axis], x, results=self._count(split), reordering=Reordering(attribute="axis"))


class Tile(Movement):
    symbolic = (0,)
    reads_weights = True

    def infer(self, x: TensorType, repeats: TensorType) -> TensorType:
        if not repeats.is_static:
            return x.with_shape(unknown_shape(x.rank))
        if len(counts := repeats.as_shape) != x.rank:
            raise ShapeError(f"it has {len(counts)} repeat counts for {x.rank} axes")
        return x.with_shape(dim * count for dim, count in zip(x.shape, counts))

    def evaluate(self, x: Array, repeats: Array) -> Array:
        return np.tile(x, repeats.tolist())

    def label_axes(self, x: TensorType, repeats: TensorType) -> Axes:
        """A count is the size of the result where the input has a single entry."""
        repeated = [axis for axis, count in enumerate(repeats.elements) if count != 1]
        sized = [axis if dim == 1 else None for axis, dim in enumerate(x.shape)]
        return Axes.across(repeated, x, sizes=1, sized_axes=sized, reordering=Reordering(per_axis=[1]))


class Pad(Movement):
    """`pads` holds the amount before each axis, then after each. A negative amount crops."""

    mode: str = "constant"
    same_dtype = (0, 2)
    symbolic = (0,)

    @staticmethod
    def amounts(rank: int, pads: TensorType, axes: TensorType | None) -> list[tuple[Dim, Dim]]:
        """The amounts before and after every axis."""
        padded = range(rank) if axes is None else normal_axes(axes.ints, rank)
        if len(sizes := pads.elements) != 2 * len(padded):
            raise ShapeError(f"it has {len(sizes)} amounts for {len(padded)} axes")
        by_axis = dict(zip(padded, zip(sizes, sizes[len(padded) :])))
        return [by_axis.get(axis, (0, 0)) for axis in range(rank)]

    def infer(
        self, x: TensorType, pads: TensorType, fill: TensorType | None = None, axes: TensorType | None = None
    ) -> TensorType:
        if self.mode not in ("constant", "reflect", "edge", "wrap"):
            raise ShapeError(f"'{self.mode}' is no padding mode")
        sizes = (dim + before + after for dim, (before, after) in zip(x.shape, self.amounts(x.rank, pads, axes)))
        return x.with_shape(size if isinstance(size, int) or size.low > -math.inf else unknown() for size in sizes)

    def infer_unranked(self, x: TensorType, *others: TensorType | None) -> TensorType:
        return x.with_shape(x.dims and unknown_shape(x.rank))

    def evaluate(self, x: Array, pads: Array, fill: Array | None = None, axes: Array | None = None) -> Any:
        axes_type = None if axes is None else TensorType.holding(axes)
        amounts = np.array(self.amounts(x.ndim, TensorType.holding(pads), axes_type), int).reshape(-1, 2)
        if not x.ndim:
            return x
        kept = x[tuple(slice(before, -after or None) for before, after in np.maximum(-amounts, 0).tolist())]
        # A crop that is longer than the axis eats into the padding of the other side.
        added = np.clip(amounts, 0, (amounts.sum(1) + x.shape - kept.shape)[:, None])
        if self.mode == "constant":
            return np.pad(kept, added, constant_values=0 if fill is None else fill.reshape(()))
        mode: Any = self.mode
        return np.pad(kept, added, mode)

    def label_axes(
        self, x: TensorType, pads: TensorType, fill: TensorType | None = None, axes: TensorType | None = None
    ) -> Axes:
        changed = [axis for axis, amounts in enumerate(self.amounts(x.rank, pads, axes)) if amounts != (0, 0)]
        how = Reordering(port=3, axes=axes.array, keeps_sequence=True) if axes else Reordering(per_axis=[1])
        return Axes.across(changed, x, reordering=how)


class ConstantOfShape(Movement):
    """A tensor filled with the single element of `value`."""

    value: Constant = Constant.of([0], FLOAT32)

    def infer(self, shape: TensorType) -> TensorType:
        return TensorType(self.value.dtype, shape.as_shape)

    def infer_unranked(self, shape: TensorType) -> TensorType:
        return TensorType(self.value.dtype)

    def evaluate(self, shape: Array) -> Array:
        return np.broadcast_to(self.value.read().reshape(()), shape.tolist())

    def label_axes(self, shape: TensorType) -> Axes:
        return Axes((), (), sizes=0)


class Range(Movement):
    same_dtype = (0, 1, 2)
    magnifies_errors = True

    def infer(self, start: TensorType, limit: TensorType, delta: TensorType) -> TensorType:
        if delta.array.item() == 0:
            raise ShapeError("its step is 0")
        if start.dtype.kind not in "iu":
            return start.with_shape([self._count(start.array, limit.array, delta.array)])
        if start.known_elements is None or limit.known_elements is None:
            raise NotKnown("the bounds are not known")
        span, step = limit.elements[0] - start.elements[0], delta.ints[0]
        return start.with_shape([maximum(ceil_div(span, step) if step > 0 else ceil_div(-span, -step), 0)])

    def infer_unranked(self, start: TensorType, limit: TensorType, delta: TensorType) -> TensorType:
        return start.with_shape([unknown()])

    @staticmethod
    def _count(start: Array, limit: Array, delta: Array) -> int:
        span, step = limit.item() - start.item(), delta.item()
        return max(int(-(-span // step)) if start.dtype.kind in "iu" else math.ceil(span / step), 0)

    def evaluate(self, start: Array, limit: Array, delta: Array) -> Any:
        return start.item() + np.arange(self._count(start, limit, delta)) * delta.item()
