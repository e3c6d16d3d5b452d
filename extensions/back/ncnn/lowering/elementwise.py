"""Elementwise arithmetic, logic and activations. A truth value is a float of 0 or 1."""

import math

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.patterns import Var, p
from mo.graph.rules import rule
from mo.graph.types import BOOL, FLOAT32, is_float
from mo.opset.activation import Gelu, HardSigmoid, HardSwish, Softmax, Swish
from mo.opset.arithmetic import Clip, Div, Log, Mod, Pow, Reciprocal, Sqrt
from mo.opset.bases import Elementwise, Movement
from mo.opset.casting import Cast
from mo.opset.logic import Equal, Greater, GreaterOrEqual, Less, LessOrEqual, Not, Where, Xor
from mo.opset.trigonometry import Acos, Acosh, Asin, Atanh

from ..blobs import Fit, is_blob, view
from ..layer import number
from ..layers.elementwise import BINARY_CODES, FUNCTIONS, UNARY_CODES
from ..ops import Exceeds, View

# Ops that give NaN for some finite operands, which a Where is often there to discard.
_PARTIAL = (Div, Mod, Pow, Reciprocal, Sqrt, Log, Asin, Acos, Acosh, Atanh)
_MOST_STEPS_TO_A_NAN = 6


def _as_float(g: Builder, x: Value) -> Value:
    return x if is_float(x.dtype) else g.Cast(x, to=FLOAT32)


def _exceeds(g: Builder, a: Value, b: Value) -> Value:
    if (threshold := number(b)) is not None and b.rank <= a.rank:
        return g.apply(Exceeds(threshold=threshold), a)
    return g.apply(Exceeds(), g.Sub(_as_float(g, a), _as_float(g, b)))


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
    differ = g.apply(Exceeds(), g.Abs(g.Sub(_as_float(g, a), _as_float(g, b))))
    return differ if isinstance(node.op, Xor) else g.Not(differ)


@rule(p.Cast(Var("x", lambda x: x.dtype != BOOL), to=lambda to: to == BOOL))
def cast_to_truth(g: Builder, x: Value) -> Value:
    return g.apply(Exceeds(), g.Abs(_as_float(g, x)))


_SOFTMAX = p.Softmax(Var("x"), name="softmax")


@rule(p.Where(p.IsNaN(_SOFTMAX), 0, _SOFTMAX), shared=True)
def zero_rows_that_are_all_masked(g: Builder, x: Value, softmax: Operation[Softmax]) -> Value:
    """Attention's guard against a row of minus infinities, without the NaN that ncnn cannot test for."""
    least = float(np.finfo(np.float16 if x.dtype == np.float16 else np.float32).min)
    unmasked = g.ReduceMax(g.cast(g.GreaterOrEqual(x, least), x.dtype), [softmax.op.axis])
    return g.Mul(g.apply(softmax.op, g.Max(x, least)), unmasked)


@rule(Where)
def select_by_bounds(g: Builder, node: Operation[Where]) -> Value | None:
    """Each side is pushed down to minus infinity where it is not wanted. A product with 0 would spoil infinities."""
    condition, *sides = node.operands
    if any(map(_may_be_nan, sides)):
        return None
    a, b = (_as_float(g, side) for side in sides)
    bound = g.Mul(g.Sub(g.Cast(condition, to=a.dtype), 0.5), math.inf)
    return g.cast(g.Max(g.Min(a, bound), g.Min(b, g.Neg(bound))), node.output.dtype)


def _may_be_nan(x: Value, steps: int = _MOST_STEPS_TO_A_NAN) -> bool:
    node = x.producer
    if not is_float(x.dtype):
        return False
    if x.is_constant:
        return bool(np.isnan(x.array).any())
    if isinstance(node.op, _PARTIAL) and not _is_total(node):
        return True
    passes_on = isinstance(node.op, Elementwise | Movement | View)
    return steps > 0 and passes_on and any(_may_be_nan(operand, steps - 1) for operand in node.operands[:3])


def _is_total(node: Operation) -> bool:
    if not isinstance(node.op, Div | Pow) or not (other := node.operands[1]).is_constant:
        return False
    return bool(np.all(other.array != 0) if isinstance(node.op, Div) else np.all(other.array % 1 == 0))


@rule(Div)
def divide_integers(g: Builder, node: Operation[Div]) -> Value | None:
    """Half a step outwards keeps a quotient that is rounded down a little from falling short of a whole number."""
    if is_float(node.output.dtype):
        return None
    a, b = (_as_float(g, x) for x in node.operands)
    return g.Cast(g.Div(g.Add(a, g.Mul(g.Sign(a), 0.5)), b), to=node.output.dtype)


@rule(Mod)
def remainder_of_integers(g: Builder, node: Operation[Mod]) -> Value | None:
    a, b = node.operands
    if is_float(a.dtype):
        return None
    rest = g.Sub(a, g.Mul(g.Div(a, b), b))
    return rest if node.op.fmod else g.Add(rest, g.Mul(b, g.cast(g.Less(g.Mul(rest, b), 0), b.dtype)))


@rule(*UNARY_CODES, *BINARY_CODES, *FUNCTIONS, Not, Cast, Clip, HardSigmoid, HardSwish, Swish, Gelu)
def fit_elementwise(g: Builder, node: Operation) -> Value | None:
    count = 1 if isinstance(node.op, Clip) else len(node.inputs)
    operands = node.operands[:count]
    if all(is_blob(x) and x.rank == node.output.rank for x in operands):
        return None
    fit = Fit([x.shape for x in operands])
    result = g.apply(node.op, *(fit.blob(g, x) for x in operands), *node.inputs[count:])
    return view(g, result, node.output.shape, *operands)
