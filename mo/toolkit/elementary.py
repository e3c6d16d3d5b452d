"""Functions in terms of Exp, Log and Sqrt, in forms that keep both their small and their large values."""

from collections.abc import Callable

from mo.graph.builder import Builder
from mo.graph.op import Op
from mo.graph.operation import Value
from mo.opset import Acosh, Asinh, Atanh, Cosh, Expm1, Log1p, Sinh

# From here on, the inverses of sinh and cosh grow as the logarithm does, to the last bit of a float.
_FAR = 4096.0


def _log1p(g: Builder, x: Value) -> Value:
    """The second term puts back what is rounded away when a small number is added to 1."""
    small = g.Clip(x, -0.5, 1)
    rounded = g.Add(small, 1)
    return g.Add(g.Log(g.Add(x, 1)), g.Mul(g.Sub(small, g.Sub(rounded, 1)), g.Reciprocal(rounded)))


def _expm1(g: Builder, x: Value) -> Value:
    """Near 0, a step of Newton's method puts back what the exponential rounds away."""
    small = g.Clip(x, -1, 1)
    rounded = g.Exp(small)
    return g.Add(g.Sub(g.Exp(x), 1), g.Mul(g.Sub(small, g.Log(rounded)), rounded))


def _sinh(g: Builder, x: Value) -> Value:
    """From half the argument, as for cosh, since the exponential overflows before the result does."""
    up, down = _expm1(g, g.Mul(x, 0.5)), _expm1(g, g.Mul(x, -0.5))
    return g.Mul(g.Sub(up, down), g.Add(g.Mul(g.Add(up, down), 0.5), 1))


def _cosh(g: Builder, x: Value) -> Value:
    up, down = g.Exp(g.Mul(x, 0.5)), g.Exp(g.Mul(x, -0.5))
    return g.Add(g.Mul(g.Mul(up, 0.5), up), g.Mul(g.Mul(down, 0.5), down))


def _growth_beyond_far(g: Builder, x: Value) -> Value:
    return g.Log(g.Max(g.Mul(x, 1 / _FAR), 1))


def _asinh(g: Builder, x: Value) -> Value:
    near = g.Min(size := g.Abs(x), _FAR)
    square = g.Mul(near, near)
    excess = g.Add(near, g.Div(square, g.Add(g.Sqrt(g.Add(square, 1)), 1)))
    return g.Mul(g.Add(_log1p(g, g.Abs(excess)), _growth_beyond_far(g, size)), g.Sign(x))


def _acosh(g: Builder, x: Value) -> Value:
    above = g.Sub(g.Min(x, _FAR), 1)
    return g.Add(_log1p(g, g.Add(above, g.Sqrt(g.Mul(above, g.Add(above, 2))))), _growth_beyond_far(g, x))


def _atanh(g: Builder, x: Value) -> Value:
    return g.Mul(g.Sub(_log1p(g, x), _log1p(g, g.Neg(x))), 0.5)


# Each takes float32, and makes no choice by a comparison.
IN_EXPONENTIALS: dict[type[Op], Callable[[Builder, Value], Value]] = {
    Log1p: _log1p,
    Expm1: _expm1,
    Sinh: _sinh,
    Cosh: _cosh,
    Asinh: _asinh,
    Acosh: _acosh,
    Atanh: _atanh,
}
