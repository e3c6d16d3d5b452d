"""Decides which inputs that the user made integers are cast back to floats first, as a camera's bytes must be."""

from collections.abc import Collection, Mapping

from mo.context import context_of
from mo.front.adapters import normalised_inputs
from mo.front.ranks import try_translating
from mo.graph.graph import Graph
from mo.graph.operation import Operation
from mo.graph.types import FLOAT32, UNKNOWN, DType, is_float


def settle_casts(graph: Graph) -> None:
    """Gives those inputs their own type back. A model that can take the integers as they are gets them so."""
    interface, floats = context_of(graph).interface, {}
    for x in graph.inputs:
        declared = interface.declared.get(x.producer.id, x.type).dtype
        if x.dtype.kind in "iu" and (declared == UNKNOWN or is_float(declared)):
            floats[x.name] = FLOAT32 if declared == UNKNOWN else declared
    if not floats:
        return
    names = normalised_inputs(graph) & floats.keys()
    if not _takes_its_inputs(_with_dtypes(graph.copy(), floats, names)):
        # Each of the others is tried alone, with the rest cast.
        names |= {x for x in floats if not _takes_its_inputs(_with_dtypes(graph.copy(), floats, floats.keys() - {x}))}
    interface.casts = {x.name: x.dtype for x in graph.inputs if x.name in names}
    _with_dtypes(graph, floats, names)


def _with_dtypes(graph: Graph, dtypes: Mapping[str, DType], names: Collection[str]) -> Graph:
    for x in graph.inputs:
        if x.name in names:
            graph.set_input_type(x, x.type.with_dtype(dtypes[x.name]))
    return graph


def _takes_its_inputs(graph: Graph) -> bool:
    def gets_integers(node: Operation) -> bool:
        return node.op.takes_only_floats and node.operands[0].dtype.kind in "iu"

    return (typed := try_translating(graph)) is not None and not any(map(gets_integers, typed.walk()))
