"""Runs a typed graph with NumPy."""

from collections.abc import Callable, Sequence

import numpy as np

from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.inference import evaluate
from mo.graph.operation import Value
from mo.graph.structure import Parameter, Result
from mo.utils.error import Error, Unsupported, describe


def interpret(
    graph: Graph, inputs: Sequence[Array], observe: Callable[[Value, Array], Array | None] | None = None
) -> list[Array]:
    """The outputs for these inputs, both in the graph's order. `observe` sees each tensor, and may give another."""
    arrays = dict(zip(graph.inputs, map(np.asarray, inputs), strict=True))
    readers_left = {value: len(value.uses) for node in graph.operations.values() for value in node.outputs}
    for node in graph.ordered():
        if isinstance(node.op, Parameter | Result):
            continue
        if not hasattr(node.op, "evaluate"):
            raise Unsupported(f"Node '{node.origin}' ({node.kind}) cannot be evaluated.")
        try:
            operands = [None if value is None else arrays[value] for value in node.inputs]
            results = evaluate(node.op, operands, [value.type for value in node.outputs])
        except Unsupported:
            raise
        except Exception as error:
            raise Error(f"Node '{node.origin}' ({node.kind}) failed on these inputs: {describe(error)}") from error
        for value, array in zip(node.outputs, results):
            replacement = observe(value, array) if observe else None
            arrays[value] = array if replacement is None else replacement
        for value in node.operands:
            readers_left[value] -= 1
            if not readers_left[value]:
                del arrays[value]
    return [arrays[value] for value in graph.outputs]
