"""Elementwise ops on several operands."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from mo.plugin import BOOL, Builder, Value
from mo.toolkit import floor_divide, from_axis

from .dialect import Node, name_of, translates
from .operands import scalar

_PLAIN = {
    "add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "maximum": "Max", "minimum": "Min",
    "elementwise_pow": "Pow", "equal": "Equal", "less_than": "Less", "less_equal": "LessOrEqual",
    "greater_than": "Greater", "greater_equal": "GreaterOrEqual",
}  # fmt: skip
# What these come to for truth values.
_LOGICAL = {"Add": "Or", "Mul": "And"}


def _paired(g: Builder, x: Value, y: Value, axis: int) -> tuple[Value, Value]:
    """The operand of lower rank starts at `axis`, unless that is -1. Of two widths of a type, the greater wins."""
    if x.dtype.kind == y.dtype.kind and x.dtype.kind in "if":
        x, y = (g.cast(each, np.promote_types(x.dtype, y.dtype)) for each in (x, y))
    if axis == -1 or x.rank == y.rank:
        return x, y
    return (x, _from_axis(g, y, axis, x.rank)) if y.rank < x.rank else (_from_axis(g, x, axis, y.rank), y)


def _from_axis(g: Builder, operand: Value, axis: int, rank: int) -> Value:
    """Axes of size 1 may reach beyond the other operand's last."""
    beyond = range(rank - axis, operand.rank)
    return g.Squeeze(operand, beyond) if beyond else from_axis(g, operand, axis, rank)


@translates(*_PLAIN)
def binary(g: Builder, x: Value, y: Value, *, node: Node, axis: int = -1) -> Value:
    kind = _PLAIN[name_of(node)]
    result: Value = getattr(g, _LOGICAL.get(kind, kind) if x.dtype == BOOL else kind)(*_paired(g, x, y, axis))
    return result


@translates("not_equal")
def unequal(g: Builder, x: Value, y: Value, *, axis: int = -1) -> Value:
    return g.Not(g.Equal(*_paired(g, x, y, axis)))


@translates("floor_divide")
def whole_quotient(g: Builder, x: Value, y: Value, *, axis: int = -1) -> Value:
    return floor_divide(g, *_paired(g, x, y, axis))


@translates("remainder")
def remainder(g: Builder, x: Value, y: Value, *, axis: int = -1) -> Value:
    return g.Mod(*_paired(g, x, y, axis))


@translates("add_n")
def add_all(g: Builder, terms: Sequence[Value]) -> Value:
    return reduce(g.Add, terms)


@translates(*(f"{family}_{name}" for family in ("logical", "bitwise") for name in ("and", "or", "xor", "not")))
def logic(g: Builder, *operands: Value, node: Node) -> Value:
    family, name = node.kind.title().split("_")
    if family == "Bitwise" and operands[0].dtype != BOOL:
        name = family + name
    else:
        operands = tuple(g.cast(x, BOOL) for x in operands)
    result: Value = getattr(g, name)(*operands)
    return result


@translates("where")
def where(g: Builder, condition: Value, x: Value, y: Value) -> Value:
    return g.Where(condition, x, y)


@translates("masked_fill")
def fill_where(g: Builder, x: Value, mask: Value, fill: Value) -> Value:
    return g.Where(g.cast(mask, BOOL), scalar(g, fill, x.dtype) if fill.type.size == 1 else g.cast(fill, x.dtype), x)
