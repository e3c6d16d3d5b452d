"""Merges neighbouring axes that an op treats alike, so that it sees no more than four."""

from collections.abc import Hashable, Sequence
from itertools import groupby

import numpy as np

from mo.opset import Elementwise, Expand, MatMul, Shape, Transpose
from mo.plugin import INT64, Builder, Operation, Value, rule
from mo.toolkit import broadcast_sizes, first_operand, is_ascending, normal_axis, order_of, transposed, without

from ..kernels import USUAL_RANK

Runs = list[list[int]]


def _runs(keys: Sequence[Hashable]) -> Runs:
    """The axes in runs of equal keys. One whose key is None has a size of 1, and joins its neighbour."""
    filled, last = [], next((key for key in keys if key is not None), None)
    for key in keys:
        filled.append(last := last if key is None else key)
    return [list(run) for _, run in groupby(range(len(keys)), filled.__getitem__)]


def _sizes(g: Builder, x: Value, rank: int) -> Value:
    return g.vector(*[1] * (rank - x.rank), g.Shape(x))


def _products(g: Builder, sizes: Value, runs: Runs) -> Value:
    return g.vector(*(g.ReduceProd(g.Gather(sizes, run)) for run in runs))


def _merged(g: Builder, x: Value, runs: Runs) -> Value:
    return g.Reshape(x, _products(g, _sizes(g, x, runs[-1][-1] + 1), runs), allowzero=1)


def _has_many_axes(node: Operation) -> bool:
    return any(len(x.type.dims or ()) > USUAL_RANK for x in (*node.operands, *node.outputs))


def _broadcast_runs(shapes: Sequence[Sequence[object]], result: Sequence[object]) -> Runs:
    """A size that may be 1 at run time keeps its axis."""

    def key(axis: int) -> Hashable:
        sizes = [shape[axis] if -axis <= len(shape) else 1 for shape in shapes]
        is_known = all(size in (1, result[axis]) for size in sizes)
        return None if result[axis] == 1 else tuple(size == 1 for size in sizes) if is_known else axis

    return _runs(list(map(key, range(-len(result), 0))))


@rule(Elementwise)
def merge_broadcast_axes(g: Builder, node: Operation) -> Value | None:
    y = node.output
    # A cast to int64 stays behind every reshape, so that those work in words.
    if not _has_many_axes(node) or (len(node.operands) == 1 and (not y.type.is_static or y.dtype == INT64)):
        return None
    sizes = g.vector()
    for x in node.operands:
        sizes = broadcast_sizes(g, sizes, g.Shape(x))
    runs, operands = _broadcast_runs([x.shape for x in node.operands], y.shape), node.inputs
    if len(runs) > USUAL_RANK:
        runs, operands = [list(range(y.rank))], [x and (g.Expand(x, sizes) if x.rank else x) for x in operands]
    merged = (x and (_merged(g, x, runs) if x.rank else x) for x in operands)
    return g.Reshape(g.apply(node.op, *merged), sizes, allowzero=1)


@rule(Expand)
def merge_expanded_axes(g: Builder, node: Operation[Expand]) -> Value | None:
    x, y = first_operand(node), node.output
    if not _has_many_axes(node) or not y.type.is_static or len(runs := _broadcast_runs([x.shape], y.shape)) == y.rank:
        return None
    sizes = g.const(y.type.static_shape)
    return g.Reshape(g.Expand(_merged(g, x, runs), _products(g, sizes, runs)), sizes)


@rule(MatMul)
def merge_batch_axes(g: Builder, node: Operation[MatMul]) -> Value | None:
    (a, b), y = node.operands, node.output
    if not _has_many_axes(node):
        return None
    if b.rank == 2:
        rows = g.MatMul(_merged(g, a, [list(range(a.rank - 1)), [a.rank - 1]]), b)
        return g.Reshape(rows, g.vector(g.Shape(a, end=-1), g.dim(b, 1)), allowzero=1)
    batch = broadcast_sizes(g, g.Shape(a, end=-2), g.Shape(b, end=-2))
    sizes = g.vector(batch, g.dim(a, -2), g.dim(b, -1))
    runs = _broadcast_runs([a.shape[:-2], b.shape[:-2]], y.shape[:-2])
    if len(runs) > USUAL_RANK - 2:
        runs, (a, b) = [list(range(y.rank - 2))], (g.Expand(x, g.vector(batch, 1, 1)) for x in (a, b))
    runs += [[y.rank - 2], [y.rank - 1]]
    return g.Reshape(g.MatMul(_merged(g, a, runs), _merged(g, b, runs)), sizes, allowzero=1)


