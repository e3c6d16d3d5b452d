"""Branches and loops, in the form that OpenVINO has."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from mo.opset import If, Loop, Movement, build_body, no_rows
from mo.plugin import INT64, Array, Builder, Operation, TensorType, Value, inline, rule
from mo.toolkit import lowest


class GuardedIf(If):
    """An If whose outputs are safe from the runtime's reuse of memory."""


@rule(If)
def guard_dynamic_outputs(g: Builder, node: Operation[If]) -> Sequence[Value] | None:
    """The runtime may free such an output as it sizes the tensors that follow, unless it is first copied."""
    exposed = [
        y.type.dims is not None and not y.type.is_static and any(reader.outputs for reader in y.consumers)
        for y in node.outputs
    ]
    if isinstance(node.op, GuardedIf) or not any(exposed):
        return None
    outputs = g.emit(GuardedIf(**node.op.attributes), *node.inputs)
    return [_sliced_whole(g, y) if guard else y for y, guard in zip(outputs, exposed)]


def _sliced_whole(g: Builder, x: Value) -> Value:
    """The runtime would drop a reshape to the same shape, but it keeps this."""
    axis = next((axis for axis, size in enumerate(x.shape) if not isinstance(size, int)), 0)
    return g.Slice(x, [0], g.dim(x, axis), [axis])


class JoiningLoop(Loop):
    """A loop whose collected values come with a first axis of size 1, along which they are joined."""

    def infer(self, *inputs: TensorType | None) -> tuple[TensorType, ...]:
        types = super().infer(*inputs)
        joined = (type.with_shape(type.dims and type.dims[:1] + type.dims[2:]) for type in types[self.carried :])
        return (*types[: self.carried], *joined)

    def evaluate(self, *operands: Any) -> tuple[Array, ...]:
        results = super().evaluate(*operands)
        return (*results[: self.carried], *(rows[:, 0] for rows in results[self.carried :]))


@rule(Loop)
def join_rows(g: Builder, node: Operation[Loop]) -> Sequence[Value]:
    trips, condition, *others = *node.inputs_at(0, 1), *node.inputs[2:]
    op, condition = node.op, condition or g.const(True)
    if trips is not None:
        trips = g.cast(trips, INT64)
        if trips.type.known_elements is None or lowest(trips.type.elements[0]) < 0:  # the runtime would never stop
            trips = g.Max(trips, 0)

    body = build_body(g, [value.type for value in op.body.inputs], partial(_step, op))
    joining = JoiningLoop(body=body, carried=op.carried)
    if len(node.outputs) == op.carried or _surely_starts(trips, condition):
        return g.emit(joining, trips, condition, *others)

    # After no step, the runtime returns the rows of an earlier run.
    def run(g: Builder, *inputs: Value) -> Sequence[Value]:
        return g.emit(joining, inputs[-1] if trips else None, g.const(True), *inputs[: len(others)])

    def skip(g: Builder, *inputs: Value) -> list[Value]:
        return [*inputs[: op.carried], *(g.const(no_rows(row.type)) for row in op.body.outputs[1 + op.carried :])]

    captures = [value for value in (*others, trips) if value]
    types = [value.type for value in captures]
    starts = g.And(condition, g.Greater(trips, 0)) if trips else condition
    return g.emit(If(then_branch=build_body(g, types, run), else_branch=build_body(g, types, skip)), starts, *captures)


def _step(op: Loop, g: Builder, *inputs: Value) -> list[Value]:
    def copied(value: Value) -> Value:
        """In a way that the runtime does not see through."""
        return g.Where(g.Less(inputs[0], 0), value, value)

    again, *outputs = inline(g, op.body, inputs)
    if not again.is_constant:  # the runtime rejects an input as the condition
        again = g.And(again, g.GreaterOrEqual(inputs[0], 0))
    # The runtime moves the carried values on one by one, so none may share its memory with another's input.
    state = set(inputs[2 : 2 + op.carried])
    carried = [
        copied(new) if _viewed(new) & state - {old} else new for old, new in zip(inputs[2:], outputs[: op.carried])
    ]
    return [again, *carried, *(g.Unsqueeze(row, [0]) for row in outputs[op.carried :])]


def _viewed(value: Value) -> set[Value]:
    """The values of which this one may be a mere view, once the runtime has dropped ops that change nothing."""
    found, pending = {value}, [value]
    while pending:
        node = pending.pop().producer
        computed = [operand for operand in node.operands if not operand.is_constant]
        if len(computed) == 1 or isinstance(node.op, Movement):
            pending += [operand for operand in computed if operand not in found]
            found.update(computed)
    return found


def _surely_starts(trips: Value | None, condition: Value) -> bool:
    counted = trips is None or (trips.type.known_elements is not None and lowest(trips.type.elements[0]) >= 1)
    return counted and condition.type.known_ints == (1,)
