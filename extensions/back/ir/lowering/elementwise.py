"""Elementwise arithmetic, logic and activations."""

from mo.graph.builder import Builder
from mo.graph.operation import Value
from mo.graph.patterns import Var, p
from mo.graph.rules import rule
from mo.graph.types import FLOAT32, is_float


@rule(p.Pow(Var("base"), Var("exponent")))
def give_power_one_type(g: Builder, base: Value, exponent: Value) -> Value | None:
    if base.dtype == exponent.dtype:
        return None
    common = FLOAT32 if is_float(exponent.dtype) and not is_float(base.dtype) else base.dtype
    return g.cast(g.Pow(g.cast(base, common), g.cast(exponent, common)), base.dtype)