@rule(Transpose)
def transpose_four_axes_at_a_time(g: Builder, node: Operation[Transpose]) -> Value | None:
    [x], order = node.operands, order_of(node)
    if x.rank <= USUAL_RANK:
        return None
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    sizes = g.Gather(g.Shape(x), order)
    return g.Reshape(
        _transposed_in_steps(g, g.Squeeze(x, ones) if ones else x, without(order, ones)), sizes, allowzero=1
    )


def _transposed_in_steps(g: Builder, x: Value, order: Sequence[int]) -> Value:
    """Axes that stay neighbours are merged. While too many are left, one step joins two that belong together."""
    runs = _runs([order.index(axis) - axis for axis in range(x.rank)])
    firsts = [run[0] for run in runs]
    order = [firsts.index(axis) for axis in order if axis in firsts]
    if is_ascending(order):
        return x
    if len(runs) <= USUAL_RANK:
        return transposed(g, _merged(g, x, runs), order)
    x = _merged(g, x, runs)
    place = next(place for place, axis in enumerate(order) if axis != place)
    step = [*range(place), order[place], *(axis for axis in range(place, x.rank) if axis != order[place])]
    moved = g.Reshape(_transposed_in_steps(g, x, step), g.Gather(g.Shape(x), step), allowzero=1)
    return _transposed_in_steps(g, moved, [step.index(axis) for axis in order])


def merge_free_axes(g: Builder, node: Operation) -> Sequence[Value] | None:
    """For an op that names the axes which it works across, and keeps their number."""
    if not _has_many_axes(node) or isinstance(node.op, Elementwise | Expand | Shape):
        return None
    if all(x.is_constant for x in node.operands):  # such as quantised weights, which are stored as they are read
        return None
    op, x = node.op, first_operand(node)
    axes = op.label_axes(*node.input_types)
    if axes is None or (how := axes.reordering) is None or not (how.attribute or how.axes is not None or how.per_axis):
        return None
    named = np.ravel(getattr(op, how.attribute) if how.attribute else () if how.axes is None else how.axes).tolist()
    worked_on = {normal_axis(axis, x.rank) for axis in named}
    worked_on |= {axis for axis, label in enumerate(axes.operands[0]) if label is None}
    runs = _runs([axis if axis in worked_on else None if x.shape[axis] == 1 else "free" for axis in range(x.rank)])
    if len(runs) == x.rank:
        return None
    place = [number for number, run in enumerate(runs) for _ in run]
    inputs = [each and _merged(g, each, runs) if port < how.operands else each for port, each in enumerate(node.inputs)]
    if how.attribute:
        op = op.replace(**{how.attribute: np.take(place, getattr(op, how.attribute)).tolist()})
    if how.port is not None and how.axes is not None:
        inputs += [None] * (how.port + 1 - len(inputs))
        inputs[how.port] = g.const(np.take(place, how.axes), how.axes.dtype)
    leaders = [next((axis for axis in run if axis in worked_on), run[0]) for run in runs]
    for port in how.per_axis:
        if vector := inputs[port]:
            starts = range(0, vector.type.static_dim(0), x.rank)
            inputs[port] = g.Gather(vector, [start + axis for start in starts for axis in leaders])

    def restored(y: Value) -> Value:
        kept = y.rank == len(runs)
        pairs = [(axis, axis in worked_on) for axis in range(x.rank) if kept or axis not in worked_on]
        return g.Reshape(y, g.vector(*(g.dim(y, place[a]) if own else g.dim(x, a) for a, own in pairs)), allowzero=1)

    return list(map(restored, g.emit(op, *inputs)))
