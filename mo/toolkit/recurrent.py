"""Stacks of recurrent layers as cuDNN has them, and after it PyTorch and Paddle."""

from collections.abc import Sequence
from typing import NamedTuple

from mo.graph.builder import Builder
from mo.graph.operation import Value
from mo.opset import GRU, LSTM, RNN, Recurrent
from mo.toolkit.constants import fill_of
from mo.toolkit.permutations import move_axis
from mo.toolkit.tensors import in_gate_order, merge_axes


class Cell(NamedTuple):
    op: Recurrent
    # For each of our gates, cuDNN's.
    gates: Sequence[int]


CELLS = {
    "lstm": Cell(LSTM(), (0, 3, 1, 2)),
    "gru": Cell(GRU(linear_before_reset=1), (1, 0, 2)),
    "rnn_tanh": Cell(RNN(activations=("Tanh",)), (0,)),
    "rnn_relu": Cell(RNN(activations=("Relu",)), (0,)),
}


def recurrent_layers(
    g: Builder,
    cell: Cell,
    x: Value,
    states: Sequence[Value],
    weights: Sequence[Sequence[Value]],
    directions: int = 1,
    lengths: Value | None = None,
) -> list[Value]:
    """The last layer's result for each step of the time-major `x`, and then the final states.

    `weights` has two matrices, and perhaps two biases, for each layer and direction. Each state has a row for those.
    """
    last = []
    for start in range(0, len(weights), directions):
        end = start + directions
        first = [None if fill_of(state) == 0 else g.Slice(state, [start], [end], [0]) for state in states]
        steps, *ends = _layer(g, cell, x, first, weights[start:end], lengths)
        x = merge_axes(g, move_axis(g, steps, 1, 2), 2) if directions > 1 else g.Squeeze(steps, [1])
        last.append(ends)
    return [x, *(_joined(g, ends) for ends in zip(*last))]


def _layer(
    g: Builder,
    cell: Cell,
    x: Value,
    states: Sequence[Value | None],
    weights: Sequence[Sequence[Value]],
    lengths: Value | None,
) -> tuple[Value, ...]:
    w, r, *biases = (_joined(g, [in_gate_order(g, each, cell.gates) for each in kind]) for kind in zip(*weights))
    op = cell.op.replace(
        hidden_size=r.type.static_dim(2),
        direction="bidirectional" if len(weights) == 2 else "forward",
        activations=cell.op.activations * len(weights),
    )
    return g.emit(op, x, w, r, g.Concat(*biases, axis=1) if biases else None, lengths, *states)


def _joined(g: Builder, parts: Sequence[Value]) -> Value:
    return g.Concat(*parts, axis=0) if len(parts) > 1 else parts[0]
