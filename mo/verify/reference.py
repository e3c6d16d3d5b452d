"""What the result is compared with: the source on its own framework, or else in our interpreter."""

from collections.abc import Mapping, Sequence

import numpy as np

from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.interpreter import interpret
from mo.graph.types import TensorType
from mo.runner import Runner
from mo.utils.error import Unsupported

INTERPRETER = "mo's interpreter"


def interpreter_runner(graph: Graph) -> Runner:
    return Runner(INTERPRETER, lambda feeds: interpret(graph, [feeds[x.name] for x in graph.inputs]))


def framework_runner(graph: Graph, tensors: Sequence[str] = ()) -> Runner:
    """The source behind the converted model's interface, giving its outputs, or else these tensors of the source.

    Preprocessing is done in NumPy, and a repaired batch is run in pieces. Raises `Unsupported` if it cannot be run.
    """
    context = graph.context
    contracts, chosen = context.contracts, context.chosen_tensors
    if None in chosen.values():
        raise Unsupported("the framework cannot be cut on a single edge")
    source_names = {x.name: chosen.get(x.name) or x.name for x in graph.inputs}
    frozen = {name: array for name, array in context.frozen.items() if name}
    types = {name: TensorType(array.dtype, array.shape) for name, array in frozen.items()}
    batch_axes = context.repaired_batch.axes if context.repaired_batch else {}
    for x in graph.inputs:
        order = contracts[x.name].order if x.name in contracts else None
        type = x.type.with_shape(x.shape[axis] for axis in order) if order else x.type
        types[source_names[x.name]] = context.declared_inputs[x.producer.id] if x.producer.id in batch_axes else type
    source = context.loader.runner(types, tensors or [chosen.get(name) or name for name in graph.output_names])
    split = {source_names[x.name]: batch_axes[x.producer.id] for x in graph.inputs if x.producer.id in batch_axes}

    def run(feeds: Mapping[str, Array]) -> list[Array]:
        fed = {source_names[name]: contracts[name].apply(x) if name in contracts else x for name, x in feeds.items()}
        results = _run_in_pieces(source, frozen | fed, split, graph) if split else source.run(frozen | fed)
        if tensors:
            return results
        orders = (
            contracts[name].order if name in contracts.keys() - feeds.keys() else None for name in graph.output_names
        )
        return [np.transpose(y, order) if order else y for y, order in zip(results, orders)]

    return Runner(source.name, run)


def _run_in_pieces(source: Runner, feeds: dict[str, Array], axes: dict[str, int], graph: Graph) -> list[Array]:
    change = graph.context.repaired_batch
    first, first_axis = next(iter(axes.items()))
    if change is None or feeds[first].shape[first_axis] % change.old:
        raise Unsupported("the source takes only multiples of its own batch")
    count = feeds[first].shape[first_axis] // change.old
    pieces = {name: np.split(feeds[name], count, axis) for name, axis in axes.items()}
    runs = [source.run(feeds | {name: parts[index] for name, parts in pieces.items()}) for index in range(count)]
    return [
        column[0] if axis is None else np.concatenate(column, axis)
        for column, axis in zip(zip(*runs), change.output_axes, strict=True)
    ]
