"""Rules that spell out the steps of a loop whose length is known, since ncnn has no control flow."""

from collections.abc import Sequence
from itertools import count

from mo.opset import GRU, LSTM, RNN, Loop
from mo.plugin import INT64, Builder, Operation, Value, inline, rule

from .lowering.recurrent import has_own_layer

MOST_UNROLLED_NODES = 20_000


@rule(RNN, GRU, LSTM)
def spell_as_loop(g: Builder, node: Operation) -> Sequence[Value] | None:
    return None if has_own_layer(node) else node.op.expand(g, *node.inputs)


@rule(Loop)
def unroll(g: Builder, node: Operation[Loop]) -> Sequence[Value] | None:
    op, (limit, condition) = node.op, node.inputs_at(0, 1)
    operands = [x for x in node.inputs[2:] if x is not None]
    state, captures = operands[: op.carried], operands[op.carried :]
    running = condition or g.const(True)
    scanned: list[list[Value]] = []
    for step in count():
        if (limit is not None and step >= limit.ints[0]) or not running.array.item():
            break
        if len(g.graph) + step > MOST_UNROLLED_NODES:
            return None
        running, *results = inline(g, op.body, [g.const(step, INT64), running, *state, *captures])
        state = results[: op.carried]
        scanned.append(results[op.carried :])
    if not scanned:
        return None
    return [*state, *(g.Concat(*(g.Unsqueeze(part, [0]) for part in parts), axis=0) for parts in zip(*scanned))]
