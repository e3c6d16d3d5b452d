"""Arithmetic that the kernels lack for integers."""

from mo.opset import Abs, Div, Sign
from mo.plugin import FLOAT32, INT64, Builder, Operation, Value, rule
from mo.toolkit import holds_floats

# Each estimate in float32 gains over 21 bits.
_ESTIMATES = 3


@rule(Abs)
def take_larger_of_both_signs(g: Builder, node: Operation[Abs]) -> Value | None:
    [x] = node.operands
    return None if holds_floats(x) else g.Max(x, g.Neg(x)) if x.dtype.kind == "i" else x


@rule(Sign)
def clamp_to_one(g: Builder, node: Operation[Sign]) -> Value | None:
    [x] = node.operands
    return None if holds_floats(x) else g.Min(g.Max(x, -1) if x.dtype.kind == "i" else x, 1)


@rule(Div)
def divide_by_estimates(g: Builder, node: Operation[Div]) -> Value | None:
    """Without its remainder the dividend is a multiple, so the last estimate is exact."""
    if holds_floats(node.output) or node.output.dtype.itemsize + (node.output.dtype.kind == "u") <= 4:
        return None
    a, b = (g.cast(x, INT64) for x in node.operands)
    whole, divisor = g.Sub(a, g.Mod(a, b, fmod=1)), g.cast(b, FLOAT32)

    def estimate(rest: Value) -> Value:
        return g.cast(g.Round(g.Div(g.cast(rest, FLOAT32), divisor)), INT64)

    quotient = estimate(whole)
    for _ in range(_ESTIMATES - 1):
        quotient = g.Add(quotient, estimate(g.Sub(whole, g.Mul(quotient, b))))
    return g.cast(quotient, node.output.dtype)
