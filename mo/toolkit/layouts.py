"""Cancels transposes by changing the order of axes in the regions between them.

A region is a connected set of ops that work in any order. It is switched as a whole, and only if that leaves less to
transpose at its border, so second consumers and residual connections need no rules of their own.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from networkx.utils import UnionFind

from mo.graph.builder import Builder
from mo.graph.dims import Shape, aligned
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.opset import Elementwise, LogSoftmax, Softmax, Transpose
from mo.toolkit.editor import Editor
from mo.toolkit.permutations import Order, composed, inverse, is_ascending, moves_elements, permuted, transposed
from mo.toolkit.reordering import Reorderable
from mo.toolkit.views import first_operand, merge_transposes, order_of, with_rank

_MOST_ORDERS_TRIED = 3
# Where transposes cancel, regions grow together, and may gain from another switch.
_MOST_ROUNDS = 3


def cancel_transposes(graph: Graph, is_bound: Callable[[Operation], bool]) -> None:
    """`is_bound` tells the layers that keep their order of axes, and that a transpose beside them hinders."""
    editor = Editor(graph, [merge_transposes])
    for _ in range(_MOST_ROUNDS):
        revision = graph.revision
        for nodes in _connected(graph, is_bound):
            if not _Region(nodes, is_bound).improve(editor):
                for run in _runs_after_transposes(nodes):
                    _Region(run, is_bound).improve(editor)
        if graph.revision == revision:
            break


class _Cost(NamedTuple):
    """What a border costs, the weightiest part first."""

    moves: int = 0
    nodes: int = 0
    # Transposes that part a layer from ops that would fuse with it, and softmaxes off their fastest axis.
    hindrances: int = 0


class _Region:
    def __init__(self, nodes: list[Operation], is_bound: Callable[[Operation], bool]) -> None:
        """The nodes are in running order."""
        self.nodes, self.is_bound = nodes, is_bound
        self.members = {node: member for node in nodes if (member := Reorderable.of(node))}
        self.rank = self.members[nodes[0]].rank
        self.inner = {value for node in nodes for value in node.outputs if value.rank == self.rank}
        operands = (value for member in self.members.values() for value in member.operands)
        self.entries = [x for x in dict.fromkeys(operands) if x not in self.inner and not _is_free(x)]

    def improve(self, editor: Editor) -> bool:
        orders = Counter(self._cancelling_orders()).most_common(_MOST_ORDERS_TRIED)
        present = tuple(range(self.rank))
        best = min([present, *(order for order, _ in orders)], key=self._cost) if orders else present
        if best != present:
            self._switch(editor, best)
        return best != present

    def _cancelling_orders(self) -> Iterator[Order]:
        for x in self.entries:
            if isinstance(x.producer.op, Transpose) and x.rank == self.rank:
                yield inverse(order_of(x.producer))
        for value in (value for node in self.nodes for value in node.outputs if value in self.inner):
            yield from (order_of(reader) for reader, _ in value.uses if isinstance(reader.op, Transpose))

    def _cost(self, order: Order) -> _Cost:
        costs = [self._entry_cost(x, order) for x in self.entries]
        for node in self.nodes:
            if isinstance(node.op, Softmax | LogSoftmax) and order[-1] != node.op.axis % self.rank:
                costs.append(_Cost(hindrances=2))
            for value in node.outputs:
                costs += self._exit_costs(value, self.members[node].result_order(order))
        return _Cost(*map(sum, zip(*costs)))

    def _entry_cost(self, x: Value, order: Order) -> _Cost:
        if x.rank < self.rank:
            return _transpose_cost(aligned(x.shape, self.rank), order)
        if not isinstance(x.producer.op, Transpose):
            return _transpose_cost(x.shape, order, self.is_bound(x.producer))
        if is_ascending(order) and any(reader not in self.members for reader, _ in x.uses):
            return _Cost()  # it stays for its other readers in any case
        first, follows_layer = order_of(x.producer), self.is_bound(first_operand(x.producer).producer)
        return _transpose_cost(permuted(x.shape, inverse(first)), composed(first, order), follows_layer)

    def _exit_costs(self, value: Value, order: Order) -> Iterator[_Cost]:
        shape, back = permuted(value.shape, order), inverse(order)
        others = []
        for reader, _ in value.uses:
            if isinstance(reader.op, Transpose):
                feeds_layer = any(self.is_bound(node) for node, _ in reader.output.uses)
                yield _transpose_cost(shape, composed(back, order_of(reader)), feeds_layer)
            elif reader not in self.members or value not in self.inner:
                others.append(reader)
        if others:
            yield _transpose_cost(shape, back, any(self.is_bound(reader) for reader in others))

    def _switch(self, editor: Editor, order: Order) -> None:
        """Builds the region again between transposes, which then merge with those that were at its border."""
        moved: dict[Value, Value] = {}
        rebuilt = []
        for node in self.nodes:
            g = editor.builder(node)
            for x in self.members[node].operands:
                if x not in moved:
                    moved[x] = self._moved_entry(g, x, order)
            results = self.members[node].build(g, moved, order)
            for old, new in zip(node.outputs, results):
                if old in self.inner:
                    new.type = new.type if new.is_constant else old.type.with_shape(permuted(old.shape, order))
                    moved[old] = new
            rebuilt.append((node, g, results, self.members[node].result_order(order)))
        for node, g, results, new_order in reversed(rebuilt):
            pairs = zip(node.outputs, results)
            restored = [transposed(g, new, inverse(new_order)) if old.uses else None for old, new in pairs]
            editor.replace(node, restored, g.created)
            g.name_producer(results[0])
        editor.graph.context.journal.applied("switch_layout", tuple(node.lineage for node in self.nodes))
        editor.run()

    def _moved_entry(self, g: Builder, x: Value, order: Order) -> Value:
        if x.type.size == 1:
            return x
        return transposed(g, with_rank(g, x, self.rank), order)


def _is_free(x: Value) -> bool:
    """Whether transposing it adds no node."""
    return x.is_constant or x.type.size == 1


def _transpose_cost(shape: Shape, order: Order, hinders: bool = False) -> _Cost:
    return _Cost() if is_ascending(order) else _Cost(moves_elements(shape, order), 1, hinders)


def _connected(graph: Graph, is_bound: Callable[[Operation], bool]) -> list[list[Operation]]:
    """The regions, each in running order. Readers of one transpose are in one region."""
    if not any(isinstance(node.op, Transpose) for node in graph.operations.values()):
        return []
    ranks: dict[Operation, int] = {}
    sets: UnionFind[Operation] = UnionFind()
    for node in graph.ordered():
        member = None if not node.inputs or is_bound(node) else Reorderable.of(node)
        if member and member.rank > 1 and not all(x.is_constant for x in member.operands):
            rank = ranks[node] = member.rank
            for x in member.operands:
                if x.rank == rank and (ranks.get(x.producer) == rank or isinstance(x.producer.op, Transpose)):
                    sets.union(node, x.producer)
    regions: dict[Operation, list[Operation]] = {}
    for node in ranks:
        regions.setdefault(sets[node], []).append(node)
    return list(regions.values())


def _runs_after_transposes(region: list[Operation]) -> list[list[Operation]]:
    """The parts of a region that a transpose can sink through on its own, such as a bias and an activation."""
    runs: list[list[Operation]] = []
    ends: dict[Operation, list[Operation]] = {}
    for node in region:
        varying = [x for x in node.operands if not x.is_constant]
        if isinstance(node.op, Elementwise) and len(varying) == 1 and len(varying[0].uses) == 1:
            before = varying[0].producer
            if isinstance(before.op, Transpose):
                runs.append([node])
                ends[node] = runs[-1]
            elif before in ends:
                ends[node] = ends[before]
                ends[node].append(node)
    return runs
