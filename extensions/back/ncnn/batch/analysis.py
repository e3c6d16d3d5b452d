"""Follows the batch through a graph, and refuses whatever lets one sample affect another."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from mo.graph.dims import Dim, Expr, product
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.structure import Result
from mo.opset.assembly import ConstantOfShape, Tile
from mo.opset.shape import Expand, Flatten, Reshape, Shape, Squeeze, Unsqueeze
from mo.utils.error import NotKnown, Unsupported

from ..formulas import unknowns
from .axes import free_axes, has_free_axes

RESHAPING = (Reshape, Flatten, Squeeze, Unsqueeze)
# By op, the operand that holds a size for each axis of the result.
SIZE_PORTS = {"Reshape": 1, "Expand": 1, "Tile": 1, "ConstantOfShape": 0, "Slice": 2, "Resize": 3}


class Place(NamedTuple):
    """Where the batch lies. An axis that a reshape merged it into runs through it `rounds` times."""

    axis: int
    rounds: Dim = 1


class BatchAnalysis:
    """The proof that a graph whose inputs hold `count` samples computes each apart from the others.

    A tensor either has a place, or is the same for every sample.
    """

    def __init__(self, graph: Graph, count: Dim) -> None:
        self.count = count
        self.places: dict[Value, Place] = dict.fromkeys(graph.inputs, Place(0))
        # By node and port, the axis on which an operand without a place holds equal copies, one for each sample.
        self.copies: dict[tuple[Operation, int], int] = {}
        # The small integer tensors that are computed from a dynamic `count`.
        self._counting: set[Value] = set()
        # The unknown sizes that do not depend on it.
        self._free_sizes: set[Hashable] = set()
        for node in graph.ordered():
            try:
                self._visit(node)
            except NotKnown as error:
                raise Unsupported(
                    f"Node '{node.origin}' ({node.kind}) cannot be converted to ncnn: {error}."
                ) from error
            except Unsupported as error:
                raise Unsupported(
                    f"Node '{node.origin}' ({node.kind}) cannot be converted to ncnn, which runs each sample alone: "
                    f"{error}. If a single sample is all that you need, add --batch 1."
                ) from error

    def _visit(self, node: Operation) -> None:
        if isinstance(node.op, Result):
            return
        size_port = SIZE_PORTS.get(node.op.kind)
        counting = [port for port, x in enumerate(node.inputs) if x in self._counting]
        if isinstance(node.op, Shape) or any(port != size_port for port in counting):
            self._compute_sizes(node)
            return
        if any(x in self.places for x in node.operands):
            self.places |= self._reshaped(node) if isinstance(node.op, RESHAPING) else self._carried(node)
        elif counting and isinstance(node.op, Expand | Tile | ConstantOfShape):
            axes = [axis for axis, dim in enumerate(node.output.shape) if self._holds_count(dim)]
            self.places |= dict(zip(node.outputs, map(Place, axes)))
        for port in counting:
            self._check_sizes(node, node.inputs[port])
        for value in node.outputs:
            self._check_shape(value)

    def _compute_sizes(self, node: Operation) -> None:
        for value in node.outputs:
            if (elements := value.type.known_elements) is None:
                raise Unsupported("it computes with the size of the batch")
            if any(map(self._may_hold_count, elements.flat)):
                self._counting.add(value)
        if not isinstance(node.op, Shape) and any(x in self.places for x in node.operands):
            raise Unsupported("it computes with the size of the batch")

    def _check_sizes(self, node: Operation, sizes: Value | None) -> None:
        """The size of the batch may serve only as the size of the axis that holds it."""
        assert sizes is not None
        place = self.places.get(node.output)
        found = [size for size in sizes.type.elements if self._may_hold_count(size)]
        if place is None or found != [node.output.shape[place.axis]]:
            raise Unsupported("its result depends on the size of the batch")

    def _check_shape(self, value: Value) -> None:
        dims = list(value.shape)
        if place := self.places.get(value):
            dims[place.axis] = _exact_quotient(dims[place.axis], self.count) or self.count
        if any(map(self._holds_count, dims)):
            raise Unsupported("its result depends on the size of the batch")
        self._free_sizes.update(*map(unknowns, dims))

    def _holds_count(self, dim: Dim) -> bool:
        return bool(unknowns(dim) & unknowns(self.count))

    def _may_hold_count(self, dim: Dim) -> bool:
        return isinstance(self.count, Expr) and not unknowns(dim) <= self._free_sizes

    def _reshaped(self, node: Operation) -> dict[Value, Place]:
        x, *others = node.operands
        if any(other in self.places for other in others):
            raise Unsupported("its shape depends on the samples")
        place, shape = self.places[x], node.output.shape
        before = product(x.shape[: place.axis]) * place.rounds
        for axis, dim in enumerate(shape):
            rounds = _exact_quotient(before, product(shape[:axis]))
            if rounds is not None and _exact_quotient(dim, rounds * self.count) is not None:
                return {node.output: Place(axis, rounds)}
        raise Unsupported(f"no axis of its result, {node.output.type}, is sure to hold the batch whole")

    def _carried(self, node: Operation) -> dict[Value, Place]:
        if not has_free_axes(type(node.op)):
            raise Unsupported("it is not known to keep the samples apart")
        operands, results = free_axes(node.op, node)
        found: set[tuple[Hashable, Dim, Dim]] = set()
        for port, x in enumerate(node.inputs):
            if x is not None and (place := self.places.get(x)):
                label = operands[port][place.axis] if port < len(operands) and operands[port] else None
                found.add((label, x.shape[place.axis], place.rounds))
        if len(found) > 1:
            raise Unsupported("it combines each sample with the others")
        [(label, size, rounds)] = found
        places = {y: Place(labels.index(label), rounds) for y, labels in zip(node.outputs, results) if label in labels}
        if label is None or any(y not in places or y.shape[places[y].axis] != size for y in node.outputs):
            raise Unsupported("it works across the batch axis")
        for port, (x, labels) in enumerate(zip(node.inputs, operands)):
            if x is not None and x not in self.places and label in labels and x.shape[labels.index(label)] != 1:
                self.copies[node, port] = axis = labels.index(label)
                if x.shape[axis] != size or not _repeats_along(x, axis):
                    raise Unsupported(f"its operand '{x.name}' differs from one sample to the next")
        return places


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
