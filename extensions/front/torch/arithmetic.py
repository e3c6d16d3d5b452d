"""Elementwise arithmetic on several operands."""

import math
from collections.abc import Callable

from mo.plugin import BOOL, FLOAT32, FLOAT64, Builder, Unsupported, Value
from mo.toolkit import floor_divide, is_float, is_scalar, number

from ..shared import hypotenuse
from .dialect import Node, Operand, aten, name_of
from .elementary import is_negative, truncate
from .operands import as_floats, as_type, full_like, promoted, result_type


def scaled(g: Builder, x: Value, factor: Operand) -> Value:
    return x if factor == 1 else multiply(g, x, factor)


def _with_exact_numbers(g: Builder, combine: Callable[..., Value], operands: list[Value], *given: Operand) -> Value:
    """A Python number beside a tensor of 16 bits is not rounded to those, in which it may be 0 or infinite."""
    dtype = operands[0].dtype
    if is_float(dtype) and dtype.itemsize < 4 and not all(isinstance(x, Value) for x in given):
        return g.cast(combine(*(as_type(g, x, FLOAT32) for x in given)), dtype)
    return combine(*operands)


@aten("add", numbers=True)
def add(g: Builder, x: Operand, other: Operand, *, alpha: Operand = 1) -> Value:
    a, b = promoted(g, x, other)
    if a.dtype == BOOL:
        return g.Or(a, b if alpha == 1 else g.And(b, as_type(g, alpha, BOOL)))
    return g.Add(a, scaled(g, b, alpha))


@aten("sub", "subtract", numbers=True)
def subtract(g: Builder, x: Operand, other: Operand, *, alpha: Operand = 1) -> Value:
    a, b = promoted(g, x, other)
    return g.Sub(a, scaled(g, b, alpha))


@aten("rsub", numbers=True)
def subtract_from(g: Builder, x: Operand, other: Operand, *, alpha: Operand = 1) -> Value:
    return subtract(g, other, x, alpha=alpha)


@aten("mul", "multiply", numbers=True)
def multiply(g: Builder, x: Operand, other: Operand) -> Value:
    operands = promoted(g, x, other)
    return _with_exact_numbers(g, g.And if operands[0].dtype == BOOL else g.Mul, operands, x, other)


@aten("div", "divide", "true_divide", numbers=True)
def divide(g: Builder, x: Operand, other: Operand, *, rounding_mode: str | None = None) -> Value:
    if rounding_mode is None:
        return _with_exact_numbers(g, g.Div, as_floats(g, x, other), x, other)
    if rounding_mode not in ("floor", "trunc"):
        raise Unsupported(f"it cannot round by '{rounding_mode}'")
    return whole_quotient(g, x, other) if rounding_mode == "floor" else truncate(g, g.Div(*promoted(g, x, other)))


@aten("floor_divide", numbers=True)
def whole_quotient(g: Builder, x: Operand, other: Operand) -> Value:
    return floor_divide(g, *promoted(g, x, other))


@aten("remainder", numbers=True)
def remainder(g: Builder, x: Operand, other: Operand) -> Value:
    return g.Mod(*promoted(g, x, other))


@aten("fmod", numbers=True)
def truncated_remainder(g: Builder, x: Operand, other: Operand) -> Value:
    return g.Mod(*promoted(g, x, other), fmod=1)


@aten("pow", numbers=True)
def power(g: Builder, x: Operand, exponent: Operand) -> Value:
    base, times = promoted(g, x, exponent)
    if is_float(base.dtype) or (is_scalar(times) and number(times) >= 0):
        return g.Pow(base, times)
    # Of the negative powers of integers, only those of 1 and -1 are not 0.
    vanishes = g.And(g.Less(times, 0), g.Not(g.Equal(g.Abs(base), 1)))
    return g.Where(vanishes, 0, g.Pow(base, g.Abs(times)))


@aten("float_power", numbers=True)
def double_power(g: Builder, x: Operand, exponent: Operand) -> Value:
    return g.Pow(as_type(g, x, FLOAT64), as_type(g, exponent, FLOAT64))


