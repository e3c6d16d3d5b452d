"""Ops that join, cut or pick from tensors."""

from itertools import pairwise, zip_longest

from mo.opset import BEYOND_ANY_AXIS
from mo.plugin import INT64, Builder, ShapeError, Value
from mo.toolkit import crop, differ, normal_axes, normal_axis

from ...formats.mxnet import dtype_of
from .dialect import Ints, at_least_vector, ints, mxnet


@mxnet.translates("Concat", "concat", "_rnn_param_concat")
def concat(g: Builder, *parts: Value, dim: int = 1) -> Value:
    return g.Concat(*parts, axis=dim)


@mxnet.translates("stack")
def stack(g: Builder, *parts: Value, axis: int = 0) -> Value:
    return g.Concat(*(g.Unsqueeze(part, [axis]) for part in parts), axis=axis)


@mxnet.translates("SliceChannel", "split")
def split(g: Builder, x: Value, *, num_outputs: int, axis: int = 1, squeeze_axis: bool = False) -> list[Value]:
    axis = normal_axis(axis, x.rank)
    if num_outputs < 1 or differ(x.shape[axis] % num_outputs, 0):
        raise ShapeError(f"an axis of size {x.shape[axis]} cannot be cut into {num_outputs} equal parts")
    parts = g.Split(x, axis=axis, num_outputs=num_outputs)
    return [at_least_vector(g, g.Squeeze(part, [axis])) if squeeze_axis else part for part in parts]


@mxnet.translates("_split_v2")
def split_at(
    g: Builder, x: Value, *, indices: Ints = None, axis: int = 1, squeeze_axis: bool = False, sections: int = 0
) -> list[Value]:
    """`indices` holds the start of each part, the first included."""
    if sections:
        return split(g, x, num_outputs=sections, axis=axis, squeeze_axis=squeeze_axis)
    parts = (g.Slice(x, [start], [end], [axis]) for start, end in pairwise((*ints(indices), BEYOND_ANY_AXIS)))
    return [at_least_vector(g, g.Squeeze(part, [axis])) if squeeze_axis else part for part in parts]


@mxnet.translates("slice", "crop")
def slice_(g: Builder, x: Value, *, begin: Ints, end: Ints, step: Ints = None) -> Value:
    bounds = []
    for axis, (first, last, stride) in enumerate(zip_longest(ints(begin), ints(end), ints(step))):
        whole = (-1, -BEYOND_ANY_AXIS) if stride and stride < 0 else (0, BEYOND_ANY_AXIS)
        start, stop = whole[0] if first is None else first, whole[1] if last is None else last
        if (start, stop, stride or 1) != (0, BEYOND_ANY_AXIS, 1):
            bounds.append((start, stop, axis, stride or 1))
    return g.Slice(x, *zip(*bounds)) if bounds else x


@mxnet.translates("slice_axis")
def slice_axis(g: Builder, x: Value, *, axis: int, begin: int, end: int | None = None) -> Value:
    return g.Slice(x, [begin], [end or BEYOND_ANY_AXIS], [axis])


@mxnet.translates("slice_like")
def slice_like(g: Builder, x: Value, like: Value, *, axes: Ints = None) -> Value:
    sliced = normal_axes(ints(axes), x.rank) or range(x.rank)
    return crop(g, x, sliced, g.const([0] * len(sliced)), g.Gather(g.Shape(like), sliced))


def _in_range(g: Builder, indices: Value, x: Value, axis: int, mode: str) -> Value:
    indices, size = g.cast(indices, INT64), g.Squeeze(g.dim(x, axis))
    return g.Mod(indices, size) if mode == "wrap" else g.Min(g.Max(indices, 0), g.Sub(size, 1))


@mxnet.translates("take")
def take(g: Builder, x: Value, indices: Value, *, axis: int = 0, mode: str = "clip") -> Value:
    return g.Gather(x, _in_range(g, indices, x, axis, "wrap" if mode == "raise" else mode), axis=axis)


@mxnet.translates("pick", "choose_element_0index", "batch_take")
def pick(
    g: Builder, x: Value, indices: Value, *, axis: int | None = -1, keepdims: bool = False, mode: str = "clip"
) -> Value:
    if axis is None:
        raise ShapeError("it needs an axis")
    axis, places = normal_axis(axis, x.rank), _in_range(g, indices, x, axis, mode)
    picked = g.GatherElements(x, places if places.rank == x.rank else g.Unsqueeze(places, [axis]), axis=axis)
    return picked if keepdims else at_least_vector(g, g.Squeeze(picked, [axis]))


@mxnet.translates("gather_nd")
def gather_nd(g: Builder, x: Value, indices: Value) -> Value:
    """The coordinates of an element lie along the first axis of `indices`."""
    return at_least_vector(g, g.GatherND(x, g.Transpose(g.cast(indices, INT64), perm=[*range(1, indices.rank), 0])))


@mxnet.translates("one_hot")
def one_hot(
    g: Builder, indices: Value, *, depth: int, on_value: float = 1, off_value: float = 0, dtype: str = "float32"
) -> Value:
    """Unlike in OneHot, a negative index sets nothing."""
    hits = g.Equal(g.Unsqueeze(g.cast(indices, INT64), [-1]), g.Range(0, depth, 1))
    return g.Where(hits, g.const(on_value, dtype_of(dtype)), g.const(off_value, dtype_of(dtype)))
