"""The fused RNN, and the ops on sequences of different lengths."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from mo.opset import BEYOND_ANY_AXIS
from mo.plugin import INT32, INT64, Builder, Error, Unsupported, Value
from mo.toolkit import from_axis, in_gate_order

from .dialect import mxnet, weight
from .norms import positions_along, swap_axes

MOST_RNN_LAYERS = 1000


class _Cell(NamedTuple):
    op: str
    # Where MXNet stores each of the op's gates.
    gate_order: tuple[int, ...]
    activation: str = ""


_CELLS = {
    "lstm": _Cell("LSTM", (0, 3, 1, 2)),
    "gru": _Cell("GRU", (1, 0, 2)),
    "rnn_tanh": _Cell("RNN", (0,), "Tanh"),
    "rnn_relu": _Cell("RNN", (0,), "Relu"),
}


@mxnet.translates("RNN", ignores=("p", "pkeep_", "state_outputs", "lstm_state_clip_nan"))
def rnn(
    g: Builder,
    x: Value,
    parameters: Value | None = None,
    *others: Value,
    mode: str,
    state_size: int,
    num_layers: int,
    bidirectional: bool = False,
    use_sequence_length: bool = False,
    projection_size: int | None = None,
    lstm_state_clip_min: float | None = None,
    lstm_state_clip_max: float | None = None,
) -> tuple[Value, ...]:
    """The other inputs are the first state, an LSTM's first cell, and the lengths."""
    if mode not in _CELLS or projection_size or (lstm_state_clip_min, lstm_state_clip_max) != (None, None):
        raise Unsupported("only LSTM, GRU and plain cells without projection or clipping are supported")
    cell, directions, state_count = _CELLS[mode], 2 if bidirectional else 1, 2 if mode == "lstm" else 1
    if not 1 <= num_layers <= MOST_RNN_LAYERS or len(others) != state_count + use_sequence_length:
        raise Error(f"it needs 1 to {MOST_RNN_LAYERS} layers, and {2 + state_count + use_sequence_length} inputs")
    lengths = g.cast(others[-1], INT32) if use_sequence_length else None
    settings: dict[str, Any] = {"hidden_size": state_size, "direction": "bidirectional" if bidirectional else "forward"}
    settings |= {"linear_before_reset": 1} if mode == "gru" else {}
    settings |= {"activations": (cell.activation,) * directions} if cell.activation else {}
    widths = [x.type.static_dim(2), *[state_size * directions] * (num_layers - 1)]
    last_states = []
    for layer, weights in enumerate(_layer_weights(g, parameters, x, cell, widths, state_size, directions)):
        states = (_first_state(g, state, x, layer, directions) for state in others[:state_count])
        y, *last = getattr(g, cell.op)(x, *weights, lengths, *states, **settings)
        x = g.Reshape(swap_axes(g, y, 1, 2), [0, 0, -1]) if bidirectional else g.Squeeze(y, [1])
        last_states.append(last)
    return x, *(_joined(g, states) for states in zip(*last_states))


def _joined(g: Builder, parts: Sequence[Value], axis: int = 0) -> Value:
    return parts[0] if len(parts) == 1 else g.Concat(*parts, axis=axis)


def _layer_weights(
    g: Builder, parameters: Value | None, x: Value, cell: _Cell, widths: Sequence[int], size: int, directions: int
) -> Iterator[tuple[Value, Value, Value]]:
    """Each layer's W, R and B. The vector holds, by layer and direction, first all matrices and then all biases."""
    rows = len(cell.gate_order) * size
    matrices = [(rows, columns) for width in widths for columns in (width, size) * directions]
    shapes: list[tuple[int, ...]] = [*matrices, *[(rows,)] * len(matrices)]
    sizes = [math.prod(shape) for shape in shapes]
    pieces = g.Split(weight(g, parameters, [sum(sizes)], x), sizes)
    ordered = [in_gate_order(g, g.Reshape(piece, shape), cell.gate_order) for piece, shape in zip(pieces, shapes)]
    for start in range(0, len(matrices), 2 * directions):
        own, biases = (ordered[first : first + 2 * directions] for first in (start, start + len(matrices)))
        bias = _joined(g, [_joined(g, biases[first : first + 2], 1) for first in range(0, len(biases), 2)])
        yield _joined(g, own[::2]), _joined(g, own[1::2]), bias


def _first_state(g: Builder, states: Value, x: Value, layer: int, directions: int) -> Value | None:
    """None for zeros, which fit any batch."""
    filling = states.producer.operands[0] if states.producer.kind == "Expand" else states
    if filling.is_constant and not filling.array.any():
        return None
    own = g.Slice(states, [layer * directions], [(layer + 1) * directions])
    return own if own.shape[1] == x.shape[1] else g.Expand(own, g.vector(1, g.dim(x, 1), 1))


@mxnet.translates("SequenceMask")
def sequence_mask(
    g: Builder,
    x: Value,
    lengths: Value | None = None,
    *,
    use_sequence_length: bool = False,
    value: float = 0,
    axis: int = 0,
) -> Value:
    if lengths is None or not use_sequence_length:
        return x
    return g.Where(
        g.Less(positions_along(g, x, axis), from_axis(g, g.cast(lengths, INT64), 1 - axis, x.rank)), x, value
    )


@mxnet.translates("SequenceLast")
def sequence_last(
    g: Builder, x: Value, lengths: Value | None = None, *, use_sequence_length: bool = False, axis: int = 0
) -> Value:
    if lengths is None or not use_sequence_length:
        return g.Gather(x, -1, axis=axis)
    last = g.Unsqueeze(g.Sub(g.cast(lengths, INT64), 1), [1])
    return g.GatherND(swap_axes(g, x, axis, 1), last, batch_dims=1)


@mxnet.translates("SequenceReverse")
def sequence_reverse(
    g: Builder, x: Value, lengths: Value | None = None, *, use_sequence_length: bool = False, axis: int = 0
) -> Value:
    if axis:
        raise Unsupported("time must be on axis 0")
    if lengths is None or not use_sequence_length:
        return g.Slice(x, [-1], [-BEYOND_ANY_AXIS], [0], [-1])
    return g.ReverseSequence(x, g.cast(lengths, INT64), time_axis=0, batch_axis=1)
