"""Learns from an input's consumers what its declaration leaves open."""

from mo.front.translation import translate
from mo.graph.dims import Dim, unknown
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.utils.error import Error

_RANKS_TRIED = range(7)


def try_translating(graph: Graph) -> Graph | None:
    """The typed graph, or None if a node contradicts the inputs' types."""
    try:
        return translate(graph)
    except Error:
        return None


def find_rank(graph: Graph, value: Value) -> None:
    """Gives an input the one rank that its consumers accept, if there is just one, and the sizes that they demand."""
    unranked = value.type
    fitting: list[TensorType] = []
    for rank in _RANKS_TRIED:
        graph.set_input_type(value, unranked.with_shape([unknown(low=1) for _ in range(rank)]))
        if len(fitting) < 2 and (typed := try_translating(graph)) is not None:
            demanded = demanded_sizes(typed)
            fitting.append(unranked.with_shape(demanded.get(dim, dim) for dim in value.shape))
    graph.set_input_type(value, fitting[0] if len(fitting) == 1 else unranked)


def demanded_sizes(graph: Graph) -> dict[Dim, int]:
    """The dynamic dims of a typed graph that can have only one size, since weights are multiplied along them."""
    ranked = (node for node in graph.operations.values() if all(x.type.dims for x in node.operands[:2]))
    pairs = (pair for node in ranked for pair in node.op.contracted_dims(*node.input_types))
    return {dim: size for dim, size in pairs if isinstance(size, int) and not isinstance(dim, int)}
