"""L2 normalisation with an epsilon, which ONNX's LpNormalization lacks."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import TensorType, normal_axes


class L2Normalize(Op):
    """`x / sqrt(max(sum(x ** 2), epsilon))` over `axes`, or with `adds_epsilon` a sum in place of the maximum."""

    axes: tuple[int, ...]
    epsilon: float = 0.0
    adds_epsilon: bool = False
    standard = False

    def infer(self, x: TensorType) -> TensorType:
        normal_axes(self.axes, x.rank)
        return x

    def evaluate(self, x: Array) -> Any:
        squares = np.square(x.astype(np.float64)).sum(self.axes, keepdims=True)
        return x / np.sqrt(squares + self.epsilon if self.adds_epsilon else np.maximum(squares, self.epsilon))

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=2 * x.size)

    def label_axes(self, x: TensorType) -> Axes:
        return Axes.across(self.axes, x, reordering=Reordering(attribute="axes"))

    def expand(self, g: Builder, x: Value) -> Value:
        if self.adds_epsilon:
            return g.Div(x, g.Sqrt(g.Add(g.ReduceSumSquare(x, self.axes), self.epsilon)))
        length = g.ReduceL2(x, self.axes)
        return g.Div(x, g.Max(length, math.sqrt(self.epsilon)) if self.epsilon else length)
