"""Rules that see through indices which only count, such as those of transformers' `mask[arange(batch), ...]`."""

import operator
from collections.abc import Sequence

import numpy as np

from mo.opset import Add, Cast, Concat, Expand, Gather, GatherND, Mul, Range, Reshape, Shape, Unsqueeze
from mo.plugin import Builder, Dim, NotKnown, Operation, Parameter, Value, rule
from mo.toolkit import normal_axis, product

from ..blobs import aligned

_MOST_STEPS_BACK = 12


@rule(Shape)
def measure_inputs(g: Builder, node: Operation[Shape]) -> Value | None:
    """Frees an index tensor that is read only for its shape."""
    [x] = node.operands
    if x.dtype.kind != "i" or isinstance(x.producer.op, Parameter):
        return None
    return _from_inputs(g, x.shape[node.op.start : node.op.end])


@rule(Gather)
def gather_everything(g: Builder, node: Operation[Gather]) -> Value | None:
    x, indices = node.operands
    size = x.shape[normal_axis(node.op.axis, x.rank)]
    if indices.type.size != size or _strides(indices) != _row_major(indices.shape):
        return None
    return g.Reshape(x, _from_inputs(g, node.output.shape))


@rule(GatherND)
def gather_every_position(g: Builder, node: Operation[GatherND]) -> Value | None:
    x, indices = node.operands
    count, shape = indices.type.static_dim(-1), indices.shape[:-1]
    if indices.is_constant:
        columns = [g.Gather(indices, [column], axis=-1) for column in range(count)]
    else:
        columns = indices.producer.operands if isinstance(indices.producer.op, Concat) else []
    if [column.shape for column in columns] != [(*shape, 1)] * count:
        return None
    weights = _row_major(x.shape[:count])
    flat = tuple(sum(map(operator.mul, strides, weights)) for strides in zip(*map(_strides, columns)))[:-1]
    if node.op.batch_dims or product(shape) != product(x.shape[:count]) or flat != _row_major(shape):
        return None
    return g.Reshape(x, _from_inputs(g, node.output.shape))


def _from_inputs(g: Builder, sizes: Sequence[Dim]) -> Value:
    found = {dim: (x, axis) for x in g.graph.inputs for axis, dim in enumerate(x.shape)}
    if not all(isinstance(dim, int) or dim in found for dim in sizes):
        raise NotKnown("a size is not that of an input")
    return g.vector(*(dim if isinstance(dim, int) else g.dim(*found[dim]) for dim in sizes))


def _row_major(shape: tuple[Dim, ...]) -> tuple[Dim, ...]:
    return tuple(0 if dim == 1 else product(shape[axis + 1 :]) for axis, dim in enumerate(shape))


def _strides(x: Value, steps: int = _MOST_STEPS_BACK) -> tuple[Dim, ...]:
    """For each axis, how much the elements grow along it, starting from 0. An axis of size 1 gets 0."""
    op, operands = x.producer.op, x.producer.operands

    def stretched(operand: Value) -> tuple[Dim, ...]:
        if any(old not in (1, new) for old, new in zip(aligned(operand.shape, x.rank), x.shape)):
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
