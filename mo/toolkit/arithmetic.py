"""Elementwise functions that several frameworks define alike."""

from mo.graph.builder import Builder
from mo.graph.dims import lowest
from mo.graph.operation import Value
from mo.graph.types import is_float
from mo.toolkit.tensors import affine

# From here on, softplus is its own argument in float32.
_LINEAR_FROM = 17


def softplus_up_to(g: Builder, x: Value, beta: float, threshold: float) -> Value:
    """`log(1 + exp(beta * x)) / beta`, and `x` itself where `beta * x` exceeds the threshold."""
    sharpened = affine(g, x, beta)
    smooth = affine(g, g.Softplus(sharpened), 1 / beta)
    return smooth if threshold >= _LINEAR_FROM else g.Where(g.Greater(sharpened, threshold), x, smooth)


def floor_divide(g: Builder, a: Value, b: Value) -> Value:
    """Python's `a // b`. 1 / 0.1 rounds up to 10, where 1 // 0.1 is 9."""
    if is_float(a.dtype):
        rest = g.Mod(a, b, fmod=1)
        whole = g.Round(g.Div(g.Sub(a, rest), b))
        floored = g.Where(_are_opposed(g, rest, b), g.Sub(whole, 1), whole)
        return g.Where(g.Equal(b, 0), g.Div(a, b), floored)
    truncated = g.Div(a, b)
    if _is_natural(a) and _is_natural(b):
        return truncated
    # Taking the remainder off first would overflow near the limits of the type.
    return g.Sub(truncated, g.cast(_are_opposed(g, g.Sub(a, g.Mul(truncated, b)), b), a.dtype))


def _are_opposed(g: Builder, a: Value, b: Value) -> Value:
    return g.Less(g.Mul(g.Sign(a), g.Sign(b)), 0)


def _is_natural(x: Value) -> bool:
    elements = x.type.known_elements
    return x.dtype.kind == "u" or (elements is not None and all(lowest(element) >= 0 for element in elements.flat))
