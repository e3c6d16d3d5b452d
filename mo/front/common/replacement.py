"""Front passes, which see the source graph in its framework's own ops."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from mo.graph.graph import Graph, Node
from mo.graph.subgraphs import Match
from mo.replacer import Replacer


class FrontReplacementPattern(Replacer):
    """A pass on the source graph, whose values have no types yet."""

    phase = "front"
    # Runs before cutting and freezing, as a pass must that decides what the model's inputs are.
    before_cut: ClassVar[bool] = False


class FrontReplacementSubgraph(FrontReplacementPattern):
    """Rewires each match of `pattern`. What it leaves unread is removed afterwards."""

    def replace_pattern(self, graph: Graph, match: Match) -> None:
        self.replace_sub_graph(graph, match)

    def replace_sub_graph(self, graph: Graph, match: Match) -> None:
        raise NotImplementedError("a pass with pattern() needs replace_sub_graph()")


class FrontReplacementOp(FrontReplacementSubgraph):
    """Replaces each node of the type `op`."""

    op: ClassVar[str | None] = None

    def pattern(self) -> Mapping[str, Any] | None:
        return {"nodes": [("op", {"op": self.op})]} if self.op else None

    def replace_sub_graph(self, graph: Graph, match: Match) -> None:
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
