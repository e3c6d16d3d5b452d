"""Recurrent layers."""

from collections.abc import Sequence

import numpy as np

from mo.opset import GRU, LSTM, RNN, Recurrent
from mo.plugin import Builder, Operation, Value, rule

from ..blobs import view
from ..ops import Recur


def has_own_layer(node: Operation[Recurrent]) -> bool:
    """Whether ncnn's layer of that name computes the same."""
    op, (x, w, r) = node.op, node.operands[:3]
    bias, lengths, _, _, peepholes = node.inputs_at(3, 4, 5, 6, 7)
    usual = op.replace(activations=())
    return (
        (op.clip is None and op.functions() == usual.functions() and peepholes is None)
        and (bool(op.attributes.get("linear_before_reset", 1)) and not op.attributes.get("input_forget"))
        and all(weights is None or weights.is_constant for weights in (w, r, bias))
        and (lengths is None or (lengths.is_constant and set(lengths.ints) == {x.shape[op.layout]}))
    )


@rule(RNN, GRU, LSTM)
def recur_on_blobs(g: Builder, node: Operation[Recurrent]) -> Sequence[Value] | None:
    op, (x, w, r) = node.op, node.operands[:3]
    bias, _, *given = node.inputs_at(*range(3, 5 + op.states))
    if not has_own_layer(node) or x.shape[1 - op.layout] != 1:
        return None
    directions, rows, hidden = r.type.static_shape
    shape = (1, directions, hidden)
    first = [view(g, state, shape) if state else g.const(np.zeros(shape, x.dtype)) for state in given if any(given)]
    steps = view(g, x, (1, x.shape[op.layout], x.shape[2]))
    outputs = g.emit(Recur(layer=op), steps, w, r, bias or np.zeros((directions, 2 * rows), x.dtype), *first)
    return [view(g, new, old.shape) for new, old in zip(outputs, node.outputs)]
