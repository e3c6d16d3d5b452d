"""The fused RNN, and the ops on sequences of different lengths."""

import math
from collections.abc import Sequence

from mo.plugin import INT32, INT64, Builder, Error, Unsupported, Value
from mo.toolkit import CELLS, fill_of, from_axis, recurrent_layers

from ..shared import flipped, swap_axes
from .dialect import mxnet, weight
from .norms import positions_along

MOST_RNN_LAYERS = 1000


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
    if mode not in CELLS or projection_size or (lstm_state_clip_min, lstm_state_clip_max) != (None, None):
        raise Unsupported("only LSTM, GRU and plain cells without projection or clipping are supported")
    cell, directions, state_count = CELLS[mode], 2 if bidirectional else 1, 2 if mode == "lstm" else 1
    if not 1 <= num_layers <= MOST_RNN_LAYERS or len(others) != state_count + use_sequence_length:
        raise Error(f"it needs 1 to {MOST_RNN_LAYERS} layers, and {2 + state_count + use_sequence_length} inputs")
    lengths = g.cast(others[-1], INT32) if use_sequence_length else None
    widths = [x.type.static_dim(2), *[state_size * directions] * (num_layers - 1)]
    weights = _layer_weights(g, parameters, x, len(cell.gates) * state_size, widths, state_size, directions)
    states = [_for_batch(g, state, x) for state in others[:state_count]]
    return tuple(recurrent_layers(g, cell, x, states, weights, directions, lengths))


def _layer_weights(
    g: Builder, parameters: Value | None, x: Value, rows: int, widths: Sequence[int], size: int, directions: int
) -> list[list[Value]]:
    """Two matrices and two biases for each layer and direction. The vector holds all matrices first."""
    matrices = [(rows, columns) for width in widths for columns in (width, size) * directions]
    shapes: list[tuple[int, ...]] = [*matrices, *[(rows,)] * len(matrices)]
    sizes, half = [math.prod(shape) for shape in shapes], len(matrices)
    pieces = list(map(g.Reshape, g.Split(weight(g, parameters, [sum(sizes)], x), sizes), shapes))
    return [[*pieces[at : at + 2], *pieces[half + at : half + at + 2]] for at in range(0, half, 2)]


def _for_batch(g: Builder, states: Value, x: Value) -> Value:
    """Zeros fit any batch as they are."""
    fits = states.shape[1] == x.shape[1] or fill_of(states) == 0
    return states if fits else g.Expand(states, g.vector(1, g.dim(x, 1), 1))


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
        return flipped(g, x, [0])
    return g.ReverseSequence(x, g.cast(lengths, INT64), time_axis=0, batch_axis=1)
