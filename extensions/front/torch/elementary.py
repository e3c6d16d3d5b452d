"""Functions of one number."""

import math

import numpy as np

from mo.plugin import BOOL, Builder, Value
from mo.toolkit import is_float

from ..shared import has_sign_bit
from .dialect import Node, aten, name_of
from .operands import as_float, widened

_TRIGONOMETRY = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_OF_FLOATS = {
    **{name: name.title() for name in (*_TRIGONOMETRY, "exp", "log", "sqrt", "erf", "reciprocal", "sigmoid", "expm1")},
    **{f"{inverse}{name}": f"A{name}" for inverse in ("a", "arc") for name in _TRIGONOMETRY},
    "log1p": "Log1p",
    "special_expit": "Sigmoid",
    "special_erf": "Erf",
    **dict.fromkeys(("erfc", "special_erfc"), "Erfc"),
}
_FACTORS = {"deg2rad": math.pi / 180, "rad2deg": 180 / math.pi}


@aten(*_OF_FLOATS)
def function(g: Builder, x: Value, *, node: Node) -> Value:
    result: Value = getattr(g, _OF_FLOATS[name_of(node)])(as_float(g, x))
    return result


@aten("abs", "absolute")
def absolute(g: Builder, x: Value) -> Value:
    return g.Abs(x)


@aten("neg", "negative")
def negative(g: Builder, x: Value) -> Value:
    return g.Sub(0, x) if x.dtype.kind == "u" else g.Neg(x)


@aten("sign", "sgn")
def sign(g: Builder, x: Value) -> Value:
    if not is_float(x.dtype):
        return x if x.dtype == BOOL else g.Sign(x)
    return g.Sub(g.cast(g.Greater(x, 0), x.dtype), g.cast(g.Less(x, 0), x.dtype))  # 0 for NaN


@aten("signbit")
def is_negative(g: Builder, x: Value) -> Value:
    return has_sign_bit(g, x) if is_float(x.dtype) else g.Less(x, 0)


@aten("floor", "ceil")
def to_whole(g: Builder, x: Value, *, node: Node) -> Value:
    return (g.Floor if name_of(node) == "floor" else g.Ceil)(x) if is_float(x.dtype) else x


@aten("trunc", "fix")
def truncate(g: Builder, x: Value) -> Value:
    return g.Where(g.Less(x, 0), g.Ceil(x), g.Floor(x)) if is_float(x.dtype) else x


@aten("frac")
def fraction(g: Builder, x: Value) -> Value:
    return g.Sub(x, truncate(g, x))


@aten("round")
def to_nearest(g: Builder, x: Value, *, decimals: int = 0) -> Value:
    if not decimals:
        return g.Round(x) if is_float(x.dtype) else x
    there, back = (g.Mul, g.Div) if decimals > 0 else (g.Div, g.Mul)
    factor = 10.0 ** abs(decimals)
    return g.cast(back(g.Round(there(widened(g, x), factor)), factor), x.dtype)


@aten("rsqrt")
def inverse_root(g: Builder, x: Value) -> Value:
    return g.Reciprocal(g.Sqrt(as_float(g, x)))


@aten("exp2")
def power_of_two(g: Builder, x: Value) -> Value:
    x = as_float(g, x)
    return g.Pow(g.const(2, x.dtype), x)


@aten("log2", "log10")
def logarithm(g: Builder, x: Value, *, node: Node) -> Value:
    return g.Div(g.Log(as_float(g, x)), math.log(int(name_of(node).removeprefix("log"))))


@aten(*_FACTORS)
def convert_angle(g: Builder, x: Value, *, node: Node) -> Value:
    return g.Mul(as_float(g, x), _FACTORS[name_of(node)])


@aten("sinc")
def cardinal_sine(g: Builder, x: Value) -> Value:
    angle = g.Mul(as_float(g, x), math.pi)
    return g.Where(g.Equal(angle, 0), 1, g.Div(g.Sin(angle), angle))


@aten("logit", "special_logit")
def logit(g: Builder, x: Value, *, eps: float | None = None) -> Value:
    x = as_float(g, x)
    if eps is not None and eps >= 0:
        x = g.Where(g.Less(x, eps), eps, g.Where(g.Greater(x, 1 - eps), 1 - eps, x))
    return g.Log(g.Div(x, g.Sub(1, x)))


@aten("nan_to_num")
def to_finite(
    g: Builder, x: Value, *, nan: float | None = None, posinf: float | None = None, neginf: float | None = None
) -> Value:
    if not is_float(x.dtype):
        return x
    largest = float(np.nextafter(np.array(np.inf, x.dtype), np.array(0, x.dtype)))
    y = g.Where(g.IsNaN(x), nan or 0, x)
    y = g.Where(g.IsInf(x, detect_negative=0), largest if posinf is None else posinf, y)
    return g.Where(g.IsInf(x, detect_positive=0), -largest if neginf is None else neginf, y)
