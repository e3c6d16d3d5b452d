"""Recurrent layers and Fourier transforms."""

from mo.opset import DFT, GRU, LSTM, RNN, Elementwise, Recurrent, Transpose
from mo.plugin import FLOAT32, Builder, Dim, Operation, Value, rule
from mo.toolkit import walk

from ..neighbours import MOST_STEPS, VIEWS, producers
from ..ops import LSTM_GATE_ORDER, Fourier, RecurrentSequence


@rule(LSTM, GRU, RNN)
def recurrent_to_sequence(g: Builder, node: Operation[Recurrent]) -> tuple[Value, ...] | None:
    """Any other recurrent layer is expanded into a loop."""
    op, (x, w, r) = node.op, node.operands[:3]
    bias, lengths, *given, peepholes = node.inputs_at(*range(3, 6 + op.states))
    if peepholes is not None or not _runtime_has(op) or _may_share_a_kernel(x):
        return None
    if lengths is not None and not _are_all(lengths, x.shape[op.layout]):  # with dynamic sizes the runtime ignores them
        return None
    directions, hidden = len(op.backward), r.type.static_dim(2)

    def batch_first(value: Value) -> Value:
        return value if op.layout else g.Transpose(value, perm=(1, 0, 2))

    x = batch_first(x)
    if isinstance(x.shape[0], int) and not all(each.type.is_static for each in g.graph.inputs):
        # The runtime may have lost track of the batch size, and then fails beside states whose size it knows.
        x = g.Reshape(x, [x.shape[0], 0, 0])
    zeros = g.Expand(g.const(0, x.dtype), g.vector(g.dim(x, 0), directions, hidden))
    states = [zeros if first is None else batch_first(first) for first in given]
    # In this spelling the runtime sees that all samples have the full length, and uses its fast kernel.
    lengths = g.Expand(g.dim(x, 1), g.dim(x, 0))
    bias = bias or g.Expand(g.const(0, x.dtype), [directions, 2 * op.gates * hidden])
    weights = [w, r, _one_bias(g, op, bias, hidden)]
    if isinstance(op, LSTM):
        gates = (g.Split(each, axis=1, num_outputs=4) for each in weights)
        weights = [g.Concat(*(parts[gate] for gate in LSTM_GATE_ORDER), axis=1) for parts in gates]
    every, *last = g.emit(RecurrentSequence(layer=op.replace(layout=1)), x, *states, lengths, *weights)
    return g.Transpose(every, perm=(0, 2, 1, 3) if op.layout else (2, 1, 0, 3)), *map(batch_first, last)


def _runtime_has(op: Recurrent) -> bool:
    functions = op.functions()
    known = all(function.kind in ("Sigmoid", "Tanh", "Relu") for function in functions[0])
    return known and functions[0] == functions[-1] and not (isinstance(op, LSTM) and op.input_forget)


def _may_share_a_kernel(x: Value) -> bool:
    """Whether one kernel may give `x` and a tensor of other sizes. The runtime counts the first result's steps."""

    def neighbours(node: Operation) -> list[Operation]:
        nearby = [*(each.producer for each in node.operands), *node.output.consumers]
        return [each for each in nearby if isinstance(each.op, Elementwise)]

    *_, origin = producers(x, Transpose | VIEWS)
    if not isinstance(origin.op, Elementwise) or not x.type.is_static:
        return False
    inner = (node.output for node in walk([origin], neighbours, MOST_STEPS))
    results = (y for y in inner if not all(isinstance(reader.op, Elementwise) for reader in y.consumers))
    return len({y.shape[:-1] for y in results}) > 1


def _are_all(lengths: Value, steps: Dim) -> bool:
    while lengths.type.known_elements is None and lengths.producer.kind in ("Cast", "Expand", "Tile"):
        lengths = lengths.producer.operands[0]
    return lengths.type.known_elements is not None and all(length == steps for length in lengths.type.elements)


def _one_bias(g: Builder, op: Recurrent, both: Value, hidden: int) -> Value:
    if isinstance(op, GRU) and op.linear_before_reset:
        gates, candidate, own_gates, own_candidate = g.Split(both, [2 * hidden, hidden] * 2, axis=1)
        return g.Concat(g.Add(gates, own_gates), candidate, own_candidate, axis=1)
    return g.Add(*g.Split(both, axis=1, num_outputs=2))


@rule(DFT)
def dft_to_fourier(g: Builder, node: Operation[DFT]) -> Value | None:
    """The runtime mishandles a length, and a one-sided transform along an axis that varies. Those are expanded."""
    op, x, (length, axis) = Fourier(dft=node.op), node.operands[0], node.inputs_at(1, 2)
    if length is not None or (node.op.onesided and axis is not None and not axis.is_constant):
        return None
    axes = g.Mod(g.vector(axis or -2), x.rank)
    if op.reads_real:
        x = g.Squeeze(x, [-1])
    elif x.shape[-1] != 2:
        x = g.Slice(g.Pad(x, [0, 1], None, [-1]), [0], [2], [-1])
    y = g.cast(g.apply(op, g.cast(x, FLOAT32), axes), x.dtype)
    return g.Unsqueeze(y, [-1]) if op.writes_real else y
