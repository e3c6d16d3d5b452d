"""A sequence to which each step of a loop appends one tensor."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.plugin import Builder, Shape, Unsupported, Value
from mo.toolkit import move_axis, normal_axis

from .sequence_values import Growing, Listed, Sliced, Stacked, TensorSequence


class Growth:
    """Tensors of one shape are collected by the loop. Those that are to be joined may differ on the axis of the join,
    so the loop carries all their elements in one vector, and collects their shapes."""

    def __init__(self, g: Builder, first: Any, source: Value) -> None:
        """`source` is the finished sequence in the source graph, whose readers tell how it is used."""
        if not isinstance(first, Listed):
            raise Unsupported("it carries an optional, or a sequence whose first length is not known")
        joins = [node.op.attrs for node in source.consumers if node.kind == "ConcatFromSequence"]
        self._is_stacked = any(join.get("new_axis") for join in joins)
        self._axis: int | None = joins[0].get("axis") if joins and not self._is_stacked else None
        self._first = first.items(g)
        self._row: Shape = ()
        self.seed = g.const(np.zeros(0, first.parts[0]))
        if self._axis is not None and self._first:
            self.seed = _flat(g, first.joined(g, self._axis), self._axis)

    def step(self, g: Builder, elements: Value, grown: Any) -> tuple[Value, Value]:
        """What to carry on and what to collect, given the sequence at the end of the body."""
        if not isinstance(grown, Growing) or len(grown.parts) != 2 or grown.parts[0] is not self:
            raise Unsupported("each step must append exactly one tensor to a sequence that the loop carries")
        item: Value = grown.parts[1]
        self._row = item.shape
        if self._axis is None:
            return elements, item
        return g.Concat(elements, _flat(g, item, self._axis), axis=0), g.Shape(item)

    def result(self, g: Builder, elements: Value, rows: Value, operands: Sequence[Value]) -> TensorSequence:
        """The sequence after the loop, which has these operands."""
        if self._axis is not None:
            return self._sliced(g, elements, rows, normal_axis(self._axis, len(self._row)))
        settled = {dim for operand in operands for dim in operand.type.dims or ()}
        alike = all(isinstance(dim, int) or dim in settled for dim in self._row)
        if not self._is_stacked and not (alike and all(item.shape == self._row for item in self._first)):
            raise Unsupported("the tensors that it appends to a sequence may differ in shape")
        return Stacked(g.Concat(Listed.of(self._first).stacked(g, 0), rows, axis=0) if self._first else rows, 0)

    def _sliced(self, g: Builder, elements: Value, shapes: Value, axis: int) -> Sliced:
        shapes = g.Concat(*(g.Unsqueeze(g.Shape(item), [0]) for item in self._first), shapes, axis=0)
        others = (
            dim if isinstance(dim, int) else g.Gather(g.Gather(shapes, 0), index)
            for index, dim in enumerate(self._row)
            if index != axis
        )
        whole = g.Reshape(elements, g.vector(-1, *others))
        return Sliced(move_axis(g, whole, 0, axis), axis, g.Gather(shapes, axis, axis=1))


def _flat(g: Builder, x: Value, axis: int) -> Value:
    return g.Reshape(move_axis(g, x, axis, 0), [-1])
