"""Builds the preprocessing and layout flags into a typed graph, as plain ops that the optimiser then folds."""

import numpy as np

from mo.context import context_of
from mo.front.adapters import Adapter, input_adapters, output_adapters
from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.utils.error import Error


def add_preprocessing(graph: Graph) -> None:
    context = context_of(graph)
    inputs, outputs = input_adapters(graph), output_adapters(graph)
    context.interface.adapters = inputs | outputs
    for name in (name for state in context.interface.states for name in (state.input, state.output)):
        if name in context.interface.adapters:
            raise Error(f"'{name}' is a state, so it takes no preprocessing or layout. Name the tensors that do.")
    if context.options.scale is not None and abs(context.options.scale) < 1:
        context.journal.warn("The inputs are divided by --scale, so one below 1 enlarges them.")
    for x in graph.inputs:
        if x.name in inputs:
            _prepare_input(graph, x, inputs[x.name])
    for result, y in zip(graph.results, graph.outputs):
        if result.op.name in outputs and (order := outputs[result.op.name].order):
            g = Builder(graph, f"{result.op.name}/layout", y.producer.lineage)
            graph.set_input(result, 0, g.Transpose(y, perm=order))


def _prepare_input(graph: Graph, x: Value, adapter: Adapter) -> None:
    g, y = Builder(graph, f"{x.producer.id}/preprocess", x.producer.lineage), x
    if adapter.order:
        graph.set_input_type(x, x.type.with_shape(x.shape[axis] for axis in np.argsort(adapter.order)))
    if adapter.cast_to:
        graph.set_input_type(x, x.type.with_dtype(context_of(graph).interface.casts[x.name]))
        y = g.Cast(x, to=adapter.cast_to)
    if adapter.order:
        y = g.Transpose(y, perm=adapter.order)
    if adapter.reverse and adapter.channel_axis is not None:
        y = g.Gather(y, [2, 1, 0], axis=adapter.channel_axis)
    rank = len(x.type.dims or ())
    if any(adapter.mean):
        y = g.Sub(y, adapter.along_channels(adapter.mean, rank))
    if adapter.mean_image:
        y = g.Sub(y, adapter.mean_image)
    if set(adapter.scale) - {1}:
        y = g.Div(y, adapter.along_channels(adapter.scale, rank))
    graph.replace(x, y, except_in=g.created)
