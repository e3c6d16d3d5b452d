"""The rewrite driver's upkeep, for passes that decide on more than one root at a time."""

from collections.abc import Iterator

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.rewrite import Rewriter


class Editor(Rewriter):
    def sweep(self) -> Iterator[Operation]:
        """The nodes in running order, without those that are added or removed on the way."""
        return filter(self.graph.holds, self.graph.ordered())

    def builder(self, *covered: Operation) -> Builder:
        """A builder for what replaces these nodes. The last of them gives the name."""
        return Builder(self.graph, covered[-1].id, tuple(node.lineage for node in covered))

    def commit(self, rewrite: str, g: Builder, root: Operation, *values: Value) -> None:
        """Lets `values` stand for the outputs of `root`, and records that in the journal."""
        self.replace(root, values, g.created)
        g.name_producer(values[0])
        self.graph.context.journal.applied(rewrite, g.lineage)
