"""Finds the matches of an old-style pattern: `dict(nodes=[(alias, attributes)], edges=[(from, to, ports)])`."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import permutations
from typing import Any

import networkx as nx

from mo.graph.graph import Graph
from mo.legacy.node import Node, Tensor
from mo.utils.error import Error

NodeMatch = dict[str, Node | Tensor]


def matches(graph: Graph, pattern: Mapping[str, Any]) -> Iterator[NodeMatch]:
    """All are found before the first is given, and one that has lost a node by its turn is left out."""
    for match in list(_Matcher(graph, pattern).extend({})):
        operations = (v.operation if isinstance(v, Node) else v.tensor.producer for v in match.values())
        if all(map(graph.holds, operations)):
            yield match


class _Matcher:
    """Grows a match from one node to its neighbours. NetworkX's matcher would try the whole graph for each."""

    def __init__(self, graph: Graph, pattern: Mapping[str, Any]) -> None:
        self.graph = graph
        self.wanted: dict[str, Mapping[str, Any]] = {alias: dict(*rest) for alias, *rest in pattern["nodes"]}
        self.edges: nx.MultiDiGraph[str] = nx.MultiDiGraph()
        self.edges.add_nodes_from(self.wanted)
        self.edges.add_edges_from(pattern.get("edges") or ())
        if strays := [alias for alias in self.edges if alias not in self.wanted]:
            raise Error(f"The pattern's edges name '{strays[0]}', which its nodes do not.")
        self.tensors = self._tensor_aliases()
        roots = sorted(self.wanted, key=lambda alias: not {"op", "type"} & set(self.wanted[alias]))
        undirected = self.edges.to_undirected(as_view=True)
        self.order = list(dict.fromkeys(alias for root in roots for alias in nx.dfs_preorder_nodes(undirected, root)))

    def _tensor_aliases(self) -> set[str]:
        """After the front phase, entries may alternate between ops and tensors. The latter need not say so."""
        ops = {
            alias for alias, attrs in self.wanted.items() if attrs.get("kind") == "op" or {"op", "type"} & set(attrs)
        }
        alternates = all((start in ops) != (end in ops) for start, end in self.edges.edges())
        if self.graph.stage != "front" and ops and alternates:
            return set(self.wanted) - ops
        return {alias for alias, attrs in self.wanted.items() if attrs.get("kind") == "data"}

    def extend(self, match: NodeMatch) -> Iterator[NodeMatch]:
        if len(match) == len(self.order):
            if all(self._joined_as_listed(a, b, match) for a, b in permutations(match, 2)):
                yield match
            return
        alias = self.order[len(match)]
        for candidate in dict.fromkeys(self._candidates(alias, match)):
            if candidate not in match.values() and candidate.fits(self.wanted[alias]):
                yield from self.extend(match | {alias: candidate})

    def _candidates(self, alias: str, match: NodeMatch) -> Iterable[Node | Tensor]:
        if after := [match[other] for other in self.edges.successors(alias) if other in match]:
            values = after[0].operation.operands if isinstance(after[0], Node) else [after[0].tensor]
            operations = [value.producer for value in values]
        elif before := [match[other] for other in self.edges.predecessors(alias) if other in match]:
            values = before[0].operation.outputs if isinstance(before[0], Node) else [before[0].tensor]
            operations = [node for value in values for node in value.consumers]
        else:
            operations = list(self.graph.operations.values())
            values = [value for node in operations for value in node.outputs]
        if alias in self.tensors:
            return (Tensor(self.graph, value) for value in values)
        return (Node(self.graph, node.id) for node in operations)

    def _joined_as_listed(self, start: str, end: str, match: NodeMatch) -> bool:
        listed = list((self.edges.get_edge_data(start, end) or {}).values())
        found = _edges(match[start], match[end], match.values())
        return len(found) == len(listed) and all(
            any(all(edge.get(key, port) == port for key, port in ports.items()) for edge in found) for ports in listed
        )


def _edges(start: Node | Tensor, end: Node | Tensor, matched: Iterable[Node | Tensor]) -> list[dict[str, int]]:
    """Two ops are not joined directly by a tensor that is itself part of the match."""
    if isinstance(end, Tensor):
        produces = isinstance(start, Node) and start.operation is end.tensor.producer
        return [{"out": end.tensor.index}] if produces else []
    if isinstance(start, Tensor):
        values = {start.tensor}
    else:
        values = set(start.operation.outputs) - {view.tensor for view in matched if isinstance(view, Tensor)}
    return [{"in": port, "out": x.index} for port, x in enumerate(end.operation.inputs) if x and x in values]
