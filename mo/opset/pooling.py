"""Pooling over any number of axes, channels first."""

from __future__ import annotations

import math
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from mo.graph.constants import Array
from mo.graph.dims import unknown_shape
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.opset.window import Windowed, pad_for_window, taps
from mo.utils.error import ShapeError

if TYPE_CHECKING:
    from mo.graph.builder import Builder


class Pool(Windowed):
    ceil_mode: int = 0

    def infer(self, x: TensorType) -> TensorType:
        counts = (self.positions(axis, bool(self.ceil_mode)) for axis in self.window(x.shape[2:], self.kernel_shape))
        return x.with_shape((*x.shape[:2], *counts))

    def infer_unranked(self, x: TensorType) -> TensorType:
        return x.with_shape(unknown_shape(len(self.kernel_shape) + 2))

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=self.infer(x).size * math.prod(self.kernel_shape))

    def combine(self, x: Array, combine: np.ufunc, padding: float, overhang: float) -> Any:
        """Combines the elements of each window, given the values of the padding and of what lies beyond it."""
        window = self.window(x.shape[2:], self.kernel_shape)
        counts = Pool.infer(self, TensorType.holding(x)).static_shape[2:]
        beyond = [axis._replace(before=0, after=axis.stride) for axis in window]
        padded = pad_for_window(pad_for_window(x, window, padding), beyond, overhang)
        return reduce(combine, (padded[met] for _, met in taps(window, counts)))


class MaxPool(Pool):
    """Padding never wins. Unlike ONNX's, this op has no output for the indices."""

    def evaluate(self, x: Array) -> Any:
        least = np.iinfo(x.dtype).min if x.dtype.kind in "iu" else -np.inf
        return self.combine(x, np.maximum, least, least)


class AveragePool(Pool):
    """With `count_include_pad` the padding counts as zeros. What `ceil_mode` reaches beyond it never counts."""

    count_include_pad: int = 0

    def evaluate(self, x: Array) -> Any:
        counted = self.combine(np.ones((1, 1, *x.shape[2:])), np.add, self.count_include_pad, 0)
        return self.combine(x.astype(np.float64), np.add, 0, 0) / counted


class _GlobalPool(Op):
    def infer(self, x: TensorType) -> TensorType:
        if x.rank < 3:
            raise ShapeError("it needs axes to pool, after batch and channels")
        return x.with_shape(x.shape[:2] + (1,) * (x.rank - 2))

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=x.size)


class GlobalAveragePool(_GlobalPool):
    def evaluate(self, x: Array) -> Any:
        return x.mean(tuple(range(2, x.ndim)), np.float64, keepdims=True)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.ReduceMean(x, range(2, x.rank))


class GlobalMaxPool(_GlobalPool):
    def evaluate(self, x: Array) -> Any:
        return x.max(tuple(range(2, x.ndim)), keepdims=True)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.ReduceMax(x, range(2, x.rank))
