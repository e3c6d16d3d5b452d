"""Functions that TFLite lacks, or has only for some attributes and types."""

import math
from functools import reduce

import numpy as np

from mo.opset import (
    Acos,
    ArgMax,
    ArgMin,
    Asin,
    Atan,
    BitwiseNot,
    Ceil,
    Elu,
    Erf,
    Floor,
    HardSigmoid,
    Mish,
    Mod,
    Pow,
    Round,
    Softplus,
    Tan,
    Xor,
)
from mo.plugin import FLOAT32, Builder, Operation, Value, rule
from mo.toolkit import IN_EXPONENTIALS, holds_floats, is_scalar, number

from ..ops import Atan2

# Taylor's series of `erf(x) / x` in `x * x`, the highest power first. Up to the limit it is exact in float32.
_ERF_FACTORS = [2 / math.sqrt(math.pi) * (-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(6, -1, -1)]
_ERF_LIMIT = 0.5
# From here on, Mish is the identity in float32.
_MISH_LIMIT = 20


@rule(*IN_EXPONENTIALS)
def spell_in_exponentials(g: Builder, node: Operation) -> Value:
    [x] = node.operands
    return g.cast(IN_EXPONENTIALS[type(node.op)](g, g.cast(x, FLOAT32)), x.dtype)


@rule(Tan)
def divide_sine_by_cosine(g: Builder, node: Operation[Tan]) -> Value:
    return g.Div(g.Sin(*node.operands), g.Cos(*node.operands))


@rule(Asin, Acos, Atan)
def find_angle_of_point(g: Builder, node: Operation) -> Value:
    [x] = node.operands
    if isinstance(node.op, Atan):
        return g.apply(Atan2(), x, g.Expand(g.const(1, x.dtype), g.Shape(x)))
    other = g.Sqrt(g.Mul(g.Sub(1, x), g.Add(1, x)))
    return g.apply(Atan2(), x, other) if isinstance(node.op, Asin) else g.apply(Atan2(), other, x)


@rule(Erf)
def sum_series_of_erf(g: Builder, node: Operation[Erf]) -> Value:
    x = g.cast(node.operands[0], FLOAT32)
    square = g.Mul(x, x)
    first, *others = _ERF_FACTORS
    series = reduce(lambda total, factor: g.Add(g.Mul(total, square), factor), others, g.const(first))
    y = g.Where(g.Less(square, _ERF_LIMIT**2), g.Mul(series, x), g.Sub(1, g.Erfc(x)))
    return g.cast(y, node.output.dtype)


@rule(Softplus)
def spell_softplus(g: Builder, node: Operation[Softplus]) -> Value:
    [x] = node.operands
    return g.Add(g.Relu(x), g.Log1p(g.Exp(g.Neg(g.Abs(x)))))


@rule(Mish)
def spell_mish_without_logarithm(g: Builder, node: Operation[Mish]) -> Value:
    """`tanh(log(1 + e))` is `n / (n + 2)`, for `n = e * (e + 2)`."""
    x = g.cast(node.operands[0], FLOAT32)
    e = g.Exp(g.Min(x, _MISH_LIMIT))
    n = g.Mul(e, g.Add(e, 2))
    return g.cast(g.Mul(x, g.Div(n, g.Add(n, 2))), node.output.dtype)


@rule(Elu)
def scale_negative_side(g: Builder, node: Operation[Elu]) -> Value | None:
    [x] = node.operands
    return None if node.op.alpha == 1 else g.Add(g.Relu(x), g.Mul(g.Elu(g.Min(x, 0)), node.op.alpha))


@rule(HardSigmoid)
def clamp_to_six(g: Builder, node: Operation[HardSigmoid]) -> Value:
    """That clamp is fused with the sum."""
    [x], slope = node.operands, np.float32(6 * node.op.alpha)
    return g.Mul(g.Clip(g.Add(x if slope == 1 else g.Mul(x, slope), 6 * node.op.beta), 0, 6), 1 / 6)


@rule(Floor, Ceil, Round)
def keep_whole_numbers(g: Builder, node: Operation) -> Value | None:
    return None if holds_floats(node.output) else node.operands[0]


@rule(Pow)
def simplify_power(g: Builder, node: Operation[Pow]) -> Value | None:
    """XNNPACK has products, but no powers."""
    base, exponent = node.operands
    if is_scalar(exponent) and exponent.rank <= base.rank and number(exponent) in (2, 3):
        return reduce(g.Mul, [base] * int(number(exponent)))
    if base.dtype == exponent.dtype:
        return None
    common = FLOAT32 if holds_floats(exponent) and not holds_floats(base) else base.dtype
    return g.cast(g.Pow(g.cast(base, common), g.cast(exponent, common)), base.dtype)


@rule(Mod)
def take_sign_of_dividend(g: Builder, node: Operation[Mod]) -> Value | None:
    a, b = node.operands
    if not node.op.fmod:
        return None
    if a.dtype.kind == "u":
        return g.Mod(a, b)
    size = g.Mod(g.Max(a, g.Neg(a)), g.Max(b, g.Neg(b)))
    return g.Where(g.Less(a, 0), g.Neg(size), size)


@rule(ArgMax, ArgMin)
def restore_axis_apart(g: Builder, node: Operation[ArgMax | ArgMin]) -> Value | None:
    op = node.op
    return g.Unsqueeze(g.apply(op.replace(keepdims=0), *node.operands), [op.axis]) if op.keepdims else None


@rule(Xor)
def compare_truths(g: Builder, node: Operation[Xor]) -> Value:
    return g.Not(g.Equal(*node.operands))


@rule(BitwiseNot)
def flip_by_ones(g: Builder, node: Operation[BitwiseNot]) -> Value:
    [x] = node.operands
    return g.Sub(~np.zeros((), x.dtype), x)
