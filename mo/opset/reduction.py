"""Reductions over some or all axes, and running ones along one."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import highest, unknown_shape
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import INT64, TensorType, is_float, normal_axes, normal_axis
from mo.opset.slicing import BEYOND_ANY_AXIS


class Reduction(Op, abstract=True):
    """The axes are the second operand. Without any, all are reduced, or with `noop_with_empty_axes` none."""

    keepdims: int = 1
    noop_with_empty_axes: int = 0

    def axes(self, rank: int, axes: TensorType | None = None) -> tuple[int, ...]:
        """The reduced axes, counted from the front and in ascending order."""
        if axes is None or axes.dims == (0,):
            return () if self.noop_with_empty_axes else tuple(range(rank))
        return tuple(sorted(normal_axes(set(axes.ints), rank)))

    def infer(self, x: TensorType, axes: TensorType | None = None) -> TensorType:
        if axes is not None and axes.constant is None and axes.dims != (0,):
            return x.with_shape(unknown_shape(x.rank if self.keepdims else x.rank - len(axes.elements)))
        reduced = self.axes(x.rank, axes)
        kept = (
            1 if axis in reduced else dim for axis, dim in enumerate(x.shape) if self.keepdims or axis not in reduced
        )
        return x.with_shape(kept)

    def infer_unranked(self, x: TensorType, axes: TensorType | None = None) -> TensorType:
        return x.with_shape(() if axes is None and not self.keepdims and not self.noop_with_empty_axes else None)

    def evaluate(self, x: Array, axes: Array | None = None) -> Any:
        reduced = self.axes(x.ndim, None if axes is None else TensorType.holding(axes))
        wide = x.astype(np.float64) if is_float(x.dtype) else x
        return self.reduce(wide, axis=reduced, keepdims=bool(self.keepdims))

    def reduce(self, x: Array, **where: Any) -> Any:
        raise NotImplementedError

    def cost(self, x: TensorType, axes: TensorType | None = None) -> Cost:
        return Cost(flops=x.size)

    def label_axes(self, x: TensorType, axes: TensorType | None = None) -> Axes:
        reduced = self.axes(x.rank, axes)
        return Axes.reducing(reduced, x, self.keepdims, reordering=Reordering(port=1, axes=np.array(reduced, INT64)))

    def _sum(self, g: Builder, x: Value, axes: Value | None) -> Value:
        return g.ReduceSum(x, axes, **self.attributes)


def _limit(x: Array, sign: int) -> Any:
    """What a maximum (-1) or minimum (+1) over nothing gives."""
    if x.dtype.kind in "iu":
        return np.iinfo(x.dtype).max if sign > 0 else np.iinfo(x.dtype).min
    return sign > 0 if x.dtype.kind == "b" else sign * np.inf


class ReduceSum(Reduction):
    symbolic = (0,)

    def reduce(self, x: Array, **where: Any) -> Any:
        return x.sum(**where)


class ReduceProd(Reduction):
    symbolic = (0,)

    def reduce(self, x: Array, **where: Any) -> Any:
        return x.prod(**where)


class ReduceMean(Reduction):
    def reduce(self, x: Array, **where: Any) -> Any:
        return x.sum(**where) / np.prod([x.shape[axis] for axis in where["axis"]])


class ReduceMax(Reduction):
    def reduce(self, x: Array, **where: Any) -> Any:
        return x.max(**where, initial=_limit(x, -1))


class ReduceMin(Reduction):
    def reduce(self, x: Array, **where: Any) -> Any:
        return x.min(**where, initial=_limit(x, +1))


class ReduceL1(Reduction):
    def reduce(self, x: Array, **where: Any) -> Any:
        return np.abs(x).sum(**where)

    def expand(self, g: Builder, x: Value, axes: Value | None = None) -> Value:
        return self._sum(g, g.Abs(x), axes)


class ReduceL2(Reduction):
    def reduce(self, x: Array, **where: Any) -> Any:
        return np.sqrt(np.square(x).sum(**where))

    def expand(self, g: Builder, x: Value, axes: Value | None = None) -> Value:
        return g.Sqrt(self._sum(g, g.Mul(x, x), axes))


class ReduceSumSquare(Reduction):
    def reduce(self, x: Array, **where: Any) -> Any:
        return np.square(x).sum(**where)

    def expand(self, g: Builder, x: Value, axes: Value | None = None) -> Value:
        return self._sum(g, g.Mul(x, x), axes)


class ReduceLogSum(Reduction):
    def reduce(self, x: Array, **where: Any) -> Any:
        return np.log(x.sum(**where))

    def expand(self, g: Builder, x: Value, axes: Value | None = None) -> Value:
        return g.Log(self._sum(g, x, axes))


class ReduceLogSumExp(Reduction):
    def reduce(self, x: Array, **where: Any) -> Any:
        return np.logaddexp.reduce(x.astype(np.float64), **where)

    def expand(self, g: Builder, x: Value, axes: Value | None = None) -> Value:
        # Shifting by the maximum keeps Exp finite. Clipping the shift keeps an infinite maximum from giving NaN.
        largest = np.finfo(np.float16 if x.dtype == np.float16 else np.float32).max
        shift = g.Clip(g.ReduceMax(x, axes, noop_with_empty_axes=self.noop_with_empty_axes), -largest, largest)
        return g.Add(g.Log(self._sum(g, g.Exp(g.Sub(x, shift)), axes)), self._sum(g, shift, axes))


class _Running(Op, abstract=True):
    """Accumulates along the axis that the second operand names. `exclusive` leaves out each element itself."""

    exclusive: int = 0
    reverse: int = 0
    operation: ClassVar[np.ufunc]
    symbolic = (0,)

    def infer(self, x: TensorType, axis: TensorType) -> TensorType:
        if axis.constant:
            normal_axis(axis.array.item(), x.rank)
        return x

    def evaluate(self, x: Array, axis: Array) -> Array:
        step = -1 if self.reverse else 1
        rows = np.moveaxis(x, axis.item(), 0)[::step]
        if self.exclusive:
            rows = np.concatenate([np.full_like(rows[:1], self.operation.identity), rows[:-1]])
        return np.moveaxis(self.operation.accumulate(rows)[::step], 0, axis.item())

    def cost(self, x: TensorType, axis: TensorType) -> Cost:
        return Cost(flops=x.size)

    def label_axes(self, x: TensorType, axis: TensorType) -> Axes:
        return Axes.across(axis.ints, x, reordering=Reordering(port=1, axes=axis.array, keeps_sequence=True))


class CumSum(_Running):
    operation = np.add


class CumProd(_Running):
    operation = np.multiply

    def expand(self, g: Builder, x: Value, axis: Value) -> Value:
        """Each step multiplies by a shifted copy, and so doubles the number of factors that an element holds."""
        along = g.Reshape(g.cast(axis, INT64), [1])
        size, chosen = g.Gather(g.Shape(x), along), g.ScatterElements(np.zeros(x.rank, INT64), along, [1])

        def shifted(x: Value, distance: int) -> Value:
            added = g.Mul(chosen, g.Min(size, distance))
            return g.Pad(x, g.vector(g.Neg(added), added) if self.reverse else g.vector(added, g.Neg(added)), 1)

        longest = max(map(highest, [x.shape[axis.ints[0]]] if axis.is_constant else x.shape))
        result = shifted(x, 1) if self.exclusive else x
        for step in range(int(min(max(longest - 1, 0), BEYOND_ANY_AXIS)).bit_length()):
            result = g.Mul(result, shifted(result, 2**step))
        return result
