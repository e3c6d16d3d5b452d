"""Recurrent layers. Their second bottom is 0 wherever a new sequence starts, which no runtime's own op can express."""

from collections.abc import Iterator, Sequence

import numpy as np

from mo.plugin import INT64, Builder, Error, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import dense, in_gate_order, merge_axes, product

from .dialect import bottoms_and_blobs, caffe, caffe_fork, fit_blobs

MOST_UNROLLED_STEPS = 2000


class _Recurrence:
    """The operands that LSTM and RNN share: x, the markers, an optional input for all steps, and optional states."""

    def __init__(
        self, g: Builder, node: Operation[SourceOp], inputs: Sequence[Value], size: int, gates: int, states: int
    ) -> None:
        bottoms, blobs = bottoms_and_blobs(node, inputs)
        if len(bottoms) - states not in (2, 3):
            raise Error(f"it needs {2 + states} or {3 + states} bottoms, but has {len(bottoms)}")
        x, self.markers, *static = bottoms[: len(bottoms) - states]
        if self.markers.type.contradicts(self.markers.type.with_shape(x.shape[:2])):
            raise ShapeError("its second bottom must have one number per step and stream")
        self.g, self.size = g, size
        self.x = merge_axes(g, x, 2) if x.rank > 2 else g.Unsqueeze(x, [2])
        self.states = list(bottoms[len(bottoms) - states :])
        self.static = merge_axes(g, static[0], 1) if static else None
        rows = gates * size
        self.w, self.bias, *rest = fit_blobs(
            g,
            blobs,
            (rows, product(x.shape[2:])),
            [rows],
            (rows, self.static.shape[1]) if self.static else None,
            (rows, size),
            *([(size, size), [size]] if gates == 1 else []),
        )
        self.static_weights = rest.pop(0) if static else None
        self.r, *self.output_weights = rest

    @property
    def is_one_sequence(self) -> bool:
        """Whether the markers are known never to reset a state that matters."""
        if self.static or not self.markers.is_constant:
            return False
        return bool(np.all(self.markers.array[0 if self.states else 1 :] == 1))

    def fused_operands(self, order: Sequence[int]) -> list[Value | None]:
        g = self.g
        w, r, bias = (in_gate_order(g, stacked, order) for stacked in (self.w, self.r, self.bias))
        return [self.x, w, r, g.Pad(bias, [0, 0, 0, len(order) * self.size]), None, *self.states]

    def initial_states(self, count: int) -> list[Value]:
        g = self.g
        return self.states or [g.Expand(g.const(0, self.x.dtype), g.vector(1, g.dim(self.x, 1), self.size))] * count

    def steps(self) -> Iterator[tuple[Value, Value]]:
        """For each step, what the inputs add to the gates, and the marker."""
        g = self.g
        if (count := self.x.type.static_dim(0)) > MOST_UNROLLED_STEPS:
            raise Unsupported(f"it has more than {MOST_UNROLLED_STEPS} steps. Freeze its second bottom with --input")
        drive = dense(g, self.x, self.w, self.bias)
        if self.static and self.static_weights:
            drive = g.Add(drive, dense(g, self.static, self.static_weights, None))
        return zip(g.Split(drive, num_outputs=count), g.Split(g.Unsqueeze(self.markers, [2]), num_outputs=count))


@caffe.translates("LSTM")
def lstm(
    g: Builder, *inputs: Value, node: Operation[SourceOp], num_output: int, expose_hidden: bool = False
) -> tuple[Value, ...]:
    layer = _Recurrence(g, node, inputs, num_output, gates=4, states=2 * expose_hidden)
    if layer.is_one_sequence:
        y, *states = g.LSTM(*layer.fused_operands([0, 2, 1, 3]), hidden_size=num_output)
        return g.Squeeze(y, [1]), *states
    (hidden, cell), r, outputs = layer.initial_states(2), g.Transpose(layer.r), []
    for drive, marker in layer.steps():
        cell, hidden = _lstm_step(g, cell, g.Add(drive, g.MatMul(g.Mul(hidden, marker), r)), marker)
        outputs.append(hidden)
    return g.Concat(*outputs, axis=0), hidden, cell


@caffe.translates("LSTMUnit")
def lstm_unit(g: Builder, cell: Value, gates: Value, markers: Value) -> tuple[Value, Value]:
    return _lstm_step(g, cell, gates, g.Reshape(markers, [1, -1, 1]))


def _lstm_step(g: Builder, cell: Value, gates: Value, marker: Value) -> tuple[Value, Value]:
    admit, forget, emit, candidate = g.Split(gates, axis=2, num_outputs=4)
    cell = g.Add(g.Mul(g.Mul(g.Sigmoid(forget), marker), cell), g.Mul(g.Sigmoid(admit), g.Tanh(candidate)))
    return cell, g.Mul(g.Sigmoid(emit), g.Tanh(cell))


@caffe.translates("RNN")
def rnn(
    g: Builder, *inputs: Value, node: Operation[SourceOp], num_output: int, expose_hidden: bool = False
) -> tuple[Value, Value]:
    """Unlike most, this RNN passes its states through one more layer."""
    layer = _Recurrence(g, node, inputs, num_output, gates=1, states=int(expose_hidden))
    if layer.is_one_sequence:
        y, hidden = g.RNN(*layer.fused_operands([0]), hidden_size=num_output)
        y = g.Squeeze(y, [1])
    else:
        [hidden], r, outputs = layer.initial_states(1), g.Transpose(layer.r), []
        for drive, marker in layer.steps():
            hidden = g.Tanh(g.Add(drive, g.MatMul(g.Mul(hidden, marker), r)))
            outputs.append(hidden)
        y = g.Concat(*outputs, axis=0)
    return g.Tanh(dense(g, y, *layer.output_weights)), hidden


@caffe_fork.translates("CTCGreedyDecoder")
def greedy_decoder(
    g: Builder, scores: Value, markers: Value, *, blank_index: int = -1, ctc_merge_repeated: bool = True
) -> list[Value]:
    """A sequence ends before the next marker of 0. The first step counts whatever its marker is."""
    is_end = g.cast(g.Equal(merge_axes(g, markers, 1), 0), INT64)
    ends_so_far = g.Sub(g.CumSum(is_end, 0), g.Slice(is_end, [0], [1]))
    lengths = g.ReduceSum(g.cast(g.Equal(ends_so_far, 0), INT64), [0], keepdims=0)
    labels, costs = g.CTCGreedyDecoder(
        merge_axes(g, scores, 2), lengths, blank=max(blank_index, -1), merge_repeated=bool(ctc_merge_repeated)
    )
    return [g.Unsqueeze(y, [2, 3]) for y in (g.cast(labels, scores.dtype), costs)]
