"""Ops that give back their input, or whose work nothing needs."""

import numpy as np

from mo.opset import (
    GRU,
    LSTM,
    RNN,
    Add,
    And,
    AveragePool,
    Cast,
    CastLike,
    Concat,
    Div,
    Expand,
    If,
    MaxPool,
    Mul,
    Or,
    Pad,
    Pool,
    Pow,
    Recurrent,
    Reshaping,
    Split,
    Sub,
    Tile,
    Transpose,
)
from mo.plugin import UNKNOWN, Builder, DType, Operation, Value, Var, inline, p, rule
from mo.toolkit import broadcast, fill_of, first_operand, is_ascending, is_reshape

# For each op, the second operand that leaves the first as it is.
_NEUTRAL = {Add: 0, Sub: 0, Mul: 1, Div: 1, Pow: 1, And: True, Or: False}
_FIRST_STATES = (5, 6)


@rule(p.Identity(Var("x")))
def drop_identity(g: Builder, x: Value) -> Value:
    return x


@rule(If)
def inline_known_branch(g: Builder, node: Operation[If]) -> list[Value] | None:
    condition, *captures = node.operands
    if not condition.is_constant:
        return None
    return inline(g, node.op.then_branch if condition.array.item() else node.op.else_branch, captures)


@rule(Reshaping, Expand, Tile)
def drop_change_to_same_shape(g: Builder, node: Operation) -> Value | None:
    return first_operand(node) if first_operand(node).shape == node.output.shape else None


@rule(Transpose)
def drop_idle_transpose(g: Builder, node: Operation[Transpose]) -> Value | None:
    x = first_operand(node)
    return x if is_ascending(node.op.order(x.rank)) or (x.shape == node.output.shape and is_reshape(node)) else None


@rule(Concat, Split)
def drop_single_part(g: Builder, node: Operation[Concat | Split]) -> Value | None:
    parts = node.inputs if isinstance(node.op, Concat) else node.outputs
    return first_operand(node) if len(parts) == 1 else None


@rule(Pad)
def drop_empty_padding(g: Builder, node: Operation[Pad]) -> Value | None:
    return first_operand(node) if fill_of(node.operands[1]) == 0 else None


@rule(MaxPool, AveragePool)
def drop_pool_of_single_elements(g: Builder, node: Operation[Pool]) -> Value | None:
    op = node.op
    return first_operand(node) if {*op.kernel_shape, *op.strides} == {1} and not any(op.pads) else None


@rule(*_NEUTRAL)
def drop_neutral_operand(g: Builder, node: Operation) -> Value | None:
    """x + 0, x * 1 and the like -> x, unless the other operand enlarges the result"""
    a, b = node.operands
    for x, other in [(a, b), (b, a)] if node.op.commutative else [(a, b)]:
        if fill_of(other) == _NEUTRAL[type(node.op)] and (not other.rank or broadcast(x.shape, other.shape) == x.shape):
            return x
    return None


@rule(p.Neg(p.Neg(Var("x"))), p.Not(p.Not(Var("x"))), shared=True)
def drop_double_negation(g: Builder, x: Value) -> Value:
    return x


@rule(p.Where(Var("condition"), Var("a"), Var("b"), name="node"))
def drop_decided_choice(g: Builder, condition: Value, a: Value, b: Value, node: Operation) -> Value | None:
    if (holds := fill_of(condition)) is None:
        return None
    chosen = a if holds else b
    return chosen if chosen.shape == node.output.shape else None


@rule(Cast, CastLike)
def drop_cast_to_same_type(g: Builder, node: Operation) -> Value | None:
    return first_operand(node) if first_operand(node).dtype == node.output.dtype != UNKNOWN else None


@rule(p.Cast(p.Cast(Var("x"), name="first"), name="second"), shared=True)
def skip_lossless_cast(g: Builder, x: Value, first: Operation[Cast], second: Operation[Cast]) -> Value | None:
    return g.apply(second.op, x) if _holds_all(first.op.to, x.dtype) and _is_plain(second.op.to) else None


def _is_plain(dtype: DType) -> bool:
    return dtype.kind in "biuf" and dtype.type.__module__ == "numpy"


def _holds_all(wide: DType, narrow: DType) -> bool:
    # An integer that goes by way of a float may be rounded, and no longer wraps around in a later cast.
    same_family = narrow.kind == "b" or (narrow.kind == "f") == (wide.kind == "f")
    return _is_plain(wide) and _is_plain(narrow) and same_family and bool(np.can_cast(narrow, wide))


@rule(RNN, GRU, LSTM)
def omit_zero_first_states(g: Builder, node: Operation[Recurrent]) -> tuple[Value, ...] | None:
    inputs = [None if port in _FIRST_STATES and x and fill_of(x) == 0 else x for port, x in enumerate(node.inputs)]
    return None if inputs == node.inputs else g.emit(node.op, *inputs)
