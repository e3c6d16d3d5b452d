"""Sees through indices that only count, such as those of transformers' `mask[arange(batch), ..., arange(length)]`."""

from __future__ import annotations

import operator
from collections.abc import Sequence

import numpy as np

from mo.graph.builder import Builder
from mo.graph.dims import Dim, Shape, lowest, product
from mo.graph.op import Op
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule
from mo.graph.types import TensorType, normal_axis
from mo.opset import Add, Cast, Concat, Expand, Gather, GatherND, Mul, Range, Reshape, Unsqueeze
from mo.toolkit.views import sizes_from_inputs
from mo.toolkit.walks import walk
from mo.utils.error import NotKnown

_MOST_STEPS_BACK = 12
_MOST_VALUES_SEARCHED = 32


@rule(Gather, GatherND)
def slice_instead_of_counting(g: Builder, node: Operation[Gather | GatherND]) -> Value | None:
    x, indices = node.operands
    if x.is_constant or x.type.symbols is not None:
        return None
    taken = counted_part(g, node.op, x.type, indices)
    if taken is None or min(map(lowest, node.output.shape), default=0) < 1:
        return None
    if cut := [axis for axis, size in enumerate(taken) if size != x.shape[axis]]:
        x = g.Slice(x, [0] * len(cut), _sizes(g, [taken[axis] for axis in cut], indices), cut)
    return g.Reshape(x, _sizes(g, node.output.shape, indices))


def counted_part(g: Builder, op: Op, x: TensorType, indices: Value) -> Shape | None:
    """If a gather takes the first entries of each axis, in their order: how many."""
    try:
        if isinstance(op, Gather):
            is_whole = indices.type.size == x.shape[normal_axis(op.axis, x.rank)]
            return x.shape if is_whole and _strides(indices) == _row_major(indices.shape) else None
        return _counted_by_columns(g, x, indices) if isinstance(op, GatherND) and not op.batch_dims else None
    except NotKnown:
        return None


def _counted_by_columns(g: Builder, x: TensorType, indices: Value) -> Shape | None:
    count, shape = indices.type.static_dim(-1), indices.shape[:-1]
    if indices.is_constant:
        columns = [g.const(column) for column in np.split(indices.array, count, -1)]
    else:
        columns = indices.producer.operands if isinstance(indices.producer.op, Concat) else [indices]
    if [column.shape for column in columns] != [(*shape, 1)] * count:
        return None
    # Each column stays at 0, or counts along one axis. Together they count along each axis once, in order.
    moving = [{axis: stride for axis, stride in enumerate(_strides(column)) if stride != 0} for column in columns]
    steps = [step for each in moving for step in each.items()]
    if max(map(len, moving)) > 1 or steps != [(axis, 1) for axis, size in enumerate(shape) if size != 1]:
        return None
    return *(product(shape[axis] for axis in each) for each in moving), *x.shape[count:]


def _sizes(g: Builder, sizes: Sequence[Dim], indices: Value) -> Value:
    """From the inputs or the ends of the counts, so that nothing needs the indices any more."""
    before = walk([indices], lambda x: x.producer.operands if x.type.symbols is None else [], _MOST_VALUES_SEARCHED)
    ends = {x.type.elements[0]: x for x in before if x.type.symbols is not None and not x.rank}
    if (found := sizes_from_inputs(g, tuple(sizes), ends)) is None:
        raise NotKnown("a size is not that of an input")
    return found


def _row_major(shape: tuple[Dim, ...]) -> tuple[Dim, ...]:
    return tuple(0 if dim == 1 else product(shape[axis + 1 :]) for axis, dim in enumerate(shape))


def _strides(x: Value, steps: int = _MOST_STEPS_BACK) -> tuple[Dim, ...]:
    """For each axis, how much the elements grow along it, starting from 0. An axis of size 1 gets 0."""
    op, operands = x.producer.op, x.producer.operands

    def stretched(operand: Value) -> tuple[Dim, ...]:
        if any(old not in (1, new) for old, new in zip(operand.shape[::-1], x.shape[::-1])):
            raise NotKnown("an axis may or may not be broadcast")
        return (0,) * (x.rank - operand.rank) + _strides(operand, steps - 1)

    if x.is_constant and 0 not in x.shape:
        array = x.array
        strides = [int(array.take([min(1, size - 1)], axis).flat[0]) for axis, size in enumerate(array.shape)]
        if np.all(array == sum(map(operator.mul, np.indices(array.shape, sparse=True), strides))):
            return tuple(strides)
    elif x.dtype.kind == "i" and x.dtype.itemsize >= 4 and steps:
        if isinstance(op, Range) and operands[0].ints == (0,):
            return operands[2].ints
        if isinstance(op, Cast | Expand):
            return stretched(operands[0])
        if isinstance(op, Add):
            return tuple(a + b for a, b in zip(*map(stretched, operands)))
        if isinstance(op, Mul):
            factor, other = sorted(operands, key=lambda operand: operand.type.size != 1)
            if factor.type.size == 1:
                return tuple(stride * factor.type.elements[0] for stride in stretched(other))
        if isinstance(op, Unsqueeze | Reshape) and _without_ones(operands[0].shape) == _without_ones(x.shape):
            kept = (stride for stride, dim in zip(_strides(operands[0], steps - 1), operands[0].shape) if dim != 1)
            return tuple(0 if dim == 1 else next(kept) for dim in x.shape)
    raise NotKnown("the indices do not just count")


def _without_ones(shape: tuple[Dim, ...]) -> list[Dim]:
    return [dim for dim in shape if dim != 1]
