"""Pooling over any number of axes, channels first."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import unknown_shape
from mo.graph.op import Cost
from mo.graph.operation import Value
from mo.graph.types import INT64, DType, TensorType
from mo.opset.bases import ChannelsFirst, positions
from mo.opset.window import Windowed, pad_for_window, taps
from mo.utils.error import ShapeError, Unsupported


class Pool(Windowed, abstract=True):
    ceil_mode: int = 0

    def infer(self, x: TensorType) -> TensorType:
        counts = (self.positions(axis, bool(self.ceil_mode)) for axis in self.window(x.shape[2:], self.kernel_shape))
        return x.with_shape((*x.shape[:2], *counts))

    def infer_unranked(self, x: TensorType) -> TensorType:
        return x.with_shape(unknown_shape(len(self.kernel_shape) + 2))

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=self.infer(x).size * math.prod(self.kernel_shape))

    def met(self, x: Array, padding: float, overhang: float) -> Iterator[Array]:
        """What each place in the kernel meets, given the values of the padding and of what lies beyond it."""
        window = self.window(x.shape[2:], self.kernel_shape)
        counts = self.infer(TensorType.holding(x)).static_shape[2:]
        beyond = [axis._replace(before=0, after=axis.stride) for axis in window]
        padded = pad_for_window(pad_for_window(x, window, padding), beyond, overhang)
        return (padded[met] for _, met in taps(window, counts))

    def padded(self, g: Builder, x: Value, padding: float, overhang: float) -> Value:
        """x with all that its windows reach, so that a pool with no padding and no `ceil_mode` can take it."""
        x = self.build_padding(g, x, self.kernel_shape, padding)
        if not self.ceil_mode or self.pads_to_same:
            return x
        window = self.stated_window(x.shape[2:], self.kernel_shape)
        beyond = [axis.reach - axis.after for axis in window]
        return g.Pad(x, [0] * (x.rank + 2) + beyond, overhang)

    def plain(self, kind: type[Pool]) -> Pool:
        """A pool with this window, for a tensor that is `padded`."""
        return kind(kernel_shape=self.kernel_shape, strides=self.strides, dilations=self.dilations)

    def require_padding(self) -> None:
        if not (self.pads_to_same or self.ceil_mode or (any(self.pads) and self.auto_pad == "NOTSET")):
            raise Unsupported("it has no simpler form")


class MaxPool(Pool):
    """Padding never wins. ONNX's second output is `MaxPoolWithIndices`'s."""

    def evaluate(self, x: Array) -> Any:
        return reduce(np.maximum, self.met(x, _least(x.dtype), _least(x.dtype)))

    def expand(self, g: Builder, x: Value) -> Value:
        self.require_padding()
        return g.apply(self.plain(MaxPool), self.padded(g, x, _least(x.dtype), _least(x.dtype)))


def _least(dtype: DType) -> float:
    return np.iinfo(dtype).min if dtype.kind in "iu" else -math.inf


class MaxPoolWithIndices(Windowed):
    """Also gives where each first maximum lies in the flattened input."""

    ceil_mode: int = 0
    standard = False

    @property
    def pool(self) -> MaxPool:
        return MaxPool(**self.attributes)

    def infer(self, x: TensorType) -> tuple[TensorType, TensorType]:
        maxima = self.pool.infer_unranked(x) if x.dims is None else self.pool.infer(x)
        return maxima, maxima.with_dtype(INT64)

    def evaluate(self, x: Array) -> tuple[Array, Array]:
        maxima, places = self.pool.evaluate(x), np.arange(x.size).reshape(x.shape)
        met = zip(self.pool.met(x, 0, 0), self.pool.met(places, x.size, x.size))
        return maxima, reduce(np.minimum, (np.where(values == maxima, at, x.size) for values, at in met))

    def cost(self, x: TensorType) -> Cost:
        return self.pool.cost(x)

    def label_axes(self, x: TensorType, *others: TensorType | None) -> Axes:
        """The indices count through the whole batch."""
        axes = super().label_axes(x)
        return axes._replace(results=[*axes.results, ()])

    def expand(self, g: Builder, x: Value) -> tuple[Value, Value]:
        pool, least = self.pool, _least(x.dtype)
        pool.require_padding()
        maxima, indices = g.emit(MaxPoolWithIndices(**pool.plain(MaxPool).attributes), pool.padded(g, x, least, least))
        places = g.Reshape(positions(g, g.ReduceProd(g.Shape(x))), g.Shape(x))
        return maxima, g.Gather(g.Reshape(pool.padded(g, places, 0, 0), [-1]), indices)


class AveragePool(Pool):
    """With `count_include_pad` the padding counts as zeros. What `ceil_mode` reaches beyond it never counts."""

    count_include_pad: int = 0
    takes_only_floats = True

    def evaluate(self, x: Array) -> Any:
        counted = sum(self.met(np.ones((1, 1, *x.shape[2:])), self.count_include_pad, 0))
        return np.divide(sum(self.met(x.astype(np.float64), 0, 0)), counted)

    def expand(self, g: Builder, x: Value) -> Value:
        self.require_padding()
        mean = self.plain(AveragePool)
        y = g.apply(mean, self.padded(g, x, 0, 0))
        if self.count_include_pad and not self.ceil_mode:
            return y
        ones = g.Expand(g.const(1, x.dtype), g.vector(1, 1, g.Shape(x, start=2)))
        return g.Div(y, g.apply(mean, self.padded(g, ones, self.count_include_pad, 0)))


class LpPool(Pool):
    """The Lp norm of each window."""

    p: int = 2

    def evaluate(self, x: Array) -> Any:
        return sum(self.met(np.abs(x.astype(np.float64)) ** self.p, 0, 0)) ** (1 / self.p)

    def expand(self, g: Builder, x: Value) -> Value:
        powers = self.padded(g, g.Pow(g.Abs(x), g.const(self.p, x.dtype)), 0, 0)
        sums = g.Mul(g.apply(self.plain(AveragePool), powers), math.prod(self.kernel_shape))
        return g.Pow(sums, g.const(1 / self.p, x.dtype))


class _GlobalPool(ChannelsFirst, abstract=True):
    def infer(self, x: TensorType) -> TensorType:
        if x.rank < 3:
            raise ShapeError("it needs axes to pool, after batch and channels")
        return x.with_shape(x.shape[:2] + (1,) * (x.rank - 2))

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=x.size)


class GlobalAveragePool(_GlobalPool):
    takes_only_floats = True

    def evaluate(self, x: Array) -> Any:
        return x.mean(tuple(range(2, x.ndim)), np.float64, keepdims=True)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.ReduceMean(x, range(2, x.rank))


class GlobalMaxPool(_GlobalPool):
    def evaluate(self, x: Array) -> Any:
        return x.max(tuple(range(2, x.ndim)), keepdims=True)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.ReduceMax(x, range(2, x.rank))


class GlobalLpPool(_GlobalPool):
    p: int = 2

    def evaluate(self, x: Array) -> Any:
        return (np.abs(x.astype(np.float64)) ** self.p).sum(tuple(range(2, x.ndim)), keepdims=True) ** (1 / self.p)

    def expand(self, g: Builder, x: Value) -> Value:
        sums = g.ReduceSum(g.Pow(g.Abs(x), g.const(self.p, x.dtype)), range(2, x.rank))
        return g.Pow(sums, g.const(1 / self.p, x.dtype))
