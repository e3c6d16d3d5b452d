"""Random numbers. A seed makes one runtime repeat itself; no two runtimes draw the same numbers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.opset.bases import Movement
from mo.utils.error import ShapeError


class _Random(Movement, abstract=True):
    """Draws a tensor of the operand's shape and element type."""

    seed: float | None = None
    random = True

    def infer(self, like: TensorType) -> TensorType:
        if like.dtype.kind in "iub":
            raise ShapeError("it draws floats only")
        return like

    def label_axes(self, like: TensorType) -> Axes:
        return Axes.across((), like)

    @property
    def whole_seed(self) -> int | None:
        """The seed as a positive integer."""
        return None if self.seed is None else int(np.float32(self.seed).view(np.uint32)) + 1


class RandomUniformLike(_Random):
    low: float = 0.0
    high: float = 1.0

    def evaluate(self, like: Array) -> Any:
        return np.random.default_rng(self.whole_seed).uniform(self.low, self.high, like.shape)


class RandomNormalLike(_Random):
    mean: float = 0.0
    scale: float = 1.0

    def evaluate(self, like: Array) -> Any:
        return np.random.default_rng(self.whole_seed).normal(self.mean, self.scale, like.shape)

    def expand(self, g: Builder, like: Value) -> Value:
        """The Box-Muller transform."""
        pairs = g.RandomUniformLike(g.ConstantOfShape(g.vector(2, g.Shape(like))), seed=self.seed)
        radius = g.Sqrt(g.Mul(g.Log(g.Sub(1, g.Gather(pairs, 0))), -2))
        normal = g.Mul(radius, g.Cos(g.Mul(g.Gather(pairs, 1), 2 * math.pi)))
        return g.cast(g.Add(g.Mul(normal, self.scale), self.mean), like.dtype)
