"""Elementwise arithmetic."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, Expr, highest, lowest, maximum, minimum, unknown
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.opset.bases import Binary, Elementwise, RealFunction, Unary, on_dims


def _quotient(a: Dim, b: Dim) -> Dim:
    """Dims divide by flooring, which is what every convention does as long as nothing is negative."""
    if lowest(b) < 0 or b == 0:
        return unknown(low=-math.inf)
    return a // b if lowest(a) >= 0 else unknown(low=lowest(a), high=max(highest(a), 0))


class Add(Binary):
    commutative = True
    symbolic = (0, 1)
    evaluate = np.add
    reads_weights = True
    is_reproducible = True


class Sub(Binary):
    symbolic = (0, 1)
    evaluate = np.subtract
    reads_weights = True
    is_reproducible = True


class Mul(Binary):
    commutative = True
    symbolic = (0, 1)
    evaluate = np.multiply
    reads_weights = True
    is_reproducible = True


class Div(Binary):
    """Integers divide towards zero."""

    symbolic = (0, 1)
    reads_weights = True
    is_reproducible = True

    def evaluate(self, a: Array, b: Array) -> Any:
        return (a - np.fmod(a, b)) // b if a.dtype.kind in "iu" else a / b

    def propagate(self, a: TensorType, b: TensorType) -> Array | None:
        return on_dims(_quotient, a, b)


class Mod(Binary):
    """The remainder, with the sign of the divisor, or with `fmod` that of the dividend."""

    fmod: int = 0
    symbolic = (0, 1)
    magnifies_errors = True
    is_reproducible = True
    is_discontinuous = True

    def evaluate(self, a: Array, b: Array) -> Any:
        return np.fmod(a, b) if self.fmod else np.mod(a, b)

    def propagate(self, a: TensorType, b: TensorType) -> Array | None:
        return on_dims(self._remainder, a, b)

    def _remainder(self, a: Dim, b: Dim) -> Dim:
        """Its bounds prove more than its formula would: that a padding is not negative, for one."""
        if lowest(b) < 1:
            return unknown(low=-math.inf)
        if self.fmod and lowest(a) < 0:
            return unknown(low=1 - highest(b), high=highest(b) - 1)
        return remainder if isinstance(remainder := a % b, int) else unknown(high=highest(b) - 1)


class Pow(Binary):
    """The exponent may have another element type than the base."""

    same_dtype = (0,)

    def evaluate(self, base: Array, exponent: Array) -> Any:
        exact = base.dtype.kind in "iu" and exponent.dtype.kind in "iu" and np.all(exponent >= 0)
        return np.power(base, exponent.astype(base.dtype)) if exact else np.float_power(base, exponent)


class Min(Binary):
    commutative = True
    symbolic = (0, 1)
    evaluate = np.minimum
    is_reproducible = True

    def propagate(self, a: TensorType, b: TensorType) -> Array | None:
        return on_dims(minimum, a, b)


class Max(Binary):
    commutative = True
    symbolic = (0, 1)
    evaluate = np.maximum
    is_reproducible = True

    def propagate(self, a: TensorType, b: TensorType) -> Array | None:
        return on_dims(maximum, a, b)


class Clip(Elementwise):
    """Limits `x` to optional scalar bounds. Where they cross, the upper one wins."""

    is_reproducible = True

    def infer(self, x: TensorType, *bounds: TensorType | None) -> TensorType:  # type: ignore[override]
        return x

    def evaluate(self, x: Array, low: Array | None = None, high: Array | None = None) -> Any:
        x = x if low is None else np.maximum(x, low.reshape(()))
        return x if high is None else np.minimum(x, high.reshape(()))

    def label_axes(self, *inputs: TensorType | None) -> Axes:
        return super().label_axes(inputs[0])

    def expand(self, g: Builder, x: Value, low: Value | None = None, high: Value | None = None) -> Value:
        x = x if low is None else g.Max(x, g.Reshape(low, []))
        return x if high is None else g.Min(x, g.Reshape(high, []))


class Neg(Unary):
    symbolic = (0,)
    evaluate = np.negative
    is_reproducible = True


class Abs(Unary):
    symbolic = (0,)
    evaluate = np.abs
    is_reproducible = True

    def propagate(self, x: TensorType) -> Array | None:
        known = x.symbols is not None and all(isinstance(dim, int | Expr) and lowest(dim) >= 0 for dim in x.elements)
        return x.symbols if known else None


class Reciprocal(RealFunction):
    evaluate = np.reciprocal
    is_reproducible = True

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Div(1, x)


class Sign(Unary):
    evaluate = np.sign
    is_discontinuous = True
    is_reproducible = True


class Floor(Unary):
    evaluate = np.floor
    is_discontinuous = True
    magnifies_errors = True
    is_reproducible = True


class Ceil(Unary):
    evaluate = np.ceil
    is_discontinuous = True
    magnifies_errors = True
    is_reproducible = True


class Round(Unary):
    """Halves go to the even neighbour."""

    evaluate = np.rint
    is_discontinuous = True
    magnifies_errors = True
    is_reproducible = True


def round_half_away(g: Builder, x: Value) -> Value:
    """Adding a half before cutting off would itself round, and take 0.49999997 to 1."""
    size = g.Abs(x)
    whole = g.Floor(size)
    return g.Mul(g.Sign(x), g.Where(g.Less(g.Sub(size, whole), 0.5), whole, g.Ceil(size)))


class Sqrt(RealFunction):
    evaluate = np.sqrt
    is_reproducible = True


class Exp(RealFunction):
    evaluate = np.exp


class Log(RealFunction):
    evaluate = np.log


class Expm1(RealFunction):
    """`exp(x) - 1`, accurate near 0."""

    evaluate = np.expm1

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Mul(g.Tanh(g.Mul(x, 0.5)), g.Add(g.Exp(x), 1))


class Log1p(RealFunction):
    """`log(1 + x)`, accurate near 0."""

    evaluate = np.log1p

    def expand(self, g: Builder, x: Value) -> Value:
        near_zero = g.Mul(g.Atanh(g.Div(x, g.Add(x, 2))), 2)
        return g.Where(g.Less(g.Abs(x), 0.5), near_zero, g.Log(g.Add(x, 1)))


# atanh(erf(x)) / x as a polynomial in x * x, fitted up to the limit so that erf has a relative error of 3e-7.
_ERF_FACTORS = np.array(
    [-4.078505e-9, 2.6264942e-7, -6.8667805e-6, 9.271919e-5, -6.293843e-4, -1.8433416e-4, 0.10276716, 1.1283793],
    np.float32,
)
_ERF_LIMIT = 4.2
_MOST_EXACT_ERFS = 1 << 16


def erf(x: Array) -> Array:
    """NumPy has none, and Python's is too slow for a large tensor."""
    if x.size > _MOST_EXACT_ERFS and x.dtype == np.float32:
        x = x.clip(-_ERF_LIMIT, _ERF_LIMIT)
        return np.asarray(np.tanh(x * np.polyval(_ERF_FACTORS, x * x)))
    return np.asarray(np.frompyfunc(math.erf, 1, 1)(x.astype(np.float64)), np.float64)


class Erf(Unary):
    evaluate = staticmethod(erf)
    is_approximated = True


# erfc(x) / (t * exp(-x * x)) as a polynomial in t = 1 / (1 + x / 2), fitted from 0 to 10 to a relative error of 3e-7.
_ERFC_FACTORS = (
    *(-0.0624810232, 0.299886768, -0.51615665, 0.308092079, -0.0452185639),
    *(0.209698601, 0.241537354, 0.282564226, 0.282077018),
)


class Erfc(Unary):
    """`1 - erf(x)`, accurate where that is small."""

    standard = False

    def evaluate(self, x: Array) -> Array:
        return np.asarray(np.frompyfunc(math.erfc, 1, 1)(x.astype(np.float64)), np.float64)

    def expand(self, g: Builder, x: Value) -> Value:
        t = g.Reciprocal(g.Add(g.Mul(g.Abs(x), 0.5), 1))
        series = g.Mul(t, _ERFC_FACTORS[0])
        for factor in _ERFC_FACTORS[1:]:
            series = g.Mul(g.Add(series, factor), t)
        tail = g.Mul(series, g.Exp(g.Neg(g.Mul(x, x))))
        return g.Where(g.Less(x, 0), g.Sub(2, tail), tail)
