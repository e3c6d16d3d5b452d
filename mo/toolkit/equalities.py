"""What the ops of a graph prove about its dynamic dims, by failing unless two are equal."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from mo.graph.dims import Dim, solved, substituted
from mo.graph.graph import Graph
from mo.utils.error import NotKnown

# Each round uses what the one before has found.
_MOST_ROUNDS = 5


def forced_equalities(graph: Graph) -> dict[Dim, Dim]:
    """What `substituted` takes. Bodies are left out, since a branch that is not taken forces nothing."""
    known: dict[Dim, Dim] = {}
    equations: Iterable[tuple[Dim, Dim]] = dict.fromkeys(_equations(graph))
    for _ in range(_MOST_ROUNDS):
        before = len(known)
        for a, b in equations:
            known |= solved(substituted(a, known), substituted(b, known))
        if len(known) == before:
            break
    return known


def _equations(graph: Graph) -> Iterator[tuple[Dim, Dim]]:
    for node in graph.ordered():
        with suppress(NotKnown):
            yield from ((a, b) for a, b in node.op.equal_dims(*node.input_types) if a != b)
