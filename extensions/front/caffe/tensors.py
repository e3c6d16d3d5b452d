"""Layers that move, select, reduce or make up elements."""

from itertools import pairwise
from typing import Any

from mo.plugin import BOOL, FLOAT32, INT64, Builder, Error, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import affine, crop, differ, merge_axes, normal_axis

from ...load.caffe.feeds import dummy_shapes
from ..shared import flipped, shuffled_channels
from .dialect import caffe, caffe_fork, fit_blobs, label


@caffe.translates("Split")
def split(g: Builder, x: Value, *, node: Operation[SourceOp]) -> list[Value]:
    return [x] * len(node.outputs)


@caffe.translates("Concat")
def concat(g: Builder, *parts: Value, axis: int = 1, concat_dim: int | None = None) -> Value:
    return g.Concat(*parts, axis=axis if concat_dim is None else concat_dim)


@caffe.translates("Slice")
def slice_up(
    g: Builder,
    x: Value,
    *,
    node: Operation[SourceOp],
    axis: int = 1,
    slice_dim: int | None = None,
    slice_point: tuple[int, ...] = (),
) -> tuple[Value, ...]:
    axis, count = normal_axis(axis if slice_dim is None else slice_dim, x.rank), len(node.outputs)
    if not slice_point:
        if differ(x.shape[axis] % count, 0):
            raise ShapeError(f"an axis of size {x.shape[axis]} cannot be cut into {count} equal parts")
        return g.Split(x, axis=axis, num_outputs=count)
    sizes = [end - start for start, end in pairwise((0, *slice_point))]
    if len(sizes) != count - 1 or min(sizes) < 1:
        raise Error(f"its {count} tops need {count - 1} rising slice points")
    return g.Split(x, g.vector(*sizes, g.Sub(g.dim(x, axis), slice_point[-1])), axis=axis)


@caffe.translates("Flatten")
def flatten(g: Builder, x: Value, *, axis: int = 1, end_axis: int = -1) -> Value:
    return merge_axes(g, x, axis, end_axis)


@caffe.translates("Reshape")
def reshape(
    g: Builder,
    x: Value,
    like: Value | None = None,
    *,
    shape: dict[str, Any] | None = None,
    axis: int = 0,
    num_axes: int = -1,
) -> Value:
    """The shape replaces `num_axes` axes from `axis` on. A negative `axis` counts the gaps between axes.

    The loader gives `like` where a blob is read after its memory was written through another.
    """
    if like is not None:
        if shape is not None:
            raise Unsupported("it has both a shape and a second bottom")
        return x if x.shape == like.shape else g.Reshape(x, g.Shape(like))
    first = axis if axis >= 0 else x.rank + axis + 1
    end = x.rank if num_axes == -1 else first + num_axes
    if not 0 <= first <= end <= x.rank:
        raise ShapeError(f"it cannot replace {num_axes} axes from axis {axis} on")
    return g.Reshape(x, g.vector(*[0] * first, *(shape or {}).get("dim", ()), g.Shape(x, start=end)))


@caffe_fork.translates("Permute")
def permute(g: Builder, x: Value, *, order: tuple[int, ...] = ()) -> Value:
    return g.Transpose(x, perm=[*order, *(axis for axis in range(x.rank) if axis not in order)])


@caffe_fork.translates("ShuffleChannel")
def shuffle_channel(g: Builder, x: Value, *, group: int = 1) -> Value:
    return shuffled_channels(g, x, group)


@caffe.translates("Tile")
def tile(g: Builder, x: Value, *, tiles: int, axis: int = 1) -> Value:
    return g.Tile(x, [tiles if index == normal_axis(axis, x.rank) else 1 for index in range(x.rank)])


@caffe.translates("Crop")
def crop_like(g: Builder, x: Value, like: Value, *, axis: int = 2, offset: tuple[int, ...] = ()) -> Value:
    axes = range(normal_axis(axis, x.rank), x.rank)
    if len(offset) not in (0, 1, len(axes)) or like.rank != x.rank:
        raise ShapeError("it needs bottoms of one rank, and one offset or one per cropped axis")
    starts = offset if len(offset) > 1 else (offset or (0,)) * len(axes)
    return crop(g, x, axes, g.const(starts), g.Shape(like, start=axes.start))


@caffe.translates("BatchReindex")
def batch_reindex(g: Builder, x: Value, indices: Value) -> Value:
    return g.Gather(x, g.cast(indices, INT64))


@caffe.translates("Filter")
def filter_batch(g: Builder, *inputs: Value) -> list[Value]:
    chosen = g.Reshape(g.NonZero(g.cast(g.Reshape(inputs[-1], [-1]), BOOL)), [-1])
    return [g.Gather(x, chosen) for x in inputs[:-1]]


@caffe.translates("Reduction")
def reduction(g: Builder, x: Value, *, operation: str | int = "SUM", axis: int = 0, coeff: float = 1) -> Value:
    ops = {"SUM": g.ReduceSum, "ASUM": g.ReduceL1, "SUMSQ": g.ReduceSumSquare, "MEAN": g.ReduceMean}
    reduced = ops[label(operation, *ops, first=1)](x, range(normal_axis(axis, x.rank), x.rank), keepdims=0)
    return affine(g, reduced, coeff)


@caffe.translates("ArgMax")
def arg_max(g: Builder, x: Value, *, top_k: int = 1, out_max_val: bool = False, axis: int | None = None) -> Value:
    if axis is not None:
        values, indices = _largest(g, x, top_k, normal_axis(axis, x.rank))
        return values if out_max_val else indices
    values, indices = _largest(g, g.Reshape(x, [0, 1, -1]), top_k, 2)
    result = g.Concat(indices, values, axis=1) if out_max_val else indices
    return g.Unsqueeze(result, range(3, x.rank)) if x.rank > 3 else result


def _largest(g: Builder, x: Value, count: int, axis: int) -> tuple[Value, Value]:
    """Among equal elements, Caffe takes the last first."""
    if count == 1:
        return g.ReduceMax(x, [axis]), g.cast(g.ArgMax(x, axis=axis, select_last_index=1), x.dtype)
    values, indices = g.TopK(flipped(g, x, [axis]), [count], axis=axis)
    return values, g.cast(g.Sub(g.Sub(g.dim(x, axis), 1), indices), x.dtype)


@caffe.translates("Parameter")
def parameter(g: Builder, *blobs: Value, shape: dict[str, Any]) -> Value:
    return fit_blobs(g, blobs, shape.get("dim", ()))[0]


@caffe.translates("DummyData", ignores=("shape", "num", "channels", "height", "width"))
def dummy_data(
    g: Builder, *, node: Operation[SourceOp], data_filler: tuple[dict[str, Any], ...] = ({},)
) -> list[Value]:
    """Beside a real input, such a layer supplies constants."""
    if node.op.message is None or any(filler.get("type", "constant") != "constant" for filler in data_filler):
        raise Unsupported("it makes up random numbers")
    shapes = dummy_shapes(node.op.message().block("dummy_data_param"))
    fills = [g.const(filler.get("value", 0), FLOAT32) for filler in data_filler]
    return [g.Expand(fills[top % len(fills)], shapes[top % len(shapes)]) for top in range(len(node.outputs))]
