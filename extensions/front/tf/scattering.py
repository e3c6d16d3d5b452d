"""Ops that write to given positions, and reductions over segments."""

import numpy as np

from mo.opset import positions
from mo.plugin import Builder, Operation, SourceOp, Value
from mo.toolkit import is_float

from .dialect import tf
from .operands import wide
from .slicing import require_checked_indices

_UPDATES = {"Update": "none", "Add": "add", "Sub": "add", "Min": "min", "Max": "max"}
_SEGMENTS = {"Sum": "add", "Mean": "add", "SqrtN": "add", "Prod": "mul", "Min": "min", "Max": "max"}


@tf.translates(*(f"TensorScatter{how}" for how in _UPDATES))
def scatter_into(
    g: Builder, x: Value, indices: Value, updates: Value, *, node: Operation[SourceOp], bad_indices_policy: str = ""
) -> Value:
    require_checked_indices(bad_indices_policy)
    how = node.kind.removeprefix("TensorScatter")
    return g.ScatterND(x, wide(g, indices), g.Neg(updates) if how == "Sub" else updates, reduction=_UPDATES[how])


def _filled(g: Builder, value: float, like: Value, shape: Value) -> Value:
    return g.Expand(g.const(value, like.dtype), shape)


@tf.translates("ScatterNd")
def scatter(g: Builder, indices: Value, updates: Value, shape: Value, *, bad_indices_policy: str = "") -> Value:
    require_checked_indices(bad_indices_policy)
    return g.ScatterND(_filled(g, 0, updates, wide(g, shape)), wide(g, indices), updates, reduction="add")


@tf.translates("SparseToDense", ignores=("validate_indices",))
def densify(g: Builder, indices: Value, shape: Value, values: Value, default: Value) -> Value:
    places = wide(g, indices if indices.rank == 2 else g.Reshape(indices, [-1, 1]))
    return g.ScatterND(g.Expand(default, wide(g, shape)), places, g.Expand(values, g.dim(places, 0)))


def _combine(g: Builder, x: Value, segments: Value, count: Value, reduction: str) -> Value:
    """A segment without rows gets the reduction's neutral value."""
    limits = np.finfo(x.dtype) if is_float(x.dtype) else np.iinfo(x.dtype)
    neutral = {"add": 0, "mul": 1, "min": limits.max, "max": limits.min}[reduction]
    start = _filled(g, neutral, x, g.vector(count, g.Shape(x, start=segments.rank)))
    return g.ScatterND(start, g.Unsqueeze(segments, [-1]), x, reduction=reduction)


@tf.translates(*(f"UnsortedSegment{how}" for how in ("Sum", "Prod", "Min", "Max")), ignores=("Tnumsegments",))
def unsorted_segments(g: Builder, x: Value, segments: Value, count: Value, *, node: Operation[SourceOp]) -> Value:
    """Rows of a negative segment are dropped: they go to one more, which is cut off."""
    count, reduction = wide(g, count), _SEGMENTS[node.kind.removeprefix("UnsortedSegment")]
    segments = g.Where(g.Less(segments, 0), count, wide(g, segments))
    return g.Slice(_combine(g, x, segments, g.Add(count, 1), reduction), [0], [-1], [0])


@tf.translates(*(f"Segment{how}" for how in _SEGMENTS if how != "SqrtN"))
def sorted_segments(g: Builder, x: Value, segments: Value, *, node: Operation[SourceOp]) -> Value:
    return _segments(g, x, wide(g, segments), None, node.kind.removeprefix("Segment"))


@tf.translates(
    *(f"SparseSegment{how}{form}" for how in ("Sum", "Mean", "SqrtN") for form in ("", "WithNumSegments")),
    ignores=("Tsegmentids", "Tnumsegments", "sparse_gradient"),
)
def sparse_segments(
    g: Builder, x: Value, rows: Value, segments: Value, count: Value | None = None, *, node: Operation[SourceOp]
) -> Value:
    how = node.kind.removeprefix("SparseSegment").removesuffix("WithNumSegments")
    return _segments(g, g.Gather(x, rows), wide(g, segments), count, how)


def _segments(g: Builder, x: Value, segments: Value, count: Value | None, how: str) -> Value:
    """A segment without rows is 0, or 1 for a product."""
    count = count or g.ReduceMax(g.Concat(g.const([0]), g.Add(segments, 1), axis=0))
    y = _combine(g, x, segments, count, _SEGMENTS[how])
    if how in ("Sum", "Prod"):
        return y
    ones = _filled(g, 1, x, g.vector(g.Shape(segments), *[1] * (x.rank - 1)))
    sizes = _combine(g, ones, segments, count, "add")
    if how in ("Min", "Max"):
        return g.Where(g.Equal(sizes, 0), 0, y)
    return g.Div(y, g.Max(sizes, 1) if how == "Mean" else g.Sqrt(g.Max(sizes, 1)))


@tf.translates("DenseBincount")
def count_values(g: Builder, x: Value, count: Value, weights: Value, *, binary_output: bool = False) -> Value:
    """Counts within each row. Empty weights count as ones. Values of `count` and more are dropped."""
    count = wide(g, count)
    is_weighted = not binary_output and weights.type.size != 0
    amounts = weights if is_weighted else _filled(g, 1, weights, g.Shape(x))
    start = _filled(g, 0, weights, g.vector(g.Shape(x, end=-1), g.Add(count, 1)))
    totals = g.Slice(
        g.ScatterElements(start, g.Min(wide(g, x), count), amounts, axis=-1, reduction="add"), [0], [-1], [-1]
    )
    return g.Min(totals, 1) if binary_output else totals


@tf.translates("Bincount")
def count_all_values(g: Builder, x: Value, count: Value, weights: Value) -> Value:
    return count_values(g, g.Reshape(x, [-1]), count, weights if weights.rank == 1 else g.Reshape(weights, [-1]))


@tf.translates("DynamicPartition")
def partition(g: Builder, x: Value, parts: Value, *, node: Operation[SourceOp], num_partitions: int) -> list[Value]:
    chosen = (g.Transpose(g.NonZero(g.Equal(parts, part)), perm=(1, 0)) for part in range(len(node.outputs)))
    return [g.GatherND(x, places) for places in chosen]


@tf.translates("DynamicStitch", "ParallelDynamicStitch")
def stitch(g: Builder, *operands: Value) -> Value:
    """Where an index repeats, the last row wins."""
    pairs = list(zip(operands, operands[len(operands) // 2 :]))
    indices = g.Concat(*(g.Reshape(wide(g, places), [-1]) for places, _ in pairs), axis=0)
    rows = g.Concat(*(g.Reshape(x, g.vector(-1, g.Shape(x, start=places.rank))) for places, x in pairs), axis=0)
    start = _filled(g, 0, indices, g.Add(g.ReduceMax(indices), 1))
    return g.Gather(rows, g.ScatterElements(start, indices, positions(g, g.dim(indices, 0)), reduction="max"))
