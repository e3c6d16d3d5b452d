"""Where the CPU plugin goes wrong by joining an op to its neighbours, which a `Copy` between them prevents."""

from collections.abc import Sequence

from mo.plugin import Graph, NotKnown, Operation, Value

from ..neighbours import is_folded
from . import fusions, kernels, layouts, memory, moves
from .hazard import Hazard

_FAMILIES = (fusions, kernels, layouts, memory, moves)
_HAZARDS = [each for family in _FAMILIES for each in vars(family).values() if isinstance(each, Hazard)]


def hazards_by_reader(graph: Graph) -> dict[type, list[Hazard]]:
    """For each class of op in the graph. Most tests walk, so it pays to leave out those that cannot arise."""
    kinds = {type(node.op) for node in graph.operations.values()}
    possible = [each for each in _HAZARDS if any(issubclass(kind, each.needs) for kind in kinds)]
    return {kind: [each for each in possible if issubclass(kind, each.reader)] for kind in kinds}


def needs_copy(node: Operation, x: Value, hazards: Sequence[Hazard]) -> bool:
    try:
        return not is_folded(x) and any(each.arises(node, x) for each in hazards)
    except NotKnown:  # beside a tensor of unknown rank, nothing can be ruled out
        return True
