"""A builder that makes constants follow the batch as it adds each op. Each repair changes nothing at the old batch."""

from __future__ import annotations

from contextlib import suppress

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.dims import Dim, Shape, mentions, product, unknown, with_size
from mo.graph.graph import Graph
from mo.graph.inference import as_tuple
from mo.graph.op import Op, padded
from mo.graph.operation import Value, type_of
from mo.graph.types import TensorType, normal_axis
from mo.opset import BEYOND_ANY_AXIS, Gather, GatherND, Reshape, Reshaping, Slice
from mo.toolkit.batch import BatchPosition
from mo.toolkit.counting import counted_part
from mo.utils.error import Error, NotKnown


class Repairs:
    """Where the batch seems to lie, by the dims that hold its symbol. That guides the repairs, and proves nothing."""

    def __init__(self, old: int, *, joins_heads: bool = False) -> None:
        """With `joins_heads`, a batch before features that are split into heads goes with those, not with the steps."""
        self.old, self.batch, self.count, self.joins_heads = old, unknown("batch", low=1), 0, joins_heads
        self.rounds: dict[Value, Dim] = {}

    def axes(self, value: Value) -> list[int]:
        return [axis for axis, dim in enumerate(value.type.dims or ()) if mentions(dim, self.batch)]

    def position(self, value: Value) -> BatchPosition | None:
        if len(axes := self.axes(value)) != 1:
            return None
        dim = value.shape[axes[0]]
        is_multiple = dim // self.batch * self.batch == dim and not mentions(dim // self.batch, self.batch)
        return BatchPosition(axes[0], self.rounds.get(value, 1)) if is_multiple else None

    def follow(self, op: Op, x: Value, at: BatchPosition, y: Value) -> None:
        if isinstance(op, Reshaping) and (result := self.position(y)):
            self.rounds[y] = product(x.shape[: at.axis]) * at.rounds // product(y.shape[: result.axis]) or 1
        else:
            self.rounds[y] = at.rounds

    def as_before(self, value: Value, at: BatchPosition) -> TensorType:
        """The type that a tensor had with the old batch."""
        return value.type.with_shape(with_size(value.shape, at.axis, value.shape[at.axis] // self.batch * self.old))


class RepairingBuilder(Builder):
    def __init__(self, repairs: Repairs, graph: Graph) -> None:
        super().__init__(graph)
        self.repairs = repairs

    @property
    def plain(self) -> Builder:
        return Builder(self.graph, f"{self.name}/batch", self.lineage)

    def _add(self, op: Op, inputs: list[Value | None]) -> Value | tuple[Value, ...]:
        carried = ((port, x, at) for port, x in enumerate(inputs) if x and (at := self.repairs.position(x)))
        if (first := next(carried, None)) is None:
            return super()._add(op, inputs)
        port, x, at = first
        repaired = inputs
        with suppress(Error):  # inference or the proof will say what is wrong
            if port == 0 and (shape := self._as_reshape(op, x, at, inputs[-1])):
                self.repairs.count += 1
                return self._add(Reshape(), [x, self.plain.const(shape)])
            repaired = self._repaired(op, list(inputs), port, x, at)
        self.repairs.count += sum(new is not old for new, old in zip(repaired, inputs))
        result = super()._add(op, repaired)
        for y in as_tuple(result):
            self.repairs.follow(op, x, at, y)
        return result

    def _as_reshape(self, op: Op, x: Value, at: BatchPosition, indices: Value | None) -> Shape | None:
        """The shape of a gather that counts through the samples, and took everything at the old batch."""
        if not isinstance(op, Gather | GatherND) or indices is None or indices.shape[:1] != (self.repairs.old,):
            return None
        before = self.repairs.as_before(x, at)
        is_whole = at.axis == op.attributes.get("axis", 0) == 0 and counted_part(self.plain, op, before, indices)
        return op.infer(before, indices.type).static_shape if is_whole == before.shape else None

    def _repaired(
        self, op: Op, inputs: list[Value | None], port: int, x: Value, at: BatchPosition
    ) -> list[Value | None]:
        if port == 0 and isinstance(op, Reshape) and (target := inputs[1]):
            inputs[1] = self._reshape_target(op, x, at, target)
        elif port == 0 and isinstance(op, Slice):
            inputs[2] = self._slice_ends(x, at, *inputs[1:])
        elif (axes := op.label_axes(*map(type_of, inputs))) and port < len(axes.operands):
            if port == 0 and axes.sizes is not None and (sizes := inputs[axes.sizes]):
                inputs[axes.sizes] = self._sizes(sizes, axes, x, at)
            label = axes.operands[port][at.axis]
            for index, (operand, labels) in enumerate(zip(inputs, axes.operands)):
                if operand and label is not None and label in labels and not self.repairs.axes(operand):
                    inputs[index] = self._for_every_sample(operand, labels.index(label), axes.broadcasts, x, at)
        return inputs

    def _sizes(self, sizes: Value, axes: Axes, x: Value, at: BatchPosition) -> Value:
        rank, was = len(axes.results[0]), self.repairs.as_before(x, at).shape[at.axis]
        index = axes.size_index(sizes.type, at.axis + rank - x.rank, rank)
        if index is None or sizes.type.elements[index] != was or (was == 1 and axes.broadcasts):
            return sizes
        return self._with_element(sizes, index, self.plain.dim(x, at.axis))

    def _for_every_sample(self, operand: Value, axis: int, broadcasts: bool, x: Value, at: BatchPosition) -> Value:
        """An operand that is the same for every sample, in a form that suits any batch."""
        if operand.shape[axis] != self.repairs.old or (single := self._first_of_equals(operand, axis)) is None:
            return operand
        if broadcasts:
            return single
        sizes = [self.plain.dim(x, at.axis) if index == axis else 1 for index in range(operand.rank)]
        return self.plain.Expand(single, self.plain.vector(*sizes))

    def _reshape_target(self, op: Reshape, x: Value, at: BatchPosition, target: Value) -> Value:
        old, sizes = self.repairs.old, target.type.elements
        if any(mentions(size, self.repairs.batch) for size in sizes):
            return target
        if not op.allowzero and sizes[at.axis : at.axis + 1] == (0,):
            return target
        before = self.repairs.as_before(x, at)
        dims, outer = op.infer(before, target.type).shape, product(before.shape[: at.axis]) * at.rounds
        fitting = [
            axis
            for axis in range(len(dims))
            if outer % product(dims[:axis]) == 0 and product(dims[: axis + 1]) % (outer * old) == 0
        ]
        if not fitting:
            return target

        def is_heads(axis: int) -> bool:
            is_split = product(dims[:axis]) == outer and len(dims) - axis > 1 and dims[axis:] != x.shape[at.axis + 1 :]
            return self.repairs.joins_heads and is_split

        ranked = sorted(fitting, key=lambda axis: (dims[axis] != old, not is_heads(axis), sizes[axis] != -1))
        axis = fitting[0] if outer == 1 else ranked[0]
        per_sample = dims[axis] // old
        if sizes[axis] == -1 or not isinstance(per_sample, int):
            return target
        return self._with_element(target, axis, self.plain.Mul(self._samples(x, at), per_sample))

    def _slice_ends(self, x: Value, at: BatchPosition, *bounds: Value | None) -> Value | None:
        starts, ends, axes, steps = padded(bounds, 4)
        if starts is None or ends is None:
            return ends
        was = self.repairs.as_before(x, at).static_dim(at.axis)
        for index, axis in enumerate(axes.ints if axes else range(len(starts.type.elements))):
            start, end = starts.type.elements[index], ends.type.elements[index]
            whole = start == 0 and isinstance(end, int) and was <= end < BEYOND_ANY_AXIS
            if whole and normal_axis(axis, x.rank) == at.axis and (not steps or steps.ints[index] == 1):
                return self.plain.cast(self._with_element(ends, index, BEYOND_ANY_AXIS), ends.dtype)
        return ends

    def _first_of_equals(self, value: Value, axis: int) -> Value | None:
        if self.repairs.old == 1:
            return value
        first = np.take(value.array, [0], axis)
        return self.plain.const(first) if np.all(value.array == first) else None

    def _samples(self, x: Value, at: BatchPosition) -> Value:
        per_sample = x.shape[at.axis] // self.repairs.batch
        if not isinstance(per_sample, int):
            raise NotKnown("the batch is merged with a dynamic axis")
        return self.plain.Div(self.plain.dim(x, at.axis), per_sample)

    def _with_element(self, vector: Value, index: int, element: Value | int) -> Value:
        count, g = len(vector.type.elements), self.plain
        return g.vector(*(element if i == index else g.Gather(vector, [i]) for i in range(count)))
