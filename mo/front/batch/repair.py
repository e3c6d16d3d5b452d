"""A builder that makes constants follow the batch as it adds each op."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.front.batch.tracking import RECURRENT, Carrier, Tracker
from mo.graph.builder import Builder
from mo.graph.dims import mentions, product
from mo.graph.inference import as_tuple
from mo.graph.op import Op
from mo.graph.operation import Value
from mo.graph.types import normal_axis
from mo.opset.bases import Elementwise
from mo.opset.shape import Reshape
from mo.opset.slicing import BEYOND_ANY_AXIS
from mo.utils.error import NotKnown

# These read only the sizes or the element type of an operand that has the batch.
_READING_NO_SAMPLES = ("Shape", "PriorBox", "CastLike")


class RepairingBuilder(Builder):
    def __init__(self, tracker: Tracker, *arguments: Any, **keywords: Any) -> None:
        super().__init__(*arguments, **keywords)
        self.tracker = tracker
        self.plain = Builder(self.graph, f"{self.name}/batch", self.lineage)

    def _add(self, op: Op, inputs: list[Value | None]) -> Value | tuple[Value, ...]:
        carried = [(port, x, c) for port, x in enumerate(inputs) if x and (c := self.tracker.carrier(x))]
        if not carried or op.kind in _READING_NO_SAMPLES:
            return super()._add(op, inputs)
        port, x, carrier = carried[0]
        try:
            repaired = [*inputs] if port and op.kind != "Concat" else self._repaired(op, inputs, x, carrier)
        except NotKnown:
            repaired = [*inputs]
        repaired = [self._single(y, x, carrier) for y in repaired] if isinstance(op, Elementwise) else repaired
        self.tracker.repairs += sum(new is not old for new, old in zip(repaired, inputs))
        result = super()._add(op, repaired)
        for y in as_tuple(result):
            if fault := self.tracker.follow(op, carried, y):
                constants = [f"'{value.name}'" for value in inputs if value and value.is_constant and value.names]
                cause = f", with the constant {' and '.join(constants)}," if constants else ""
                self.tracker.faults.append((self.graph, y, f"node '{self.name}' ({op.kind}){cause} {fault}"))
        return result

    def _repaired(self, op: Op, inputs: Sequence[Value | None], x: Value, carrier: Carrier) -> list[Value | None]:
        inputs, axis = list(inputs), carrier.axis
        if isinstance(op, Reshape) and (target := inputs[1]):
            inputs[1] = self._reshape_target(op, x, carrier, target)
        elif op.kind == "Concat" and normal_axis(op.attributes["axis"], x.rank) != axis:
            inputs = [self._repeated(part, axis, x, carrier) for part in inputs]
        elif op.kind in RECURRENT:  # lengths and first states have a batch axis too
            inputs[4:5] = [self._repeated(lengths, 0, x, carrier) for lengths in inputs[4:5]]
            inputs[5:7] = [self._repeated(state, axis, x, carrier) for state in inputs[5:7]]
        elif op.kind == "Resize" and len(inputs) > 3 and not op.attributes.get("axes"):
            inputs[3] = self._sizes(inputs[3], axis, x, carrier)
        elif op.kind == "Expand" and (shape := inputs[1]) and self.tracker.old > 1:
            inputs[1] = self._sizes(shape, axis - x.rank + len(shape.type.elements), x, carrier)
        elif op.kind == "Slice":
            inputs[2] = self._slice_ends(x, carrier, *inputs[1:])
        return inputs

    def _reshape_target(self, op: Reshape, x: Value, carrier: Carrier, target: Value) -> Value:
        old, sizes = self.tracker.old, target.type.elements
        if any(mentions(size, self.tracker.batch) for size in sizes):
            return target
        if not op.allowzero and sizes[carrier.axis : carrier.axis + 1] == (0,):
            return target
        before = self.tracker.as_before(x, carrier)
        dims, outer = op.infer(before, target.type).shape, product(before.shape[: carrier.axis]) * carrier.major
        fitting = [
            axis
            for axis in range(len(dims))
            if outer % product(dims[:axis]) == 0 and product(dims[: axis + 1]) % (outer * old) == 0
        ]
        if not fitting:
            return target
        axis = fitting[0] if outer == 1 else min(fitting, key=lambda axis: (dims[axis] != old, sizes[axis] != -1))
        per_sample = dims[axis] // old
        if sizes[axis] == -1 or not isinstance(per_sample, int):
            return target
        return self._with_element(target, axis, self.plain.Mul(self._samples(x, carrier), per_sample))

    def _sizes(self, sizes: Value | None, index: int, x: Value, carrier: Carrier) -> Value | None:
        was = self.tracker.as_before(x, carrier).shape[carrier.axis]
        if sizes is None or index < 0 or sizes.type.elements[index : index + 1] != (was,):
            return sizes
        return self._with_element(sizes, index, self.plain.dim(x, carrier.axis))

    def _slice_ends(self, x: Value, carrier: Carrier, *bounds: Value | None) -> Value | None:
        starts, ends, axes, steps = (*bounds, None, None)[:4]
        if starts is None or ends is None:
            return ends
        was = self.tracker.as_before(x, carrier).static_dim(carrier.axis)
        for index, axis in enumerate(axes.ints if axes else range(len(starts.type.elements))):
            start, end = starts.type.elements[index], ends.type.elements[index]
            whole = start == 0 and isinstance(end, int) and was <= end < BEYOND_ANY_AXIS
            if whole and normal_axis(axis, x.rank) == carrier.axis and (not steps or steps.ints[index] == 1):
                return self.plain.cast(self._with_element(ends, index, BEYOND_ANY_AXIS), ends.dtype)
        return ends

    def _repeated(self, part: Value | None, axis: int, x: Value, carrier: Carrier) -> Value | None:
        """An operand that is the same for every sample, repeated for the new batch."""
        if part is None or self.tracker.axes(part) or part.shape[axis] != self.tracker.old:
            return part
        if (single := self._first_of_equals(part, axis)) is None:
            return part
        sizes = [self.plain.dim(x, carrier.axis) if index == axis else 1 for index in range(part.rank)]
        return self.plain.Expand(single, self.plain.vector(*sizes))

    def _single(self, operand: Value | None, x: Value, carrier: Carrier) -> Value | None:
        """An elementwise operand that is the same for every sample, reduced so that it broadcasts."""
        if operand is None or not operand.is_constant or (axis := carrier.axis - x.rank + operand.rank) < 0:
            return operand
        return (operand.shape[axis] == self.tracker.old and self._first_of_equals(operand, axis)) or operand

    def _first_of_equals(self, value: Value, axis: int) -> Value | None:
        if self.tracker.old == 1:
            return value
        first = np.take(value.array, [0], axis)
        return self.plain.const(first) if np.all(value.array == first) else None

    def _samples(self, x: Value, carrier: Carrier) -> Value:
        per_sample = x.shape[carrier.axis] // self.tracker.batch
        if not isinstance(per_sample, int):
            raise NotKnown("the batch is merged with a dynamic axis")
        return self.plain.Div(self.plain.dim(x, carrier.axis), per_sample)

    def _with_element(self, vector: Value, index: int, element: Value | int) -> Value:
        count, g = len(vector.type.elements), self.plain
        return g.vector(*(element if i == index else g.Gather(vector, [i]) for i in range(count)))
