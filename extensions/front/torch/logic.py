"""Comparisons, logic on truth values and on bits, and choices."""

from mo.plugin import BOOL, INT32, INT64, Builder, Unsupported, Value
from mo.toolkit import is_float

from ..shared import is_finite
from .dialect import Node, Operand, aten, name_of
from .operands import as_floats, as_type, promoted, spread
from .picking import nonzero_by_axis

_COMPARISONS = {
    "eq": "Equal", "lt": "Less", "less": "Less", "le": "LessOrEqual", "less_equal": "LessOrEqual", "gt": "Greater",
    "greater": "Greater", "ge": "GreaterOrEqual", "greater_equal": "GreaterOrEqual",
}  # fmt: skip
_CONNECTIVES = ("and", "or", "xor")
_INFINITIES = {"isinf": (1, 1), "isneginf": (1, 0), "isposinf": (0, 1)}


def _ordered(g: Builder, *operands: Operand) -> list[Value]:
    return [g.cast(x, INT32) if x.dtype == BOOL else x for x in promoted(g, *operands)]


@aten(*_COMPARISONS, numbers=True)
def compare(g: Builder, x: Operand, other: Operand, *, node: Node) -> Value:
    result: Value = getattr(g, _COMPARISONS[name_of(node)])(*_ordered(g, x, other))
    return result


@aten("ne", "not_equal", numbers=True)
def unequal(g: Builder, x: Operand, other: Operand) -> Value:
    return g.Not(g.Equal(*_ordered(g, x, other)))


@aten(*(f"logical_{name}" for name in _CONNECTIVES))
def connect(g: Builder, x: Value, other: Value, *, node: Node) -> Value:
    result: Value = getattr(g, name_of(node).removeprefix("logical_").title())(g.cast(x, BOOL), g.cast(other, BOOL))
    return result


@aten("logical_not")
def negate(g: Builder, x: Value) -> Value:
    return g.Not(g.cast(x, BOOL))


@aten(*(form.format(name) for name in _CONNECTIVES for form in ("bitwise_{}", "__{}__")), numbers=True)
def connect_bits(g: Builder, x: Operand, other: Operand, *, node: Node) -> Value:
    (a, b), kind = promoted(g, x, other), name_of(node).removeprefix("bitwise").strip("_").title()
    result: Value = getattr(g, kind if a.dtype == BOOL else f"Bitwise{kind}")(a, b)
    return result


@aten("bitwise_not")
def invert(g: Builder, x: Value) -> Value:
    return g.Not(x) if x.dtype == BOOL else g.BitwiseNot(x)


@aten("bitwise_left_shift", "__lshift__", "bitwise_right_shift", "__rshift__", numbers=True)
def shift(g: Builder, x: Operand, other: Operand, *, node: Node) -> Value:
    (a, amount), is_left = promoted(g, x, other), "left" in node.kind or "lshift" in node.kind
    if a.dtype.kind == "u":
        return g.BitShift(a, amount, direction="LEFT" if is_left else "RIGHT")
    if not all(0 <= bits < 8 * a.dtype.itemsize - 1 for bits in amount.ints):
        raise Unsupported("it shifts by a negative amount, or into the sign")
    factor = g.const(1 << amount.array, a.dtype)
    return g.Mul(a, factor) if is_left else g.Div(g.Sub(a, g.Mod(a, factor)), factor)


@aten("isnan")
def is_nan(g: Builder, x: Value) -> Value:
    return g.IsNaN(x) if is_float(x.dtype) else spread(g, g.const(False), x)


@aten(*_INFINITIES)
def is_infinite(g: Builder, x: Value, *, node: Node) -> Value:
    negative, positive = _INFINITIES[name_of(node)]
    if not is_float(x.dtype):
        return spread(g, g.const(False), x)
    return g.IsInf(x, detect_negative=negative, detect_positive=positive)


@aten("isfinite")
def finite(g: Builder, x: Value) -> Value:
    return is_finite(g, x) if is_float(x.dtype) else spread(g, g.const(True), x)


@aten("isclose")
def is_close(
    g: Builder, x: Value, other: Value, *, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Value:
    a, b = as_floats(g, x, other)
    gap = g.Abs(g.Sub(a, b))
    is_near = g.And(is_finite(g, gap), g.LessOrEqual(gap, g.Add(g.Mul(g.Abs(b), rtol), atol)))
    close = g.Or(g.Equal(a, b), is_near)
    return g.Or(close, g.And(g.IsNaN(a), g.IsNaN(b))) if equal_nan else close


@aten("isin", ignores=["assume_unique"], numbers=True)
def is_among(g: Builder, elements: Operand, candidates: Operand, *, invert: bool = False) -> Value:
    x, among = promoted(g, elements, candidates)
    matches = g.cast(g.Equal(g.Unsqueeze(x, [-1]), g.Reshape(among, [-1])), INT64)
    return (g.Equal if invert else g.Greater)(g.ReduceSum(matches, [-1], keepdims=0), 0)


@aten("where", numbers=True)
def where(g: Builder, condition: Value, x: Operand | None = None, other: Operand | None = None) -> Value | list[Value]:
    if x is None or other is None:
        return nonzero_by_axis(g, condition)
    return g.Where(g.cast(condition, BOOL), *promoted(g, x, other))


@aten("masked_fill")
def masked_fill(g: Builder, x: Value, mask: Value, value: Operand) -> Value:
    return g.Where(g.cast(mask, BOOL), as_type(g, value, x.dtype), x)


@aten("heaviside")
def step(g: Builder, x: Value, values: Value) -> Value:
    return g.Where(g.Equal(x, 0), values, g.cast(g.Greater(x, 0), x.dtype))