@aten("square")
def square(g: Builder, x: Value) -> Value:
    return power(g, x, 2)


@aten("maximum", "minimum")
def extreme(g: Builder, x: Value, other: Value, *, node: Node) -> Value:
    a, b = promoted(g, x, other)
    if name_of(node).startswith("max"):
        return g.Or(a, b) if a.dtype == BOOL else g.Max(a, b)
    return g.And(a, b) if a.dtype == BOOL else g.Min(a, b)


@aten("fmax", "fmin")
def extreme_of_numbers(g: Builder, x: Value, other: Value, *, node: Node) -> Value:
    a, b = promoted(g, x, other)
    wins = (g.Greater if name_of(node) == "fmax" else g.Less)(a, b)
    return g.Where(g.Or(wins, g.IsNaN(b)) if is_float(a.dtype) else wins, a, b)


@aten("clamp", "clip", numbers=True)
def clamp(g: Builder, x: Value, *, min: Operand | None = None, max: Operand | None = None) -> Value:
    dtype = result_type(x, *(bound for bound in (min, max) if bound is not None))
    x, (low, high) = g.cast(x, dtype), (None if bound is None else as_type(g, bound, dtype) for bound in (min, max))
    bounds = [bound for bound in (low, high) if bound]
    if all(bound.is_constant and not bound.rank for bound in bounds) and bounds[0].array <= bounds[-1].array:
        return g.Clip(x, low, high)
    x = g.Max(x, low) if low else x
    return g.Min(x, high) if high else x


@aten("clamp_min", numbers=True)
def clamp_from_below(g: Builder, x: Value, bound: Operand) -> Value:
    return clamp(g, x, min=bound)


@aten("clamp_max", numbers=True)
def clamp_from_above(g: Builder, x: Value, bound: Operand) -> Value:
    return clamp(g, x, max=bound)


@aten("addcmul", "addcdiv", numbers=True)
def add_combined(g: Builder, x: Value, first: Value, second: Value, *, node: Node, value: Operand = 1) -> Value:
    x, first, second = promoted(g, x, first, second)
    return g.Add(x, (g.Mul if name_of(node) == "addcmul" else g.Div)(scaled(g, first, value), second))


@aten("lerp", numbers=True)
def interpolate(g: Builder, x: Value, end: Value, weight: Operand) -> Value:
    x, end, share = promoted(g, x, end, weight)
    return g.Add(x, g.Mul(share, g.Sub(end, x)))


@aten("atan2", "arctan2")
def angle(g: Builder, x: Value, other: Value) -> Value:
    rise, run = as_floats(g, x, other)
    slope = g.Where(g.Equal(rise, 0), rise, g.Atan(g.Div(rise, run)))
    return g.Where(is_negative(g, run), g.Add(slope, copy_sign(g, full_like(g, rise, math.pi), rise)), slope)


@aten("copysign", numbers=True)
def copy_sign(g: Builder, x: Value, other: Operand) -> Value:
    x, sign = as_floats(g, x, other)
    return g.Mul(g.Abs(x), g.Where(is_negative(g, sign), g.const(-1, x.dtype), 1))


@aten("hypot")
def length(g: Builder, x: Value, other: Value) -> Value:
    return hypotenuse(g, *as_floats(g, x, other))


@aten("logaddexp")
def log_of_sum(g: Builder, x: Value, other: Value) -> Value:
    a, b = as_floats(g, x, other)
    gap = g.Where(g.Equal(a, b), 0, g.Abs(g.Sub(a, b)))  # of two infinities too
    return g.Add(g.Max(a, b), g.Log1p(g.Exp(g.Neg(gap))))


@aten("xlogy", "special_xlog1py", numbers=True)
def times_log(g: Builder, x: Operand, other: Operand, *, node: Node) -> Value:
    a, b = as_floats(g, x, other)
    logarithm = g.Log(b) if name_of(node) == "xlogy" else g.Log1p(b)
    return g.Where(g.And(g.Equal(a, 0), g.Not(g.IsNaN(b))), 0, g.Mul(a, logarithm))
