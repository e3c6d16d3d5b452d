"""Products of float32 values without rounding, for targets that have no wider type."""

from mo.graph.builder import Builder
from mo.graph.operation import Value

HALF_BITS = 12
_HEADROOM = 2.0 ** (HALF_BITS + 1)


def upper_half(g: Builder, x: Value) -> Value:
    """`x` rounded to 12 bits, by Veltkamp's split. The product of two such numbers is exact."""
    lowered = g.Mul(x, 1 / _HEADROOM)
    shifted = g.Mul(lowered, 2**HALF_BITS + 1)
    return g.Mul(g.Sub(shifted, g.Sub(shifted, lowered)), _HEADROOM)


def halves(g: Builder, x: Value) -> tuple[Value, Value]:
    upper = upper_half(g, x)
    return upper, g.Sub(x, upper)


def division_rest(g: Builder, a: Value, b: Value, quotient: Value) -> Value:
    """`a - quotient * b`, for a quotient that is close to `a / b`."""
    parts = halves(g, b)
    for factor in halves(g, quotient):
        for part in parts:
            a = g.Sub(a, g.Mul(factor, part))
    return a
