"""Recurrent layers and their cells."""

from collections.abc import Sequence
from typing import NamedTuple

from mo.opset import GRU, LSTM, RNN, Recurrent
from mo.plugin import Builder, ShapeError, Unsupported, Value
from mo.toolkit import fill_of, in_gate_order, merge_axes, move_axis

from .activations import require_evaluation
from .assembly import concatenate
from .dialect import Node, aten, name_of
from .slicing import part


class _Cell(NamedTuple):
    op: Recurrent
    # For each of our gates, PyTorch's.
    gates: Sequence[int]


_CELLS = {
    "lstm": _Cell(LSTM(), (0, 3, 1, 2)),
    "gru": _Cell(GRU(linear_before_reset=1), (1, 0, 2)),
    "rnn_tanh": _Cell(RNN(activations=("Tanh",)), (0,)),
    "rnn_relu": _Cell(RNN(activations=("Relu",)), (0,)),
}


def _layer(g: Builder, cell: _Cell, x: Value, states: list[Value], weights: list[list[Value]]) -> tuple[Value, ...]:
    """`weights` has for each direction two matrices, and perhaps two biases."""
    w, r, *biases = (concatenate(g, [in_gate_order(g, each, cell.gates) for each in kind]) for kind in zip(*weights))
    op = cell.op.replace(
        hidden_size=r.type.static_dim(2),
        direction="bidirectional" if len(weights) == 2 else "forward",
        activations=cell.op.activations * len(weights),
    )
    first = (None if fill_of(state) == 0 else state for state in states)
    return g.emit(op, x, w, r, g.Concat(*biases, axis=1) if biases else None, None, *first)


@aten(*_CELLS)
def layers(
    g: Builder,
    x: Value,
    *,
    node: Node,
    hx: Value | list[Value],
    params: list[Value],
    has_biases: bool,
    num_layers: int,
    dropout: float,
    train: bool,
    bidirectional: bool,
    batch_first: bool = False,
) -> list[Value]:
    require_evaluation(train and dropout)
    directions, each = 1 + bidirectional, 2 + 2 * has_biases
    if len(params) != num_layers * directions * each:
        raise Unsupported("projections are not supported")
    x, last = move_axis(g, x, int(batch_first), 0), []
    weights = [params[start : start + each] for start in range(0, len(params), each)]
    for start in range(0, len(weights), directions):
        states = [
            part(g, state, start=start, end=start + directions) for state in (hx if isinstance(hx, list) else [hx])
        ]
        steps, *ends = _layer(g, _CELLS[name_of(node)], x, states, weights[start : start + directions])
        x = merge_axes(g, move_axis(g, steps, 1, 2), 2) if bidirectional else g.Squeeze(steps, [1])
        last.append(ends)
    return [move_axis(g, x, 0, int(batch_first)), *(concatenate(g, list(ends)) for ends in zip(*last))]


@aten(*(f"{name}_cell" for name in _CELLS))
def step(
    g: Builder,
    x: Value,
    hx: Value | list[Value],
    w_ih: Value,
    w_hh: Value,
    *,
    node: Node,
    b_ih: Value | None = None,
    b_hh: Value | None = None,
) -> list[Value]:
    if (b_ih is None) != (b_hh is None):
        raise ShapeError("it needs both biases or neither")
    x, *states = (g.Unsqueeze(each, [0]) for each in (x, *(hx if isinstance(hx, list) else [hx])))
    weights = [each for each in (w_ih, w_hh, b_ih, b_hh) if each]
    _, *ends = _layer(g, _CELLS[name_of(node).removesuffix("_cell")], x, states, [weights])
    return [g.Squeeze(end, [0]) for end in ends]
