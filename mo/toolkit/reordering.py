"""Builds an op again for another order of axes, as its `Axes` say."""

from collections.abc import Mapping

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.opset import Shape
from mo.toolkit.permutations import Order, inverse, without
from mo.utils.error import NotKnown


class Reorderable:
    """A node that works with the axes of its `operands` in any order."""

    def __init__(self, node: Operation, axes: Axes) -> None:
        assert axes.reordering
        self.node, self._axes, self._how = node, axes, axes.reordering
        self.operands = [x for x in node.inputs[: self._how.operands] if x]
        self.rank = max(x.rank for x in self.operands)

    @classmethod
    def of(cls, node: Operation) -> "Reorderable | None":
        if not node.operands or any(value.type.dims is None for value in (*node.operands, *node.outputs)):
            return None
        try:
            axes = node.op.label_axes(*node.input_types)
        except NotKnown:
            return None
        return cls(node, axes) if axes and axes.reordering else None

    def result_order(self, order: Order) -> Order:
        """The order of the results' axes, when the operands have theirs in `order`."""
        if isinstance(self.node.op, Shape):
            return (0,)
        if self.node.output.rank == self.rank:
            return order
        labels, kept = self._axes.operands[0], self._axes.results[0]
        return without(order, [axis for axis, label in enumerate(labels) if label is None or label not in kept])

    def build(self, g: Builder, moved: Mapping[Value, Value], order: Order) -> tuple[Value, ...]:
        """The node again. `moved` holds each of its `operands`, transposed by `order`."""
        op, how, place = self.node.op, self._how, inverse(order)
        inputs = [x and moved[x] if port < how.operands else x for port, x in enumerate(self.node.inputs)]
        if isinstance(op, Shape):
            return (g.Gather(g.Shape(inputs[0]), list(place[op.start : op.end])),)
        if how.attribute and (named := getattr(op, how.attribute)) is not None:
            renamed = sorted(place[axis] for axis in named) if isinstance(named, tuple) else place[named]
            op = op.replace(**{how.attribute: renamed})
        if how.port is not None and how.axes is not None:
            axes = np.take(place, how.axes).astype(how.axes.dtype)
            inputs += [None] * (how.port + 1 - len(inputs))
            inputs[how.port] = g.const(axes if how.keeps_sequence else np.sort(axes))
        for port in how.per_axis:
            if port < len(inputs) and (vector := inputs[port]):
                starts = range(0, vector.type.static_dim(0), self.rank)
                inputs[port] = g.Gather(vector, [start + axis for start in starts for axis in order])
        return g.emit(op, *inputs)
