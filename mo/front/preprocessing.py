"""Builds the preprocessing and layout flags into a typed graph, as plain ops that the optimiser then folds."""

import numpy as np

from mo.front.contract import Contract, input_contracts, output_contracts
from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.graph.operation import Value


def add_preprocessing(graph: Graph) -> None:
    context = graph.context
    inputs, outputs = input_contracts(graph), output_contracts(graph)
    context.contracts = inputs | outputs
    if context.options.scale is not None and abs(context.options.scale) < 1:
        context.journal.warn("The inputs are divided by --scale, so one below 1 enlarges them.")
    for x in graph.inputs:
        if x.name in inputs:
            _prepare_input(graph, x, inputs[x.name])
    for result, y in zip(graph.results, graph.outputs):
        if result.op.name in outputs and (order := outputs[result.op.name].order):
            g = Builder(graph, f"{result.op.name}/layout", y.producer.lineage)
            graph.set_input(result, 0, g.Transpose(y, perm=order))


def _prepare_input(graph: Graph, x: Value, contract: Contract) -> None:
    g, y = Builder(graph, f"{x.producer.id}/preprocess", x.producer.lineage), x
    if contract.order:
        graph.set_input_type(x, x.type.with_shape(x.shape[axis] for axis in np.argsort(contract.order)))
        y = g.Transpose(y, perm=contract.order)
    if contract.reverse:
        y = g.Gather(y, [2, 1, 0], axis=contract.channel_axis)
    rank = len(x.type.dims or ())
    if any(contract.mean):
        y = g.Sub(y, contract.along_channels(contract.mean, rank))
    if contract.mean_image:
        y = g.Sub(y, contract.mean_image)
    if set(contract.scale) - {1}:
        y = g.Div(y, contract.along_channels(contract.scale, rank))
    graph.replace(x, y, except_in=g.created)
