"""`torch.cond` and `torch.while_loop`."""

from collections.abc import Sequence

from mo.opset import If, Loop, build_body
from mo.plugin import BOOL, Builder, Graph, NonTensor, TensorType, Value, emit_with_bodies, inline

from .dialect import torch


def _tensors(g: Builder, operands: Sequence[Value | NonTensor | float]) -> list[Value]:
    return [x.tensor(g) if isinstance(x, NonTensor) else x if isinstance(x, Value) else g.const(x) for x in operands]


def _truth(g: Builder, x: Value) -> Value:
    return g.cast(g.Reshape(x, []) if x.rank else x, BOOL)


@torch.translates("higher_order.cond")
def branch(g: Builder, predicate: Value | bool, yes: Graph, no: Graph, operands: Sequence[Value]) -> Sequence[Value]:
    condition, *captures = _tensors(g, [predicate, *operands])
    if condition.is_constant:
        return inline(g.derived(g.graph), yes if condition.array.item() else no, captures)
    return emit_with_bodies(g, If(then_branch=yes, else_branch=no), _truth(g, condition), *captures)


@torch.translates("higher_order.while_loop")
def loop(g: Builder, test: Graph, body: Graph, carried: Sequence[Value], others: Sequence[Value]) -> Sequence[Value]:
    def goes_on(g: Builder, values: Sequence[Value]) -> Value:
        return _truth(g, *_tensors(g, inline(g, test, values)))

    def step(g: Builder, index: Value, condition: Value, *values: Value) -> list[Value]:
        state = _tensors(g, inline(g.derived(g.graph), body, values))
        return [goes_on(g, [*state, *values[len(carried) :]]), *state]

    def typed(_: Graph, types: Sequence[TensorType]) -> Graph:
        return build_body(g, types, step)

    operands = _tensors(g, [*carried, *others])
    inputs = [None, goes_on(g, operands), *operands]
    return g.emit(Loop(body=body, carried=len(carried)).fit_bodies(typed, [x and x.type for x in inputs]), *inputs)
