"""Ops that read shapes, or select and rearrange elements."""

from collections.abc import Sequence
from itertools import accumulate, groupby

from mo.opset import Concat, DepthToSpace, Shape, SpaceToDepth, Split, Transpose
from mo.plugin import FLOAT32, INT64, Builder, Dim, Operation, Value, rule
from mo.toolkit import normal_axis, product

from ..blobs import MOST_BLOB_AXES, Fit, crop, is_blob, spread, view


@rule(Shape)
def count_by_summing_ones(g: Builder, node: Operation[Shape]) -> Value:
    """Serves sizes that are used as numbers, as in a scale."""
    [x] = node.operands

    def count(size: Dim) -> Value:
        return g.const([size], FLOAT32) if isinstance(size, int) else g.ReduceSum(spread(g, g.const(1.0), (size,), x))

    return g.Cast(g.Concat(*map(count, x.shape[node.op.start : node.op.end]), axis=0), to=INT64)


@rule(Transpose)
def fit_transpose(g: Builder, node: Operation[Transpose]) -> Value | None:
    """Leaves out axes of size 1, and moves neighbours that stay neighbours as one."""
    [x], order = node.operands, node.op.order(node.output.rank)
    kept = [axis for axis in range(x.rank) if x.shape[axis] != 1]
    moves = [kept.index(axis) for axis in order if axis in kept]
    if moves == sorted(moves):
        return view(g, x, node.output.shape)
    if is_blob(x) and order[0] == 0:
        return None
    runs = [[kept[place] for _, place in run] for _, run in groupby(enumerate(moves), lambda pair: pair[1] - pair[0])]
    sizes = [product(x.shape[axis] for axis in run) for run in sorted(runs)]
    return view(g, _permuted(g, x, sizes, [sorted(runs).index(run) for run in runs]), node.output.shape, x)


def _permuted(g: Builder, x: Value, sizes: Sequence[Dim], order: Sequence[int]) -> Value:
    if len(order) <= MOST_BLOB_AXES:
        return g.Transpose(view(g, x, (1, *sizes)), perm=[0, *(axis + 1 for axis in order)])
    y, now = x, sorted(order)
    for place, axis in enumerate(order):  # one axis at a time, which takes four: it passes those in between
        if (found := now.index(axis)) != place:
            parts = now[:place], now[place:found], [axis], now[found + 1 :]
            y = view(g, y, (1, *(product(sizes[each] for each in part) for part in parts)), x)
            y = g.Transpose(y, perm=[0, 1, 3, 2, 4])
            now.insert(place, now.pop(found))
    return y


@rule(Concat)
def fit_concat(g: Builder, node: Operation[Concat]) -> Value | None:
    axis = normal_axis(node.op.axis, node.output.rank)
    parts = [part for part in node.operands if part.shape[axis] != 0]
    if len(parts) == 1:
        return parts[0]
    if axis and all(map(is_blob, node.operands)):
        return None
    fit = Fit([node.output.shape], [axis])
    return view(g, g.Concat(*(fit.blob(g, part) for part in parts), axis=fit.axis(axis)), node.output.shape, *parts)


@rule(Split)
def fit_split(g: Builder, node: Operation[Split]) -> Sequence[Value] | None:
    x = node.operands[0]
    axis = normal_axis(node.op.axis, x.rank)
    sizes = [part.shape[axis] for part in node.outputs]
    if not all(isinstance(size, int) and size for size in sizes):
        return [crop(g, x, axis, end - size, size) for size, end in zip(sizes, accumulate(sizes))]
    if axis and is_blob(x):
        return None
    fit = Fit([x.shape], [axis])
    parts = g.Split(fit.blob(g, x), sizes, axis=fit.axis(axis))
    return [view(g, part, old.shape, x) for part, old in zip(parts, node.outputs)]


@rule(DepthToSpace, SpaceToDepth)
def move_blocks_by_transpose(g: Builder, node: Operation[DepthToSpace | SpaceToDepth]) -> Value | None:
    [x] = node.operands
    if is_blob(x):
        return None
    shallow, deep = (node.output, x) if isinstance(node.op, DepthToSpace) else (x, node.output)
    sizes, order = node.op.steps(*shallow.shape[:2], *deep.shape[2:])
    return view(g, g.Transpose(view(g, x, sizes), perm=order), node.output.shape, x)
