"""The old ways to write a front pass."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from mo.graph.graph import Graph
from mo.legacy.node import Node
from mo.legacy.subgraphs import NodeMatch
from mo.passes.steps import FrontReplacementPattern


class FrontReplacementSubgraph(FrontReplacementPattern):
    """Rewires each match of `pattern`. What it leaves unread is removed afterwards."""

    def replace_pattern(self, graph: Graph, match: NodeMatch) -> None:
        self.replace_sub_graph(graph, match)

    def replace_sub_graph(self, graph: Graph, match: NodeMatch) -> None:
        raise NotImplementedError("a pass with pattern() needs replace_sub_graph()")


class FrontReplacementOp(FrontReplacementSubgraph):
    """Replaces each node of the type `op`."""

    op: ClassVar[str | None] = None

    def pattern(self) -> Mapping[str, Any] | None:
        return {"nodes": [("op", {"op": self.op})]} if self.op else None

    def replace_sub_graph(self, graph: Graph, match: NodeMatch) -> None:
        node = Node(graph, match["op"].id)
        for index, item in enumerate(self.replace_op(graph, node) or ()):
            id, port = item if isinstance(item, tuple) else (item, 0)
            new = Node(graph, id)
            connection = node.out_port(index).get_connection()
            connection.destinations = [end for end in connection.destinations if end.node != new]
            connection.set_source(new.out_port(port))
        if graph.holds(node.operation) and not node.operation.is_read:
            graph.remove(node.operation)

    def replace_op(self, graph: Graph, node: Node) -> Sequence[str | tuple[str, int]]:
        """For each of the node's outputs, the id of the node that takes over its consumers, or an id and a port."""
        raise NotImplementedError("a FrontReplacementOp needs replace_op()")
