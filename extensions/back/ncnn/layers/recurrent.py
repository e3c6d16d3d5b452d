"""Recurrent layers."""

from functools import partial
from typing import Any

import numpy as np

from mo.plugin import FLOAT32, Array, Constant, Operation, Value

from ..layer import Layer, Weights, ncnn, size_of
from ..ops import Recur

# For each of ncnn's gates, its place among ours.
_GATE_ORDERS = {"RNN": [0], "GRU": [1, 0, 2], "LSTM": [0, 2, 1, 3]}
_DIRECTIONS = ("forward", "reverse", "bidirectional")


@ncnn.writes(Recur)
def recurrent(node: Operation[Recur], x: Value, w: Value, r: Value, bias: Value, *first: Value) -> Layer:
    kind = node.op.layer.kind
    order = _GATE_ORDERS[kind]
    directions, _, hidden = r.type.static_shape
    rows = (directions, len(order) + (kind == "GRU"), hidden)
    biases = Constant.deferred(FLOAT32, rows, partial(_merged_biases, kind), bias.producer.op.constant)

    def arrange(weights: Array) -> Array:
        return weights.reshape(directions, len(order), -1)[:, order]

    parameters = {0: hidden, 1: size_of(w), 2: _DIRECTIONS.index(node.op.layer.direction)}
    weights = [Weights(w, arrange=arrange), Weights(biases), Weights(r, arrange=arrange)]
    return Layer(kind, [x, *first], parameters, weights)


def _merged_biases(kind: str, bias: Array) -> Any:
    """One bias for each gate. A GRU's candidate keeps both of its own, since the reset comes between them."""
    order = _GATE_ORDERS[kind]
    fed, own = bias.astype(FLOAT32).reshape(len(bias), 2, len(order), -1)[:, :, order].swapaxes(0, 1)
    return np.concatenate([(fed + own)[:, :2], fed[:, 2:], own[:, 2:]], 1) if kind == "GRU" else fed + own
