"""The fused LSTM."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mo.opset import Loop, build_body, limits
from mo.plugin import BOOL, INT64, Builder, Operation, ShapeError, TensorType, Unsupported, Value
from mo.toolkit import at_most, dense, move_axis, padded

from ...load.tflite.operators import Operator
from ...load.tflite.tensors import Tensor
from ..tf.operands import length, require_rank
from .dialect import activated, tflite
from .quantization import dequantized, quantized

_MOST_OPERANDS = 24
_HIDDEN_PORT, _CELL_PORT = 18, 19
_NORM_EPSILON = 1e-8


class _Gate(NamedTuple):
    weights: Value | None
    recurrent: Value | None
    peephole: Value | None
    bias: Value | None
    norm: Value | None


class _Cell(NamedTuple):
    """Without weights, the input gate admits as much as the forget gate drops."""

    input: _Gate
    forget: _Gate
    candidate: _Gate
    output: _Gate
    projection: Value | None
    projection_bias: Value | None

    @classmethod
    def of(cls, ports: Sequence[Value | None]) -> "_Cell":
        peepholes = [ports[9], ports[10], None, ports[11]]
        input, forget, candidate, output = map(_Gate, ports[1:5], ports[5:9], peepholes, ports[12:16], ports[20:24])
        return cls(input, forget, candidate, output, ports[16], ports[17])

    @property
    def is_plain(self) -> bool:
        gates = self.input, self.forget, self.candidate, self.output
        return not self.projection and all(gate.weights and not gate.peephole and not gate.norm for gate in gates)


@tflite.translates("UNIDIRECTIONAL_SEQUENCE_LSTM")
def lstm(
    g: Builder,
    x: Value,
    *others: Value | None,
    node: Operation[Operator],
    activation: str,
    cell_clip: float,
    proj_clip: float,
    time_major: bool,
    diagonal_recurrent_tensors: bool,
) -> Value:
    require_rank(x, 3, 3)
    steps = move_axis(g, x, 0, int(not time_major))
    ports = padded([steps, *others], _MOST_OPERANDS)
    cell, states = _Cell.of(ports), padded(node.op.operands, _MOST_OPERANDS)[_HIDDEN_PORT : _CELL_PORT + 1]
    if ports[_HIDDEN_PORT] or ports[_CELL_PORT] or diagonal_recurrent_tensors:
        raise Unsupported("state that others share, and diagonal recurrent weights, are not supported")
    for gate in (cell.forget, cell.candidate, cell.output, *([cell.input] if cell.input.weights else [])):
        if not (gate.weights and gate.recurrent and gate.bias):
            raise ShapeError("a gate lacks its weights or its bias")
    hidden, memory = (state if state and state.quantization else None for state in states)
    if memory and memory.quantization:
        if cell.forget.norm or cell.projection:
            raise Unsupported("an integer LSTM with norms or a projection is not supported")
        most = limits(memory.type.dtype)[1] * memory.quantization.scale.read().item()
        cell_clip = min(cell_clip, most) if cell_clip > 0 else most
    g.graph.context.journal.note("The state of a fused LSTM starts at zero in each run. LiteRT keeps it between runs.")
    # With Tanh, the cell state grows by at most 1 in a step.
    never_clips = cell_clip <= 0 or at_most(x.shape[int(not time_major)], int(min(cell_clip, 2**31)))
    if cell.is_plain and activation == "TANH" and never_clips and not hidden:
        y = _as_layer(g, steps, cell)
    else:
        y = _as_loop(g, ports, _Step(activation, cell_clip, proj_clip, hidden))
    return move_axis(g, y, 0, int(not time_major))


def _as_layer(g: Builder, x: Value, cell: _Cell) -> Value:
    weights, recurrent, _, biases, _ = zip(cell.input, cell.output, cell.forget, cell.candidate)
    w, r, bias = (g.Unsqueeze(g.Concat(*parts, axis=0), [0]) for parts in (weights, recurrent, biases))
    every, *_ = g.LSTM(x, w, r, g.Pad(bias, g.vector(0, 0, 0, g.dim(bias, 1))), hidden_size=r.type.static_dim(2))
    return g.Squeeze(every, [1])


class _Step(NamedTuple):
    """`rounded_as` is the tensor that holds the hidden state, if that is quantised."""

    activation: str
    cell_clip: float
    proj_clip: float
    rounded_as: Tensor | None

    def apply(self, g: Builder, cell: _Cell, x: Value, h: Value, c: Value) -> tuple[Value, Value]:
        def gate(parts: _Gate, c: Value, activate: Callable[[Value], Value] = g.Sigmoid) -> Value:
            total = g.Gemm(x, parts.weights, None if parts.norm else parts.bias, transB=1)
            total = g.Add(total, g.Gemm(h, parts.recurrent, transB=1))
            if parts.peephole:
                total = g.Add(total, g.Mul(c, parts.peephole))
            if parts.norm:
                total = g.LayerNormalization(total, parts.norm, parts.bias, epsilon=_NORM_EPSILON)
            return activate(total)

        def squash(x: Value) -> Value:
            return g.Tanh(x) if self.activation == "TANH" else activated(g, x, self.activation)

        kept = gate(cell.forget, c)
        admitted = gate(cell.input, c) if cell.input.weights else g.Sub(1, kept)
        c = _clipped(g, g.Add(g.Mul(kept, c), g.Mul(admitted, gate(cell.candidate, c, squash))), self.cell_clip)
        y = g.Mul(gate(cell.output, c), squash(c))
        if cell.projection:
            y = _clipped(g, dense(g, y, cell.projection, cell.projection_bias), self.proj_clip)
        return dequantized(g, quantized(g, y, self.rounded_as), self.rounded_as) if self.rounded_as else y, c


def _clipped(g: Builder, x: Value, bound: float) -> Value:
    return g.Clip(x, -bound, bound) if bound > 0 else x


def _as_loop(g: Builder, ports: Sequence[Value | None], step: _Step) -> Value:
    def body(g: Builder, time: Value, again: Value, h: Value, c: Value, *inputs: Value) -> list[Value]:
        inner = dict(zip(captures, inputs))
        h, c = step.apply(g, _Cell.of([port and inner[port] for port in ports]), g.Gather(inputs[0], time), h, c)
        return [again, h, c, h]

    captures, recurrent = [port for port in ports if port], _Cell.of(ports).forget.recurrent
    assert recurrent
    x = captures[0]
    first = [g.Expand(g.const(0, x.dtype), g.vector(g.dim(x, 1), g.dim(recurrent, axis))) for axis in (1, 0)]
    types = [TensorType(INT64, ()), TensorType(BOOL, ()), *(state.type.without_elements() for state in first)]
    op = Loop(body=build_body(g, [*types, *(value.type for value in captures)], body), carried=len(first))
    return g.emit(op, length(g, x), None, *first, *captures)[-1]
