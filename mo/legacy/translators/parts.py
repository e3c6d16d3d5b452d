"""Ops that take a part of a tensor, extend it or make one."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.graph.builder import Builder
from mo.graph.dims import differ
from mo.graph.operation import Value
from mo.graph.types import normal_axes, normal_axis
from mo.legacy.translators.dialect import alike, integers, old, require_among
from mo.opset import BEYOND_ANY_AXIS
from mo.toolkit import tensors
from mo.utils.error import ShapeError, Unsupported


@old.translates("Crop")
def crop(
    g: Builder,
    x: Value,
    like: Value | None = None,
    *,
    axis: Any,
    offset: Any = None,
    dim: Any = None,
    crop_begin: Any = None,
    crop_end: Any = None,
    axes: Any = None,
) -> Value:
    """To the sizes of `like` from `axis` on, or to `dim`, or by `crop_begin` and `crop_end`."""
    if axes is not None:
        raise Unsupported("its attribute 'axes' is not supported")
    cropped = list(normal_axes(integers("axis", axis), x.rank))
    if like is None and dim is None:
        ends = [-amount or BEYOND_ANY_AXIS for amount in integers("crop_end", crop_end)]
        return g.Slice(x, integers("crop_begin", crop_begin), ends, cropped)
    starts = integers("offset", offset)
    if like is None:
        return tensors.crop(g, x, cropped, g.const(starts), g.const(integers("dim", dim)))
    cropped = list(range(cropped[0], x.rank))
    starts = starts if len(starts) > 1 else (starts or [0]) * len(cropped)
    return tensors.crop(g, x, cropped, g.const(starts), g.Shape(like, start=cropped[0]))


@old.translates("Slice")
def slice_of(
    g: Builder, x: Value, starts: Value, ends: Value, axes: Value | None = None, steps: Value | None = None
) -> Value:
    return g.Slice(x, g.vector(starts), g.vector(ends), axes and g.vector(axes), steps and g.vector(steps))


@old.translates("Split")
def split(g: Builder, x: Value, axis: Value, *, num_splits: int) -> Sequence[Value]:
    return attributed_split(g, x, axis=axis.ints[0], num_splits=num_splits)


@old.translates("AttributedSplit")
def attributed_split(g: Builder, x: Value, *, axis: int, num_splits: int) -> Sequence[Value]:
    axis, count = normal_axis(int(axis), x.rank), int(num_splits)
    if differ(x.shape[axis] % count, 0):
        raise ShapeError(f"an axis of size {x.shape[axis]} has no {count} equal parts")
    return g.Split(x, axis=axis, num_outputs=count)


@old.translates("VariadicSplit")
def variadic_split(g: Builder, x: Value, axis: Value, lengths: Value) -> Sequence[Value]:
    """A length of -1 takes the rest."""
    rest = g.Sub(g.dim(x, axis.ints[0]), sum(length for length in lengths.ints if length != -1))
    return g.Split(x, g.vector(*(rest if length == -1 else length for length in lengths.ints)), axis=axis.ints[0])


@old.translates("Pad")
def pad(g: Builder, x: Value, before: Value, after: Value, fill: Value | None = None, *, mode: str) -> Value:
    require_among("mode", mode, ("constant", "edge", "reflect"))
    filler = alike(g, [x, fill])[1] if fill and mode == "constant" else None
    return g.Pad(x, g.vector(before, after), filler, mode=mode)


@old.translates("AttributedPad")
def attributed_pad(g: Builder, x: Value, *, pads: Any, mode: str, fill_value: float) -> Value:
    before, after = np.reshape(integers("pads", pads), (-1, 2)).T
    return pad(g, x, g.const(before), g.const(after), g.const(fill_value, x.dtype), mode=mode)


@old.translates("Broadcast")
def broadcast(g: Builder, x: Value, shape: Value, places: Value | None = None, *, mode: str) -> Value:
    """With the mode "explicit", `places` holds the result's axis for each of the input's."""
    require_among("mode", mode, ("numpy", "bidirectional", "explicit"))
    shape = g.vector(shape)
    if mode == "explicit":
        rank = shape.type.static_dim(0)
        kept = list(normal_axes(places.ints, rank)) if places else []
        if len(kept) != x.rank or kept != sorted(kept):
            raise ShapeError("its third input must name, in order, an axis for each of the first's")
        new = [axis for axis in range(rank) if axis not in kept]
        x = g.Unsqueeze(x, new) if new else x
    return g.Expand(x, shape)


@old.translates("Range")
def range_of(g: Builder, start: Value, limit: Value, step: Value, *, output_type: Any = None) -> Value:
    operands = [start, limit, step]
    dtype = output_type or next((x.dtype for x in operands if x.is_constant), start.dtype)
    if np.dtype(dtype).kind != "f" and any(x.is_constant and np.any(x.array % 1) for x in operands):
        raise Unsupported(f"its bounds and step do not fit its output_type, {np.dtype(dtype)}")
    return g.Range(*(g.cast(g.Squeeze(x) if x.rank else x, dtype) for x in operands))
