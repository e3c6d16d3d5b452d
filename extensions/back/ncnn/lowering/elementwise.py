"""Elementwise arithmetic, logic and activations. A truth value is a float of 0 or 1."""

import math

import numpy as np

from mo.opset import (
    Cast,
    Clip,
    Div,
    Elementwise,
    Equal,
    Gelu,
    Greater,
    GreaterOrEqual,
    HardSigmoid,
    HardSwish,
    Identity,
    IsNaN,
    Less,
    LessOrEqual,
    Log,
    Mod,
    Not,
    Round,
    Softmax,
    Swish,
    Where,
    Xor,
    division_rest,
)
from mo.plugin import BOOL, FLOAT32, Builder, Operation, Value, Var, p, rule
from mo.toolkit import feeds_jump, is_float

from ..blobs import Fit, is_blob, spread, view
from ..layer import LARGEST_FLOAT, number
from ..layers.elementwise import BINARY_CODES, FUNCTIONS, UNARY_CODES
from ..nans import beneath_views, may_hide_nan
from ..ops import Exceeds, RoughDiv

_MOST_FACTOR = 2.0**62
_MOST_DIVISION_ERROR = 2.0**-21


def _as_float(g: Builder, x: Value) -> Value:
    return x if is_float(x.dtype) else g.Cast(x, to=FLOAT32)


def _exceeds(g: Builder, a: Value, b: Value) -> Value:
    if (threshold := number(b)) is not None and b.rank <= a.rank:
        return g.apply(Exceeds(threshold=threshold), a)
    return g.apply(Exceeds(), _difference(g, a, b))


def _difference(g: Builder, a: Value, b: Value) -> Value:
    """A number with the sign of `a - b`, which is 0 and not NaN for equal infinities."""
    if not all(is_float(x.dtype) and not (x.is_constant and np.isfinite(x.array).all()) for x in (a, b)):
        return g.Sub(_as_float(g, a), _as_float(g, b))
    return g.Sub(*(g.Clip(g.Mul(g.cast(x, FLOAT32), 0.5), -LARGEST_FLOAT, LARGEST_FLOAT) for x in (a, b)))


@rule(Greater, Less, GreaterOrEqual, LessOrEqual)
def compare_by_threshold(g: Builder, node: Operation) -> Value:
    a, b = node.operands
    strict = _exceeds(g, a, b) if isinstance(node.op, Greater | LessOrEqual) else _exceeds(g, b, a)
    return strict if isinstance(node.op, Greater | Less) else g.Not(strict)


@rule(Equal, Xor)
def compare_by_distance(g: Builder, node: Operation) -> Value | None:
    a, b = node.operands
    if a is b or a.dtype.kind == "O":  # the first is a test for NaN
        return None
    differ = g.apply(Exceeds(), g.Abs(_difference(g, a, b)))
    return differ if isinstance(node.op, Xor) else g.Not(differ)


@rule(p.Cast(Var("x", lambda x: x.dtype != BOOL), to=lambda to: to == BOOL))
def cast_to_truth(g: Builder, x: Value) -> Value:
    return g.apply(Exceeds(), g.Abs(_as_float(g, x)))


def _least(x: Value) -> float:
    return float(np.finfo(np.float16 if x.dtype == np.float16 else np.float32).min)


@rule(IsNaN)
def find_rows_that_are_all_masked(g: Builder, node: Operation[IsNaN]) -> Value | None:
    """ncnn cannot test for NaN. Attention does so to find the rows that hold only minus infinity."""
    [shares] = node.operands
    softmax = beneath_views(shares).producer
    if not isinstance(softmax.op, Softmax):
        return None
    [x] = softmax.operands
    masked = g.ReduceMin(g.cast(g.Less(x, _least(x)), x.dtype), [softmax.op.axis])
    return view(g, spread(g, g.apply(Exceeds(), masked), x.shape, x), shares.shape, shares)


@rule(Where)
def select_by_bounds(g: Builder, node: Operation[Where]) -> Value | None:
    """Each side is pushed down to minus infinity where it is not wanted. A product with 0 would spoil infinities."""
    condition, *sides = node.operands
    if may_hide_nan(*sides):
        return None
    a, b = (_without_nan_rows(g, _as_float(g, side)) for side in sides)
    bound = g.Mul(g.Sub(g.Cast(condition, to=a.dtype), 0.5), math.inf)
    return g.cast(g.Max(g.Min(a, bound), g.Min(b, g.Neg(bound))), node.output.dtype)


def _without_nan_rows(g: Builder, x: Value) -> Value:
    node = beneath_views(x).producer
    if not isinstance(node.op, Softmax):
        return x
    [scores] = node.operands
    return g.cast(view(g, g.apply(node.op, g.Max(scores, _least(scores))), x.shape, x), x.dtype)


@rule(Div)
def divide_exactly_before_rounding(g: Builder, node: Operation[Div]) -> Value | None:
    """ncnn multiplies by an estimate of the reciprocal, which can fall just short of a whole quotient."""
    a, b = node.operands
    if not is_float(node.output.dtype):
        a, b = _as_float(g, a), _as_float(g, b)
        whole = g.Round(quotient := g.apply(RoughDiv(), a, b))
        return g.cast(g.Where(g.Equal(g.Mul(whole, b), a), whole, quotient), node.output.dtype)
    quantises = b.is_constant and all(isinstance(reader.op, Round) for reader in node.output.consumers)
    # Distances are sorted into buckets by their logarithms, and whole quotients lie on the borders.
    logarithms = (reader.output for reader in node.output.consumers if isinstance(reader.op, Log))
    if quantises or not any(feeds_jump(x, Elementwise) for x in (node.output, *logarithms)):
        return None
    a, b = g.cast(a, FLOAT32), g.cast(b, FLOAT32)
    rough = g.apply(RoughDiv(), a, b)
    # Bounded, so that the correction is no NaN, and slight where a bound was reached.
    a, b, quotient, inverse = (g.Clip(x, -_MOST_FACTOR, _MOST_FACTOR) for x in (a, b, rough, g.Reciprocal(b)))
    correction, most = g.Mul(division_rest(g, a, b, quotient), inverse), g.Mul(g.Abs(quotient), _MOST_DIVISION_ERROR)
    return g.cast(g.Add(rough, g.Max(g.Min(correction, most), g.Neg(most))), node.output.dtype)


@rule(Mod)
def remainder_of_integers(g: Builder, node: Operation[Mod]) -> Value | None:
    a, b = node.operands
    if is_float(a.dtype):
        return None
    rest = g.Sub(a, g.Mul(g.Div(a, b), b))
    return rest if node.op.fmod else g.Add(rest, g.Mul(b, g.cast(g.Less(g.Mul(rest, b), 0), b.dtype)))


@rule(Identity)
def drop_identity(g: Builder, node: Operation) -> Value:
    return node.operands[0]


@rule(*UNARY_CODES, *BINARY_CODES, *FUNCTIONS, Not, Cast, Clip, HardSigmoid, HardSwish, Swish, Gelu)
def fit_elementwise(g: Builder, node: Operation) -> Value | None:
    count = 1 if isinstance(node.op, Clip) else len(node.inputs)
    operands = node.operands[:count]
    if all(is_blob(x) and x.rank == node.output.rank for x in operands):
        return None
    fit = Fit([x.shape for x in operands])
    result = g.apply(node.op, *(fit.blob(g, x) for x in operands), *node.inputs[count:])
    return view(g, result, node.output.shape, *operands)
