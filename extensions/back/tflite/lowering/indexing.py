"""Ops that read or write elements by their indices. Each becomes a gather of rows, whose numbers are int32."""

from collections.abc import Sequence

import numpy as np

from mo.opset import Cast, Gather, GatherElements, GatherND, Reshaping, ScatterElements, ScatterND, Transpose, positions
from mo.plugin import FLOAT32, INT32, Builder, Operation, Value, rule
from mo.toolkit import holds_floats, is_small, lowest, normal_axis, walk

from ..ops import CombineRows, Coordinates, Count, GatherFromStart, InWords, StridedSlice, SuppressBoxes

_MOST_STEPS_BACK = 8


def _may_be_negative(indices: Value) -> bool:
    def source(x: Value) -> list[Value]:
        passes_on = isinstance(x.producer.op, Cast | Reshaping | Transpose | StridedSlice | GatherFromStart)
        return x.producer.operands[:1] if passes_on and x.dtype.itemsize >= INT32.itemsize else []

    def is_position(x: Value) -> bool:
        if x.is_constant:
            return bool(x.array.min(initial=0) >= 0)
        if x.type.symbols is not None:
            return all(lowest(each) >= 0 for each in x.type.elements)
        op = x.producer.op
        return isinstance(op, Count | Coordinates | SuppressBoxes) or (
            isinstance(op, InWords) and x is x.producer.outputs[-1]
        )

    return not any(map(is_position, walk([indices], source, _MOST_STEPS_BACK)))


def _size(g: Builder, x: Value, axis: int) -> Value:
    return g.cast(g.Gather(g.Shape(x), axis), INT32)


def _from_start(g: Builder, indices: Value, x: Value, axis: int) -> Value:
    words = g.cast(indices, INT32)
    return g.Where(g.Less(words, 0), g.Add(words, _size(g, x, axis)), words) if _may_be_negative(indices) else words


@rule(Gather)
def slice_a_run_of_indices(g: Builder, node: Operation[Gather]) -> Value | None:
    """Delegates slice, but do not gather."""
    x, indices = node.operands
    if not holds_floats(x) or x.is_constant or not is_small(indices) or indices.rank > 1:
        return None
    axis = normal_axis(node.op.axis, x.rank)
    places = np.array(indices.ints) % x.type.static_dim(axis)
    if np.any(np.diff(places) != 1):
        return None
    part = g.Slice(x, places[:1], places[-1:] + 1, [axis])
    return part if indices.rank else g.Squeeze(part, [axis])


@rule(Gather)
def gather_from_start(g: Builder, node: Operation[Gather]) -> Value:
    x, indices = node.operands
    return g.apply(GatherFromStart(axis=node.op.axis), x, _from_start(g, indices, x, node.op.axis))


def _places(g: Builder, like: Value, axis: int, rank: int) -> Value:
    """Each entry's own position on an axis, shaped to broadcast."""
    return g.cast(positions(g, g.dim(like, axis), trailing=rank - 1 - axis), INT32)


def _coordinates(g: Builder, node: Operation) -> list[Value]:
    """For each leading axis of the data, the positions that the indices name on it."""
    op, (x, indices) = node.op, node.operands[:2]
    if isinstance(op, GatherElements | ScatterElements):
        along = normal_axis(op.axis, x.rank)
        named = _from_start(g, indices, x, along)
        return [named if axis == along else _places(g, indices, axis, x.rank) for axis in range(x.rank)]
    shared = op.batch_dims if isinstance(op, GatherND) else 0
    columns = (g.Gather(indices, column, axis=-1) for column in range(indices.type.static_dim(-1)))
    return [
        *(_places(g, indices, axis, indices.rank - 1) for axis in range(shared)),
        *(_from_start(g, column, x, axis) for axis, column in enumerate(columns, shared)),
    ]


def _rows(g: Builder, x: Value, count: int) -> Value:
    """With its first axes as one."""
    return g.Reshape(x, g.vector(g.ReduceProd(g.Shape(x, end=count)), g.Shape(x, start=count)), allowzero=1)


def _row_numbers(g: Builder, x: Value, coordinates: Sequence[Value]) -> Value:
    numbers = coordinates[0]
    for axis, each in enumerate(coordinates[1:], 1):
        numbers = g.Add(g.Mul(numbers, _size(g, x, axis)), each)
    return numbers


@rule(GatherElements, GatherND)
def gather_rows(g: Builder, node: Operation) -> Value:
    x, coordinates = node.operands[0], _coordinates(g, node)
    return g.apply(GatherFromStart(), _rows(g, x, len(coordinates)), _row_numbers(g, x, coordinates))


@rule(ScatterElements, ScatterND)
def combine_rows_with_updates(g: Builder, node: Operation[ScatterElements | ScatterND]) -> Value | None:
    """The updates follow the data's own rows. Without a reduction, the last row of each number wins."""
    (x, _, updates), reduction = node.operands, node.op.reduction
    if reduction == "mean":
        return None
    coordinates = _coordinates(g, node)
    table, written = _rows(g, x, len(coordinates)), _row_numbers(g, x, coordinates)
    count, rows = _size(g, table, 0), g.Concat(table, _rows(g, updates, written.rank), axis=0)
    numbers = g.Concat(g.apply(Count(), count), g.Reshape(written, [-1]), axis=0)
    if reduction == "none":
        winners = g.apply(CombineRows(reduction="max"), g.apply(Count(), _size(g, rows, 0)), numbers, count)
        return g.Reshape(g.apply(GatherFromStart(), rows, winners), g.Shape(x), allowzero=1)
    y = g.Reshape(g.apply(CombineRows(reduction=reduction), rows, numbers, count), g.Shape(x), allowzero=1)
    if reduction not in ("max", "min") or x.dtype != FLOAT32:
        return y
    # The kernel starts from a finite number, which hides an infinity.
    return g.Where(g.Equal(y, np.finfo(FLOAT32).min if reduction == "max" else np.finfo(FLOAT32).max), x, y)
