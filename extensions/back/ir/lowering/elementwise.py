"""Elementwise arithmetic, logic and activations."""

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.patterns import Var, p
from mo.graph.rules import rule
from mo.graph.types import FLOAT32, is_float
from mo.opset.arithmetic import Div, Mod

from ..tensor_ops import FiniteMod


@rule(p.Pow(Var("base"), Var("exponent")))
def give_power_one_type(g: Builder, base: Value, exponent: Value) -> Value | None:
    if base.dtype == exponent.dtype:
        return None
    common = FLOAT32 if is_float(exponent.dtype) and not is_float(base.dtype) else base.dtype
    return g.cast(g.Pow(g.cast(base, common), g.cast(exponent, common)), base.dtype)


def _rounds(node: Operation) -> bool:
    return node.kind in ("Floor", "Ceil", "Round") or (node.kind == "Cast" and node.op.to.kind in "iu")


@rule(Div)
def keep_division_before_rounding(g: Builder, node: Operation[Div]) -> Value | None:
    """The runtime multiplies by a constant divisor's reciprocal, which makes floor(47 * 3 / 47) give 2."""
    a, b = node.operands
    if not is_float(a.dtype) or b.type.size != 1 or not any(map(_rounds, node.output.consumers)):
        return None
    mantissa, _ = np.frexp(b.array.item())
    return None if abs(mantissa) == 0.5 else g.Div(a, g.Where(g.IsNaN(a), a, b))


@rule(Mod)
def allow_infinite_divisor(g: Builder, node: Operation[Mod]) -> Value | None:
    """The runtime subtracts a multiple of the divisor, and 0 times infinity is NaN."""
    a, b = node.operands
    if not is_float(a.dtype):
        return None
    finite = g.apply(FiniteMod(fmod=node.op.fmod), a, b)
    if b.type.size == 1 and b.is_constant and np.isfinite(b.array):
        return finite
    whole = a if node.op.fmod else g.Where(g.Less(g.Mul(a, b), 0), b, a)
    return g.Where(g.And(g.IsInf(b), g.Not(g.IsInf(a))), whole, finite)
