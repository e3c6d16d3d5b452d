"""Follows the batch through a graph, and refuses whatever lets one sample affect another."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.dims import Dim, Expr, mentions, product, unknowns
from mo.graph.graph import Graph
from mo.graph.inference import as_tuple
from mo.graph.operation import Operation, Value
from mo.graph.structure import Parameter, Result
from mo.opset import ConstantOfShape, Expand, If, Loop, Reshaping, Shape, Tile, build_body
from mo.utils.error import Unsupported

_DEPENDS_ON_COUNT = "its result depends on the size of the batch"
_UNKNOWN = "it is not known to keep the samples apart"


class BatchPosition(NamedTuple):
    """Where the batch lies. An axis that a reshape merged it into runs through it `rounds` times."""

    axis: int
    rounds: Dim = 1


class MixesSamples(Unsupported):
    """The reason why a node is not proven to keep the samples apart."""

    def __init__(self, node: Operation, reason: str) -> None:
        super().__init__(reason)
        self.node = node


class BatchAnalysis:
    """The proof that a graph whose `inputs` hold `count` samples computes each apart from the others.

    A tensor has a position, or is the same for every sample and every size of the batch, unless it is in `counting`
    or in `lists`. Raises `MixesSamples`.
    """

    def __init__(self, graph: Graph, count: Dim, inputs: Mapping[Value, BatchPosition]) -> None:
        self.count, self.positions, self._context = count, dict(inputs), graph.context
        # By node and port, the axis on which an operand without a position holds equal copies, one for each sample.
        self.copies: dict[tuple[Operation, int], int] = {}
        # The small integer tensors that are computed from a dynamic `count`.
        self.counting: set[Value] = set()
        # The results that list the rows of all samples. No op may read one.
        self.lists: set[Value] = set()
        # The unknown sizes that do not depend on `count`.
        self._free_sizes: set[Hashable] = set()
        self._visit_all(graph)

    def _visit_all(self, graph: Graph) -> None:
        for node in graph.ordered():
            try:
                self._visit(node)
            except MixesSamples:
                raise
            except Unsupported as error:
                raise MixesSamples(node, str(error)) from error

    def _visit(self, node: Operation) -> None:
        if isinstance(node.op, Result) or (isinstance(node.op, Parameter) and node.output in self.counting):
            return
        if not self.lists.isdisjoint(node.operands):
            raise Unsupported("it reads the rows of all samples together")
        counting = [port for port, x in enumerate(node.inputs) if x in self.counting]
        carries = any(x in self.positions for x in node.operands)
        if isinstance(node.op, Shape) and (carries or counting):
            self._compute_sizes(node)
            return
        if (carries or counting) and isinstance(node.op, If | Loop):
            self._through_bodies(node)
        elif carries or counting:
            axes = node.op.label_axes(*node.input_types)
            if any(port != (axes and axes.sizes) for port in counting):
                self._compute_sizes(node)
                return
            self._carry(node, axes, carries)
            for port in counting:
                self._check_sizes(node, node.inputs[port])
        for value in node.outputs:
            if value.uses and value not in self.lists:
                self._check_shape(value)
            if not carries and not counting and value.type.symbols is not None:
                self._free_sizes.update(*map(unknowns, value.type.elements))

    def _carry(self, node: Operation, axes: Axes | None, carries: bool) -> None:
        if not carries:
            if isinstance(node.op, Expand | Tile | ConstantOfShape):
                made = [axis for axis, dim in enumerate(node.output.shape) if self._holds_count(dim)]
                self.positions |= dict(zip(node.outputs, map(BatchPosition, made)))
        elif isinstance(node.op, Reshaping):
            self.positions[node.output] = self._reshaped(node)
        elif axes:
            self._by_labels(node, axes)
        elif hasattr(node.op, "expand"):
            self._by_expansion(node)
        else:
            raise Unsupported(_UNKNOWN)

    def _compute_sizes(self, node: Operation) -> None:
        for value in node.outputs:
            if (elements := value.type.known_elements) is None:
                raise Unsupported("it computes with the size of the batch")
            if any(map(self._may_hold_count, elements.flat)):
                self.counting.add(value)
        if not isinstance(node.op, Shape) and any(x in self.positions for x in node.operands):
            raise Unsupported("it computes with the size of the batch")

    def _check_sizes(self, node: Operation, sizes: Value | None) -> None:
        """The size of the batch may serve only as the size of the axis that holds it."""
        position = self.positions.get(node.output)
        found = [size for size in sizes.type.elements if self._may_hold_count(size)] if sizes else []
        if position is None or found != [node.output.shape[position.axis]]:
            raise Unsupported(_DEPENDS_ON_COUNT)

    def _check_shape(self, value: Value) -> None:
        dims = list(value.type.dims or ())
        if position := self.positions.get(value):
            dims[position.axis] = _exact_quotient(value.shape[position.axis], self.count) or self.count
        if any(map(self._holds_count, dims)):
            raise Unsupported(_DEPENDS_ON_COUNT)
        self._free_sizes.update(*map(unknowns, dims))

    def _holds_count(self, dim: Dim) -> bool:
        return mentions(dim, self.count)

    def _may_hold_count(self, dim: Dim) -> bool:
        return isinstance(self.count, Expr) and not unknowns(dim) <= self._free_sizes

    def _reshaped(self, node: Operation) -> BatchPosition:
        x, *others = node.operands
        if any(other in self.positions for other in others):
            raise Unsupported("its shape depends on the samples")
        position, shape = self.positions[x], node.output.shape
        before = product(x.shape[: position.axis]) * position.rounds
        for axis, dim in enumerate(shape):
            rounds = _exact_quotient(before, product(shape[:axis]))
            if rounds is not None and _exact_quotient(dim, rounds * self.count) is not None:
                return BatchPosition(axis, rounds)
        raise Unsupported(f"no axis of its result, {node.output.type}, is sure to hold the batch whole")

    def _by_labels(self, node: Operation, axes: Axes) -> None:
        found: set[tuple[Hashable, Dim, Dim]] = set()
        for port, x in enumerate(node.inputs):
            if x is not None and (position := self.positions.get(x)):
                labels = axes.operands[port] if port < len(axes.operands) else ()
                found.add((labels[position.axis] if labels else None, x.shape[position.axis], position.rounds))
        if len(found) > 1:
            raise Unsupported("it combines each sample with the others")
        [(label, size, rounds)] = found
        if label is not None and label == axes.listed and size == self.count:
            self.lists.update(node.outputs)
        for y, labels in zip(node.outputs, chain(axes.results, repeat(()))):
            if label is not None and label in labels and y.shape[labels.index(label)] == size:
                self.positions[y] = BatchPosition(labels.index(label), rounds)
            elif y.uses and y not in self.lists:
                raise Unsupported("it works across the samples")
        for port, (x, labels) in enumerate(zip(node.inputs, axes.operands)):
            if x is not None and x not in self.positions and label in labels:
                if x.shape[axis := labels.index(label)] == 1 and axes.broadcasts:
                    continue
                if x.shape[axis] != size or not _repeats_along(x, axis):
                    raise Unsupported(f"its operand '{x.name}' differs from one sample to the next, or lacks a batch")
                self.copies[node, port] = axis

    def _by_expansion(self, node: Operation) -> None:
        def expand(g: Builder, *operands: Value) -> Sequence[Value]:
            present = iter(operands)
            if (results := node.op.expand(g, *(x and next(present) for x in node.inputs))) is None:
                raise Unsupported(_UNKNOWN)
            return [new for old, new in zip(node.outputs, as_tuple(results)) if old.uses]

        scratch = Builder(Graph(self._context), node.id, node.lineage)
        body = build_body(scratch, [x.type for x in node.operands], expand)
        try:
            results = self._through(body, node.operands)
        except MixesSamples as fault:
            raise Unsupported(str(fault)) from fault
        self._take(dict(zip((y for y in node.outputs if y.uses), results)))

    def _through_bodies(self, node: Operation[If | Loop]) -> None:
        """Every sample must take the same branch, and the same number of steps."""
        op, controls = node.op, node.inputs[: 2 if isinstance(node.op, Loop) else 1]
        if any(x in self.positions or x in self.counting for x in controls):
            raise Unsupported("its course depends on the samples")
        if isinstance(op, If):
            results, others = (self._through(body, node.inputs[1:]) for body in op.bodies)
        else:
            again, *results = self._through(op.body, node.inputs)
            if again is not None:
                raise Unsupported("its course depends on the samples")
            collected = [at and at._replace(axis=at.axis + 1) for at in results[op.carried :]]
            others = [*(self.positions.get(x) if x else None for x in node.inputs[2 : 2 + op.carried]), *collected]
            results[op.carried :] = collected
        if results != others:
            raise Unsupported(_UNKNOWN)
        self._take(dict(zip(node.outputs, results)))

    def _through(self, body: Graph, arguments: Sequence[Value | None]) -> list[BatchPosition | None]:
        for inner, outer in zip(body.inputs, arguments):
            if outer is not None and outer in self.positions:
                self.positions[inner] = self.positions[outer]
            elif outer in self.counting:
                self.counting.add(inner)
        self._visit_all(body)
        if any(y in self.counting or y in self.lists for y in body.outputs):
            raise Unsupported(_DEPENDS_ON_COUNT)
        return [self.positions.get(y) for y in body.outputs]

    def _take(self, positions: Mapping[Value, BatchPosition | None]) -> None:
        self.positions |= {y: position for y, position in positions.items() if position}


def _exact_quotient(a: Dim, b: Dim) -> Dim | None:
    return None if b == 0 or a // b * b != a else a // b


def _repeats_along(x: Value, axis: int) -> bool:
    if x.is_constant:
        array = x.array
        return bool(np.all(array == array.take([0], axis)))
    if isinstance(x.producer.op, Expand | Tile):
        source = x.producer.operands[0]
        return x.rank - axis > source.rank or source.shape[axis - x.rank] == 1
    return isinstance(x.producer.op, ConstantOfShape)
