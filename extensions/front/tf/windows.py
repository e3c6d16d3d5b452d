"""Convolutions and pools."""

from collections.abc import Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from mo.opset import BEYOND_ANY_AXIS, MaxPoolWithIndices, positions
from mo.plugin import INT64, Builder, DType, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import differ, from_axis, move_axis, transposed

from .dialect import tf
from .operands import channels_first, require_rank, wide

Ints: TypeAlias = Sequence[int]

# Ops that take patches become one Slice for each element of the window.
MOST_TAPS = 4096


def _format(node: Operation[SourceOp], data_format: str | None) -> str:
    return data_format or ("NDHWC" if "3D" in node.kind else "NHWC")


def _spatial(per_axis: Ints, data_format: str, elsewhere: int = 1) -> tuple[int, ...]:
    """Of one number for each axis, those for the axes that the window slides over."""
    if len(per_axis) != len(data_format):
        raise ShapeError(f"{list(per_axis)} does not have one number for each axis of {data_format}")
    if any(number != elsewhere for number, letter in zip(per_axis, data_format) if letter in "NC"):
        raise Unsupported("a window that slides over the batch or the channels is not supported")
    return tuple(number for number, letter in zip(per_axis, data_format) if letter not in "NC")


def _window(data_format: str, strides: Ints, padding: str, explicit: Ints, dilations: Ints = ()) -> dict[str, Any]:
    """The attributes of a `Windowed` op."""
    window: dict[str, Any] = {"strides": _spatial(strides, data_format)}
    if max(dilations, default=1) > 1:
        window["dilations"] = _spatial(dilations, data_format)
    if padding == "SAME":
        window["auto_pad"] = "SAME_UPPER"
    elif padding == "EXPLICIT":
        window["pads"] = _spatial(explicit[::2], data_format, 0) + _spatial(explicit[1::2], data_format, 0)
    elif padding != "VALID":
        raise ShapeError(f"'{padding}' is no kind of padding")
    return window


def _filters_first(g: Builder, w: Value) -> Value:
    """`[*kernel, a, b]` as `[b, a, *kernel]`."""
    return transposed(g, w, [w.rank - 1, w.rank - 2, *range(w.rank - 2)])


def _depthwise_filters(g: Builder, w: Value) -> Value:
    """Output channel `c * multiplier + m` reads input channel `c`."""
    return _filters_first(g, g.Reshape(w, g.vector(g.Shape(w, end=2), 1, -1)))


