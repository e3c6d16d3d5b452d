"""Elementwise arithmetic, logic and activations."""

import numpy as np

from mo.opset import Cast, Mod
from mo.plugin import BOOL, FLOAT32, Builder, Operation, Value, Var, p, rule
from mo.toolkit import is_float

from ..tensor_ops import FiniteMod


@rule(p.Pow(Var("base"), Var("exponent")))
def give_power_one_type(g: Builder, base: Value, exponent: Value) -> Value | None:
    if base.dtype == exponent.dtype:
        return None
    common = FLOAT32 if is_float(exponent.dtype) and not is_float(base.dtype) else base.dtype
    return g.cast(g.Pow(g.cast(base, common), g.cast(exponent, common)), base.dtype)


@rule(Cast)
def compare_with_zero(g: Builder, node: Operation[Cast]) -> Value | None:
    """Older releases convert to a byte instead, and newer ones fail to compile it for one output among several."""
    [x] = node.operands
    return g.Not(g.Equal(x, 0)) if node.op.to == BOOL != x.dtype else None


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
