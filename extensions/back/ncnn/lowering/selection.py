"""Ops that pick entries by index or by rank. ncnn has a layer only for looking up an input in a table."""

import math
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from mo.opset import Gather, GatherElements, TopK
from mo.plugin import FLOAT32, INT64, Builder, Dim, Operation, Unsupported, Value, rule
from mo.toolkit import normal_axis, product, with_size

from ..blobs import count_up, crop, is_blob, view
from ..integers import holds_int32
from ..layer import LARGEST_FLOAT
from ..ops import Embed, Shuffle
from .sizes import take_every

# Past these, the layers that stand in for the op would be too many or too slow.
_MOST_PIECES = 1024
_MOST_CANDIDATES = 1 << 16
_MOST_RANKED = 64


@rule(Gather)
def gather_rows_of_table(g: Builder, node: Operation[Gather]) -> Value | None:
    table, indices = node.operands
    if not table.is_constant or not holds_int32(indices) or normal_axis(node.op.axis, table.rank):
        return None
    matrix = view(g, table, (table.shape[0], product(table.shape[1:])))
    rows = g.apply(Embed(), view(g, indices, (1, indices.type.size)), matrix)
    return view(g, rows, node.output.shape, indices)


@rule(Gather)
def gather_from_shuffled_channels(g: Builder, node: Operation[Gather]) -> Value | None:
    """What a ShuffleNet's shuffle and split have been merged into."""
    x, indices = node.operands
    if not is_blob(x) or (x.rank, normal_axis(node.op.axis, x.rank), indices.rank) != (4, 1, 1):
        return None
    channels, wanted = x.type.static_dim(1), indices.ints
    # Neighbours in the result are a group's length apart, except where one round of the groups ends.
    if len(wanted) < 2 or not 1 < (length := wanted[1] - wanted[0]) < channels or channels % length:
        return None
    op = Shuffle(groups=channels // length)
    order = op.order(channels).tolist()
    if tuple(order[(start := order.index(wanted[0] % channels)) :][: len(wanted)]) != wanted:
        return None
    shuffled = next((other.output for other in x.consumers if other.op == op), None) or g.apply(op, x)
    return crop(g, shuffled, 1, start, len(wanted))


@rule(Gather)
def gather_by_cutting(g: Builder, node: Operation[Gather]) -> Value | None:
    x, indices = node.operands
    axis = normal_axis(node.op.axis, x.rank)
    if not indices.is_constant or 0 in indices.shape:
        return None
    size = x.shape[axis]
    places = [index + size if index < 0 else index for index in indices.ints]
    step, *other_steps = {b - a for a, b in pairwise(places)} or {1}
    if not other_steps and isinstance(step, int) and step > 0:
        return view(g, take_every(g, x, axis, places[0], len(places), step), node.output.shape, x)
    if len(places) > _MOST_PIECES:
        return None
    pieces = _pieces(g, x, axis, places) if isinstance(size, int) else [crop(g, x, axis, at, 1) for at in places]
    return view(g, g.Concat(*pieces, axis=axis), node.output.shape, x)


def _pieces(g: Builder, x: Value, axis: int, places: Sequence[Any]) -> list[Value]:
    """Cuts the axis once, wherever a run of consecutive places starts or ends."""
    runs = [[at for _, at in run] for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0])]
    cuts = sorted({0, x.type.static_dim(axis), *(run[0] for run in runs), *(run[-1] + 1 for run in runs)})
    starting_at = dict(zip(cuts, g.Split(x, [b - a for a, b in pairwise(cuts)], axis=axis)))
    return [starting_at[at] for at in places if at in starting_at]


@rule(Gather)
def gather_by_product(g: Builder, node: Operation[Gather]) -> Value:
    x, indices = node.operands
    axis = normal_axis(node.op.axis, x.rank)
    before, size, after = product(x.shape[:axis]), x.shape[axis], product(x.shape[axis + 1 :])
    chosen = _one_hot(g, view(g, indices, (indices.type.size, 1)), size, x)
    entries = view(g, g.cast(x, FLOAT32), (size, after) if before == 1 else (before, size, after))
    return g.cast(view(g, g.MatMul(chosen, entries), node.output.shape, x, indices), x.dtype)


@rule(GatherElements)
def gather_elements_by_product(g: Builder, node: Operation[GatherElements]) -> Value:
    x, indices = node.operands
    axis = normal_axis(node.op.axis, x.rank)
    order = [*range(axis), *range(axis + 1, x.rank), axis]
    for other in order[:-1]:
        x = crop(g, x, other, 0, indices.shape[other], indices)
    entries, wanted = (g.Transpose(g.cast(each, FLOAT32), perm=order) for each in (x, indices))
    rows = product(wanted.shape[:-1])
    chosen = _one_hot(g, view(g, wanted, (rows, wanted.shape[-1], 1)), x.shape[axis], x)
    found = view(g, g.MatMul(chosen, view(g, entries, (rows, x.shape[axis], 1))), wanted.shape, indices)
    return g.cast(g.Transpose(found, perm=np.argsort(order).tolist()), x.dtype)


def _one_hot(g: Builder, indices: Value, size: Dim, like: Value) -> Value:
    """Each index, alone on the last axis, becomes a row that is 1 at its place and 0 elsewhere."""
    if isinstance(size, int) and size > _MOST_CANDIDATES:
        raise Unsupported("the axis is too long")
    wanted, places = g.cast(indices, FLOAT32), count_up(g, size, like)
    from_the_end = g.Sub(places, g.Add(g.ReduceMax(places), 1))
    return g.cast(g.Or(g.Equal(wanted, places), g.Equal(wanted, from_the_end)), FLOAT32)


@rule(TopK)
def take_one_extreme_at_a_time(g: Builder, node: Operation[TopK]) -> Sequence[Value] | None:
    x, k = node.operands
    axis, [count] = normal_axis(node.op.axis, x.rank), k.ints
    if not 0 < count <= _MOST_RANKED:
        return None
    # ncnn's maximum is never below the least finite number, so no entry may be, or it would not be found.
    left = g.Max(g.cast(x, FLOAT32) if node.op.largest else g.Neg(g.cast(x, FLOAT32)), -LARGEST_FLOAT)
    places = view(g, count_up(g, x.shape[axis], x), with_size([1] * x.rank, axis, x.shape[axis]))
    free, values, indices = places, [], []
    for _ in range(count):
        values.append(g.ReduceMax(left, [axis]))
        indices.append(g.ReduceMin(g.Where(g.Less(left, values[-1]), math.inf, free), [axis]))
        taken = g.Equal(places, indices[-1])
        left, free = g.Where(taken, -math.inf, left), g.Where(taken, math.inf, free)
    best = g.Concat(*values, axis=axis)
    return g.cast(best if node.op.largest else g.Neg(best), x.dtype), g.Cast(g.Concat(*indices, axis=axis), to=INT64)