def _groups(channels: Value, w: Value) -> int:
    """More than one where the filters are shallower than the input. Where no count fits, 1 shows the mismatch."""
    [count], depth = channels.type.elements, w.shape[-2]
    groups = max(count // depth, 1) if isinstance(count, int) and isinstance(depth, int) and depth else 1
    return 1 if differ(w.shape[-1] % groups, 0) else groups


@tf.translates("Conv2D", "Conv3D", "DepthwiseConv2dNative")
def convolution(
    g: Builder,
    x: Value,
    w: Value,
    *,
    node: Operation[SourceOp],
    strides: Ints,
    padding: str,
    explicit_paddings: Ints = (),
    data_format: str | None = None,
    dilations: Ints = (),
) -> Value:
    def convolve(x: Value) -> Value:
        if "Depthwise" in node.kind:
            return g.Conv(x, _depthwise_filters(g, w), group=w.type.static_dim(2), **window)
        return g.Conv(x, _filters_first(g, w), group=_groups(g.dim(x, 1), w), **window)

    layout = _format(node, data_format)
    require_rank(w, len(layout), len(layout))
    window = _window(layout, strides, padding, explicit_paddings, dilations)
    return channels_first(g, x, layout, convolve)


@tf.translates("Conv")
def general_convolution(
    g: Builder,
    x: Value,
    w: Value,
    *,
    strides: Ints,
    padding: str,
    explicit_paddings: Ints = (),
    data_format: str = "CHANNELS_LAST",
    dilations: Ints = (),
    batch_dims: int = 1,
    groups: int = 1,
) -> Value:
    if batch_dims != 1 or w.rank not in (4, 5):
        raise Unsupported("only one batch axis and a window over two or three axes are supported")
    space = "DHW"[5 - w.rank :]
    layout = f"N{space}C" if data_format == "CHANNELS_LAST" else f"NC{space}"
    window = _window(layout, strides, padding, explicit_paddings, dilations)
    return channels_first(g, x, layout, lambda x: g.Conv(x, _filters_first(g, w), group=groups, **window))


@tf.translates(
    "Conv2DBackpropInput", "DepthwiseConv2dNativeBackpropInput", "Conv3DBackpropInputV2", ignores=("Tshape",)
)
def transposed_convolution(
    g: Builder,
    shape: Value,
    w: Value,
    x: Value,
    *,
    node: Operation[SourceOp],
    strides: Ints,
    padding: str,
    explicit_paddings: Ints = (),
    data_format: str | None = None,
    dilations: Ints = (),
) -> Value:
    """The gradient of a convolution whose input had this shape. The result is cropped by that one's padding."""
    layout, shape = _format(node, data_format), wide(g, shape)
    window = _window(layout, strides, padding, explicit_paddings, dilations)
    count = len(layout) - 2
    is_whole = shape.type.static_dim(0) == len(layout)
    sizes = g.Gather(shape, [axis for axis, letter in enumerate(layout) if letter not in "NC"]) if is_whole else shape
    if "Depthwise" in node.kind:
        filters, group = _depthwise_filters(g, w), w.type.static_dim(2)
    else:
        filters, group = _filters_first(g, w), _groups(g.Gather(shape, [layout.index("C")]), w) if is_whole else 1
    stated = window.pop("pads", [0] * count)[:count]
    before = None if window.pop("auto_pad", None) else stated
    return channels_first(
        g, x, layout, lambda x: convolve_back(g, x, filters, None, sizes, before, group=group, **window)
    )


def convolve_back(
    g: Builder, x: Value, filters: Value, bias: Value | None, sizes: Value, stated: Ints | None, **attributes: Any
) -> Value:
    """A ConvTranspose to these sizes. It is cropped at the start by the `stated` amounts, or else as by SAME."""
    extents = (np.array(filters.type.static_shape[2:]) - 1) * attributes.get("dilations", 1) + 1
    full = g.Add(g.Mul(g.Sub(g.Shape(x, start=2), 1), attributes["strides"]), extents)
    excess = g.Sub(full, sizes)
    before = g.Div(g.Max(excess, 0), 2) if stated is None else g.const(stated)
    after = g.Sub(excess, before)
    if before.is_constant and after.is_constant:
        pads, extra = (*before.ints, *(max(n, 0) for n in after.ints)), [max(-n, 0) for n in after.ints]
        return g.ConvTranspose(x, filters, bias, pads=pads, output_padding=extra, **attributes)
    y = g.Pad(g.ConvTranspose(x, filters, **attributes), g.Neg(g.vector(0, 0, before, 0, 0, after)))
    return y if bias is None else g.Add(y, from_axis(g, bias, 1, filters.rank))


@tf.translates("MaxPool", "MaxPool3D", "AvgPool", "AvgPool3D")
def pool(
    g: Builder,
    x: Value,
    *,
    node: Operation[SourceOp],
    ksize: Ints,
    strides: Ints,
    padding: str,
    explicit_paddings: Ints = (),
    data_format: str | None = None,
) -> Value:
    layout, combine = _format(node, data_format), g.MaxPool if node.kind.startswith("Max") else g.AveragePool
    window = _window(layout, strides, padding, explicit_paddings)
    return channels_first(g, x, layout, lambda x: combine(x, kernel_shape=_spatial(ksize, layout), **window))


@tf.translates("MaxPoolV2")
def pool_by_operands(
    g: Builder,
    x: Value,
    ksize: Value,
    strides: Value,
    *,
    node: Operation[SourceOp],
    padding: str,
    data_format: str = "NHWC",
) -> Value:
    return pool(g, x, node=node, ksize=ksize.ints, strides=strides.ints, padding=padding, data_format=data_format)


@tf.translates("MaxPoolWithArgmax")
def pool_with_indices(
    g: Builder,
    x: Value,
    *,
    ksize: Ints,
    strides: Ints,
    padding: str,
    Targmax: DType = INT64,
    include_batch_in_index: bool = False,
) -> tuple[Value, Value]:
    """The indices count through an NHWC image, or the whole batch, where the op set's count through NCHW."""
    require_rank(x, 4, 4)
    op = MaxPoolWithIndices(kernel_shape=_spatial(ksize, "NHWC"), **_window("NHWC", strides, padding, ()))
    maxima, indices = (move_axis(g, y, 1, -1, 4) for y in g.emit(op, move_axis(g, x, -1, 1, 4)))
    area, channels = g.Mul(g.dim(x, 1), g.dim(x, 2)), g.dim(x, 3)
    images = positions(g, g.dim(x, 0), trailing=3)
    pixels = g.Sub(indices, g.Mul(g.Add(g.Mul(images, channels), positions(g, channels)), area))
    pixels = g.Add(pixels, g.Mul(images, area)) if include_batch_in_index else pixels
    return maxima, g.cast(g.Add(g.Mul(pixels, channels), positions(g, channels)), Targmax)


def _patches(g: Builder, x: Value, kernel: Ints, window: dict[str, Any], fill: float) -> list[Value]:
    """For each place in the kernel, row by row, the elements of an NHWC tensor that it meets."""
    require_rank(x, 4, 4)
    strides, dilations = window["strides"], np.array(window.get("dilations", (1, 1)))
    reach = (np.array(kernel) - 1) * dilations
    if "auto_pad" in window:
        total = g.Max(g.Sub(reach, g.Mod(g.Sub(g.Shape(x, start=1, end=3), 1), strides)), 0)
        before = g.Div(total, 2)
        x = g.Pad(x, g.vector(0, before, 0, 0, g.Sub(total, before), 0), fill)
    if np.prod(kernel, dtype=object) > MOST_TAPS:
        raise Unsupported(f"its window has more than {MOST_TAPS} elements")
    starts = (place * dilations for place in np.ndindex(*kernel))
    return [g.Slice(x, at, np.where(at < reach, at - reach, BEYOND_ANY_AXIS), [1, 2], strides) for at in starts]


@tf.translates("ExtractImagePatches")
def image_patches(g: Builder, x: Value, *, ksizes: Ints, strides: Ints, rates: Ints, padding: str) -> Value:
    window = _window("NHWC", strides, padding, (), rates)
    return g.Concat(*_patches(g, x, _spatial(ksizes, "NHWC"), window, 0), axis=3)


@tf.translates("Dilation2D")
def grey_dilation(g: Builder, x: Value, w: Value, *, strides: Ints, rates: Ints, padding: str) -> Value:
    patches = _patches(g, x, w.type.static_shape[:2], _window("NHWC", strides, padding, (), rates), -np.inf)
    heights = g.Reshape(w, [len(patches), -1])
    return reduce(g.Max, (g.Add(patch, g.Gather(heights, place)) for place, patch in enumerate(patches)))
