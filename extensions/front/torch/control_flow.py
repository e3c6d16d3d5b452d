"""`torch.cond` and `torch.while_loop`."""

from collections.abc import Sequence

from mo.opset import If
from mo.plugin import BOOL, Builder, Graph, NonTensor, Value, emit_with_bodies, inline

from ..shared import as_scalar, inline_body, loop_of
from .dialect import torch


def _tensors(g: Builder, operands: Sequence[Value | NonTensor | float]) -> list[Value]:
    return [x.tensor(g) if isinstance(x, NonTensor) else x if isinstance(x, Value) else g.const(x) for x in operands]


def _truth(g: Builder, x: Value) -> Value:
    return g.cast(as_scalar(g, x), BOOL)


@torch.translates("higher_order.cond")
def branch(g: Builder, predicate: Value | bool, yes: Graph, no: Graph, operands: Sequence[Value]) -> Sequence[Value]:
    condition, *captures = _tensors(g, [predicate, *operands])
    if condition.is_constant:
        return inline_body(g, yes if condition.array.item() else no, captures)
    return emit_with_bodies(g, If(then_branch=yes, else_branch=no), _truth(g, condition), *captures)


@torch.translates("higher_order.while_loop")
def loop(g: Builder, test: Graph, body: Graph, carried: Sequence[Value], others: Sequence[Value]) -> Sequence[Value]:
    def goes_on(g: Builder, values: Sequence[Value]) -> Value:
        return _truth(g, *_tensors(g, inline(g, test, values)))

    def step(g: Builder, index: Value, condition: Value, *values: Value) -> list[Value]:
        state = _tensors(g, inline_body(g, body, values))
        return [goes_on(g, [*state, *values[len(carried) :]]), *state]

    operands = _tensors(g, [*carried, *others])
    inputs = [None, goes_on(g, operands), *operands]
    return g.emit(loop_of(g, step, len(carried), inputs), *inputs)
