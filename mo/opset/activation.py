"""Activation functions."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import broadcast, maximum
from mo.graph.op import Cost
from mo.graph.operation import Value
from mo.graph.types import TensorType, normal_axis
from mo.opset.arithmetic import erf
from mo.opset.bases import AlongAxis, Binary, RealFunction, Unary
from mo.utils.error import ShapeError


def sigmoid(x: Array) -> Any:
    return np.exp(-np.logaddexp(0, -x))


class Relu(Unary):
    is_reproducible = True

    def evaluate(self, x: Array) -> Any:
        return np.maximum(x, 0)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Max(x, 0)


class LeakyRelu(RealFunction):
    alpha: float = 0.01

    def evaluate(self, x: Array) -> Array:
        return np.where(x < 0, x * self.alpha, x)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.PRelu(x, self.alpha)


class PRelu(Binary):
    """`x * slope` where `x` is negative. The slope broadcasts from the last axis, and never enlarges `x`."""

    reads_weights = True

    def infer(self, x: TensorType, slope: TensorType) -> TensorType:  # type: ignore[override]
        if x.with_shape(broadcast(x.shape, slope.shape)).contradicts(x):
            raise ShapeError("the slope is larger than the input")
        return x

    def evaluate(self, x: Array, slope: Array) -> Array:
        return np.where(x < 0, x * slope, x)

    def expand(self, g: Builder, x: Value, slope: Value) -> Value:
        return g.Add(g.Max(x, 0), g.Mul(g.Min(x, 0), slope))


class Elu(RealFunction):
    alpha: float = 1.0
    is_approximated = True

    def evaluate(self, x: Array) -> Array:
        return np.where(x < 0, self.alpha * np.expm1(x), x)


class Selu(RealFunction):
    alpha: float = 1.67326319217681884765625
    gamma: float = 1.05070102214813232421875
    is_approximated = True

    def evaluate(self, x: Array) -> Array:
        return self.gamma * np.where(x < 0, self.alpha * np.expm1(x), x)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Mul(g.Elu(x, alpha=self.alpha), self.gamma)


class Celu(RealFunction):
    alpha: float = 1.0
    is_approximated = True

    def evaluate(self, x: Array) -> Any:
        return np.maximum(x, 0) + np.minimum(0, self.alpha * np.expm1(x / self.alpha))

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Add(g.Relu(x), g.Min(g.Mul(g.Expm1(g.Div(x, self.alpha)), self.alpha), 0))


class ThresholdedRelu(RealFunction):
    alpha: float = 1.0

    def evaluate(self, x: Array) -> Array:
        return np.where(x > self.alpha, x, 0)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Where(g.Greater(x, self.alpha), x, 0)


class Sigmoid(RealFunction):
    evaluate = staticmethod(sigmoid)
    is_approximated = True


class HardSigmoid(RealFunction):
    alpha: float = 0.2
    beta: float = 0.5

    def evaluate(self, x: Array) -> Any:
        return np.clip(x * self.alpha + self.beta, 0, 1)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Clip(g.Add(g.Mul(x, self.alpha), self.beta), 0, 1)


class HardSwish(RealFunction):
    def evaluate(self, x: Array) -> Any:
        return x * np.clip(x / 6 + 0.5, 0, 1)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Mul(x, g.HardSigmoid(x, alpha=1 / 6, beta=0.5))


class Swish(RealFunction):
    alpha: float = 1.0
    is_approximated = True

    def evaluate(self, x: Array) -> Any:
        return x * sigmoid(x * self.alpha)

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Mul(x, g.Sigmoid(x if self.alpha == 1 else g.Mul(x, self.alpha)))


class Softplus(RealFunction):
    is_approximated = True

    def evaluate(self, x: Array) -> Any:
        return np.logaddexp(0, x)


class Softsign(RealFunction):
    def evaluate(self, x: Array) -> Any:
        return x / (1 + np.abs(x))

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Div(x, g.Add(g.Abs(x), 1))


class Mish(RealFunction):
    is_approximated = True

    def evaluate(self, x: Array) -> Any:
        return x * np.tanh(np.logaddexp(0, x))

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Mul(x, g.Tanh(g.Softplus(x)))


class Gelu(RealFunction):
    approximate: str = "none"
    is_approximated = True

    def infer(self, x: TensorType) -> TensorType:  # type: ignore[override]
        if self.approximate not in ("none", "tanh"):
            raise ShapeError(f"'{self.approximate}' is no approximation of GELU")
        return x

    def evaluate(self, x: Array) -> Any:
        if self.approximate == "tanh":
            return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))
        return x / 2 * (1 + erf(x / math.sqrt(2)))

    def expand(self, g: Builder, x: Value) -> Value:
        if self.approximate == "tanh":
            gate = g.Tanh(g.Mul(g.Add(x, g.Mul(g.Pow(x, g.const(3, x.dtype)), 0.044715)), math.sqrt(2 / math.pi)))
        else:
            gate = g.Erf(g.Div(x, math.sqrt(2)))
        return g.Mul(g.Mul(x, g.Add(gate, 1)), 0.5)


class _Normalising(AlongAxis, abstract=True):
    takes_only_floats = True

    def cost(self, x: TensorType) -> Cost:
        axis = normal_axis(self.axis, x.rank)
        rows = x.with_shape(x.shape[:axis] + x.shape[axis + 1 :]).size
        return Cost(flops=rows * maximum(3 * x.shape[axis] - 1, 0))

    def _shifted(self, x: Array) -> Any:
        return x - x.max(self.axis, keepdims=True, initial=-np.inf)


class Softmax(_Normalising):
    """Exponentials normalised to sum to one along `axis`."""

    def evaluate(self, x: Array) -> Any:
        powers = np.exp(self._shifted(x))
        return powers / powers.sum(self.axis, keepdims=True)


class LogSoftmax(_Normalising):
    is_approximated = True

    def evaluate(self, x: Array) -> Any:
        shifted = self._shifted(x)
        return shifted - np.log(np.exp(shifted).sum(self.axis, keepdims=True))

    def expand(self, g: Builder, x: Value) -> Value:
        shifted = g.Sub(x, g.ReduceMax(x, [self.axis]))
        return g.Sub(shifted, g.Log(g.ReduceSum(g.Exp(shifted), [self.axis])))
