"""The layers that keep a tensor between calls, in the form that the runtime joins with its attention."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from mo.plugin import BEAM_INDICES, INT32, INT64, Graph, Size, State, TensorType, Value, context_of

from .layer import Layer, element_type

# Adds a layer with a name and one output, and gives that as an input for further layers.
AddLayer = Callable[[str, Layer, Value | TensorType], Any]


def variable_of(state: State) -> str:
    """OpenVINO's own tools name it so."""
    return state.input + state.output


def add_reads(graph: Graph, add: AddLayer) -> None:
    """Gives each input that is a state what the last call stored, or zeros."""
    interface, inputs = context_of(graph).interface, {x.name: x for x in graph.inputs}
    beams = None
    if (first := interface.reordered_state) and first.batch_axis is not None:
        batch = inputs[first.input].shape[first.batch_axis]
        layer = Layer("Parameter", 1, shape=[batch if isinstance(batch, int) else "?"], element_type="i32")
        beams = add(BEAM_INDICES, layer, TensorType(INT32, [batch]))

    @cache
    def vector(size: int | Size) -> Any:
        if isinstance(size, int):
            return [size]
        x = inputs[size.input]
        shape = add(f"{x.name}/shape", Layer("ShapeOf", 3, x, output_type="i64"), TensorType(INT64, [x.rank]))
        return add(f"{x.name}/size", Layer("Gather", 8, shape, [size.axis], 0, batch_dims=0), TensorType(INT64, [1]))

    @cache
    def shape(sizes: tuple[int | Size, ...]) -> Any:
        if all(isinstance(size, int) for size in sizes):
            return sizes
        return add("state/shape", Layer("Concat", 1, *map(vector, sizes), axis=0), TensorType(INT64, [len(sizes)]))

    for state in interface.states:
        x, name = inputs[state.input], state.input
        zeros = Layer("Broadcast", 3, np.zeros((), x.dtype), shape(state.first_sizes), mode="numpy")
        read = Layer(
            "ReadValue",
            6,
            add(f"{name}/zeros", zeros, x.type),
            variable_id=variable_of(state),
            variable_type=element_type(x.dtype),
            variable_shape=[dim if isinstance(dim, int) else "?" for dim in x.shape],
        )
        if beams is not None and state.batch_axis is not None:
            read = Layer("Gather", 8, add(f"{name}/stored", read, x.type), beams, state.batch_axis, batch_dims=0)
        add(name, read, x)


def store(state: State, y: Value) -> Layer:
    return Layer("Assign", 6, y, variable_id=variable_of(state))
