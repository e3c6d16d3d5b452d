"""Functions of one number."""

import math

from mo.opset import round_half_away
from mo.plugin import BOOL, UNKNOWN, Builder, DType, Unsupported, Value
from mo.toolkit import affine, is_float, is_scalar, number

from ..shared import is_finite
from .dialect import Node, name_of, translates
from .operands import scalar

_TRIGONOMETRY = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_OF_FLOATS = (*_TRIGONOMETRY, *(f"a{name}" for name in _TRIGONOMETRY), "exp", "expm1", "log", "log1p", "erf", "sqrt")


def as_float(g: Builder, x: Value) -> Value:
    return g.cast(x, "float32") if x.dtype.kind in "iu" else x


@translates(*_OF_FLOATS, "reciprocal")
def function(g: Builder, x: Value, *, node: Node) -> Value:
    result: Value = getattr(g, name_of(node).capitalize())(as_float(g, x))
    return result


@translates("abs")
def absolute(g: Builder, x: Value) -> Value:
    return g.Abs(x)


@translates("sign")
def sign(g: Builder, x: Value) -> Value:
    return g.Sign(x)


@translates("square")
def square(g: Builder, x: Value) -> Value:
    return g.Mul(x, x)


@translates("rsqrt")
def inverse_root(g: Builder, x: Value) -> Value:
    return g.Reciprocal(g.Sqrt(as_float(g, x)))


@translates("log2", "log10")
def logarithm(g: Builder, x: Value, *, node: Node) -> Value:
    return g.Div(g.Log(as_float(g, x)), math.log(2 if node.kind == "log2" else 10))


@translates("floor", "ceil")
def to_whole(g: Builder, x: Value, *, node: Node) -> Value:
    return (g.Floor if node.kind == "floor" else g.Ceil)(x) if is_float(x.dtype) else x


@translates("round")
def to_nearest(g: Builder, x: Value, *, node: Node, decimals: int = 0) -> Value:
    """Halves go away from zero in Paddle 2, and to even in Paddle 3."""
    if decimals:
        raise Unsupported("it rounds to decimals")
    if not is_float(x.dtype):
        return x
    return round_half_away(g, x) if node.op.version < 3 else g.Round(x)


@translates("isnan", "isinf", "isfinite")
def classify(g: Builder, x: Value, *, node: Node) -> Value:
    x = as_float(g, x)
    if name_of(node) == "isfinite":
        return is_finite(g, x)
    return g.IsNaN(x) if name_of(node) == "isnan" else g.IsInf(x)


@translates("cast", ignores=["in_dtype"])
def cast(g: Builder, x: Value, *, dtype: DType) -> Value:
    if dtype is None or dtype == UNKNOWN:
        raise Unsupported("its element type is not supported")
    return g.cast(x, dtype)


@translates("scale")
def scale(g: Builder, x: Value, factor: Value, *, bias: float = 0.0, bias_after_scale: bool = True) -> Value:
    """The factor and the bias take the type of `x`, so integers drop their fractions."""
    if x.dtype == BOOL and is_scalar(factor) and (number(factor), bias) == (1, 0):
        return x
    factor, bias = scalar(g, factor, x.dtype), int(bias) if x.dtype.kind in "iu" else bias
    before, after = (0, bias) if bias_after_scale else (bias, 0)
    x = affine(g, x, shift=before)
    return affine(g, x if is_scalar(factor) and number(factor) == 1 else g.Mul(x, factor), shift=after)


@translates("increment")
def increment(g: Builder, x: Value, *, value: float = 1.0) -> Value:
    return g.Add(x, g.const(value, x.dtype))


@translates("pow")
def power(g: Builder, x: Value, *, y: float = 1.0) -> Value:
    return g.Pow(x, g.const(y, x.dtype))


@translates("clip")
def clip(g: Builder, x: Value, low: Value, high: Value) -> Value:
    def bound(limit: Value) -> Value | None:
        """An open end of integers is written as a float, which may lie beyond their range."""
        is_open = x.dtype.kind == "i" and is_scalar(limit) and abs(number(limit)) >= 2 ** (8 * x.dtype.itemsize - 1)
        return None if is_open else scalar(g, limit, x.dtype)

    return g.Clip(x, bound(low), bound(high))
