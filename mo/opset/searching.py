"""Ops that find elements by their values."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import agree, at_most, highest, unknown, unknown_shape
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import INT64, TensorType, normal_axis
from mo.opset.bases import AlongAxis, Movement, positions
from mo.utils.error import ShapeError


class TopK(Op):
    """The `k` largest or smallest entries of an axis, and their indices. Of equal ones, the earlier comes first."""

    axis: int = -1
    largest: int = 1
    sorted: int = 1
    is_discontinuous = True

    def infer(self, x: TensorType, k: TensorType) -> tuple[TensorType, TensorType]:
        axis = normal_axis(self.axis, x.rank)
        agree(k.size, 1, "it needs one k")
        [count] = k.as_shape
        if at_most(x.shape[axis] + 1, count):
            raise ShapeError(f"k is {count}, but the axis has only {x.shape[axis]} entries")
        values = x.with_shape((*x.shape[:axis], count, *x.shape[axis + 1 :]))
        return values, values.with_dtype(INT64)

    def infer_unranked(self, x: TensorType, k: TensorType) -> tuple[TensorType, TensorType]:
        values = x.with_shape(x.dims and unknown_shape(x.rank))
        return values, values.with_dtype(INT64)

    def evaluate(self, x: Array, k: Array) -> tuple[Array, Array]:
        if self.largest:  # sorted from the far end, since negating would overflow integers
            order = x.shape[self.axis] - 1 - np.flip(np.flip(x, self.axis).argsort(self.axis, "stable"), self.axis)
        else:
            order = x.argsort(self.axis, "stable")
        indices = order.take(np.arange(k.item()), self.axis)
        return np.take_along_axis(x, indices, self.axis), indices

    def cost(self, x: TensorType, k: TensorType) -> Cost:
        return Cost(flops=x.size)

    def label_axes(self, x: TensorType, k: TensorType) -> Axes:
        return Axes.across([self.axis], x, results=2, reordering=Reordering(attribute="axis"))


class _ArgExtreme(Op, abstract=True):
    """The index of the first, or the last, extreme entry of an axis."""

    axis: int = 0
    keepdims: int = 1
    select_last_index: int = 0
    largest: ClassVar[bool]
    is_discontinuous = True

    def infer(self, x: TensorType) -> TensorType:
        axis = normal_axis(self.axis, x.rank)
        if x.shape[axis] == 0:
            raise ShapeError("the axis is empty")
        return TensorType(INT64, (*x.shape[:axis], *([1] if self.keepdims else []), *x.shape[axis + 1 :]))

    def infer_unranked(self, x: TensorType) -> TensorType:
        return TensorType(INT64)

    def evaluate(self, x: Array) -> Any:
        find: Callable[..., Any] = np.argmax if self.largest else np.argmin
        if self.select_last_index:
            return x.shape[self.axis] - 1 - find(np.flip(x, self.axis), self.axis, keepdims=bool(self.keepdims))
        return find(x, self.axis, keepdims=bool(self.keepdims))

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=x.size)

    def label_axes(self, x: TensorType) -> Axes:
        return Axes.reducing([self.axis], x, self.keepdims, reordering=Reordering(attribute="axis"))

    def expand(self, g: Builder, x: Value) -> Value:
        if self.select_last_index:
            backwards = g.Slice(x, [-1], [np.iinfo(INT64).min], [self.axis], [-1])
            last = g.Sub(g.Reshape(g.dim(x, self.axis), []), 1)
            return g.Sub(last, g.apply(self.replace(select_last_index=0), backwards))
        _, index = g.TopK(x, [1], axis=self.axis, largest=int(self.largest))
        return index if self.keepdims else g.Squeeze(index, [self.axis])


class ArgMax(_ArgExtreme):
    largest = True


class ArgMin(_ArgExtreme):
    largest = False


class Hardmax(AlongAxis):
    """1 at the first maximum along `axis`, and 0 elsewhere."""

    is_discontinuous = True

    def evaluate(self, x: Array) -> Array:
        result = np.zeros_like(x)
        if x.size:
            np.put_along_axis(result, x.argmax(self.axis, keepdims=True), 1, self.axis)
        return result

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=x.size)

    def expand(self, g: Builder, x: Value) -> Value:
        axis = normal_axis(self.axis, x.rank)
        places = positions(g, g.dim(x, axis), trailing=x.rank - 1 - axis)
        return g.cast(g.Equal(g.ArgMax(x, axis=axis), places), x.dtype)


class NonZero(Movement):
    """The positions of the elements that are not 0: one row for each axis."""

    is_discontinuous = True

    def infer(self, x: TensorType) -> TensorType:
        return TensorType(INT64, (max(x.rank, 1), unknown(high=highest(x.size))))

    def infer_unranked(self, x: TensorType) -> TensorType:
        return TensorType(INT64, unknown_shape(2))

    def evaluate(self, x: Array) -> Array:
        return np.array(np.nonzero(np.atleast_1d(x)))


class Compress(Movement):
    """The entries of an axis, or else of the flattened input, for which a vector of conditions holds."""

    axis: int | None = None

    def infer(self, x: TensorType, condition: TensorType) -> TensorType:
        count = unknown(high=highest(condition.size))
        if self.axis is None:
            return x.with_shape([count])
        axis = normal_axis(self.axis, x.rank)
        return x.with_shape((*x.shape[:axis], count, *x.shape[axis + 1 :]))

    def evaluate(self, x: Array, condition: Array) -> Array:
        return np.compress(condition, x, self.axis)

    def expand(self, g: Builder, x: Value, condition: Value) -> Value:
        chosen = g.Squeeze(g.NonZero(condition), [0])
        return g.Gather(g.Reshape(x, [-1]), chosen) if self.axis is None else g.Gather(x, chosen, axis=self.axis)


class Unique(Movement):
    """The distinct entries of an axis, or else of the flattened input, sorted or in order of appearance.

    Further outputs: where each first appears, which of them each entry is, and how often each appears.
    """

    axis: int | None = None
    sorted: int = 1
    is_discontinuous = True

    def infer(self, x: TensorType) -> tuple[TensorType, ...]:
        shape, axis = ((x.size,), 0) if self.axis is None else (x.shape, normal_axis(self.axis, x.rank))
        count = unknown(high=highest(shape[axis]))
        distinct = x.with_shape((*shape[:axis], count, *shape[axis + 1 :]))
        return distinct, *(TensorType(INT64, [size]) for size in (count, shape[axis], count))

    def infer_unranked(self, x: TensorType) -> tuple[TensorType, ...]:
        distinct = x.with_shape([unknown()] if self.axis is None else None)
        return distinct, *(TensorType(INT64, [unknown()]) for _ in range(3))

    def evaluate(self, x: Array) -> tuple[Array, ...]:
        distinct, first, inverse, counts = np.unique(x, True, True, True, self.axis)
        order = np.arange(len(first)) if self.sorted else first.argsort()
        return distinct.take(order, self.axis), first[order], order.argsort()[inverse.ravel()], counts[order]
