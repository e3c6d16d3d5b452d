"""Convolutions, and the patches that they read."""

from collections.abc import Sequence
from typing import Any, TypeVar

from mo.opset import Conv, ConvTranspose, Windowed
from mo.plugin import Builder, NotKnown, ShapeError, Value
from mo.toolkit import merge_axes

from ..shared import patches_as_channels
from .dialect import Ints, translates
from .operands import channels_first, choice, vector

WindowedT = TypeVar("WindowedT", bound=Windowed)


def window(
    count: int, strides: Sequence[int], paddings: Sequence[int], algorithm: str, dilations: Sequence[int] = ()
) -> dict[str, Any]:
    """The attributes of a window over `count` axes. Paddings are one amount for each axis, or a pair."""
    if algorithm == "SAME":  # it overrides the dilations too
        return {"strides": strides, "auto_pad": "SAME_UPPER"}
    pads = [*paddings] * 2 if len(paddings) == count else [*paddings[::2], *paddings[1::2]]
    pads = choice({"EXPLICIT": pads, "VALID": []}, algorithm, "padding")
    return {"strides": strides, "dilations": dilations, "pads": pads}


def with_one_window(op: WindowedT, x: Value, kernel: Sequence[int]) -> WindowedT:
    """Paddle's count of windows rounds towards zero, so one that overhangs the axis by less than a stride is kept."""
    if op.pads_to_same:
        return op
    axes = op.window(x.shape[2:], kernel)
    overhangs = (axis.extent - axis.size - axis.before - axis.after for axis in axes)
    extras = [n if isinstance(n, int) and 0 < n < axis.stride else 0 for n, axis in zip(overhangs, axes)]
    pads = [*(axis.before for axis in axes), *(axis.after + extra for axis, extra in zip(axes, extras))]
    return op.replace(pads=pads) if any(extras) else op


@translates("conv2d", "conv3d", "depthwise_conv2d")
def convolve(
    g: Builder,
    x: Value,
    weights: Value,
    *,
    strides: Sequence[int] = (),
    paddings: Sequence[int] = (),
    padding_algorithm: str = "EXPLICIT",
    dilations: Sequence[int] = (),
    groups: int = 1,
    data_format: str = "NCHW",
) -> Value:
    kernel = weights.type.static_shape[2:]
    op = Conv(**window(len(kernel), strides, paddings, padding_algorithm, dilations), group=groups)
    return channels_first(g, x, data_format, lambda x: g.apply(with_one_window(op, x, kernel), x, weights))


@translates("conv2d_transpose", "conv3d_transpose", "depthwise_conv2d_transpose")
def convolve_backwards(
    g: Builder,
    x: Value,
    weights: Value,
    sizes: Ints = (),
    *,
    strides: Sequence[int] = (),
    paddings: Sequence[int] = (),
    padding_algorithm: str = "EXPLICIT",
    output_padding: Sequence[int] = (),
    output_size: Sequence[int] = (),
    dilations: Sequence[int] = (),
    groups: int = 1,
    data_format: str = "NCHW",
) -> Value:
    op = ConvTranspose(**window(weights.rank - 2, strides, paddings, padding_algorithm, dilations), group=groups)
    wanted = output_size or vector(g, sizes).type.elements

    def layer(x: Value) -> Value:
        cropped = _cropped_as_padded(op, x, weights) if op.pads_to_same else op
        if not wanted:
            return g.apply(cropped.replace(output_padding=output_padding), x, weights)
        least = cropped.infer(x.type, weights.type).shape[2:]
        extras = x.type.with_shape(size - each for size, each in zip(wanted, least, strict=True)).static_shape
        if min(extras) < 0:
            raise ShapeError(f"its output size {list(wanted)} is less than {list(least)}")
        return g.apply(cropped.replace(output_padding=extras), x, weights)

    return channels_first(g, x, data_format, layer)


def _cropped_as_padded(op: ConvTranspose, x: Value, weights: Value) -> ConvTranspose:
    """SAME crops what a convolution would pad on the input, not on the result."""
    axes = Conv(strides=op.strides, auto_pad=op.auto_pad).window(x.shape[2:], weights.type.static_shape[2:])
    pads = [*(axis.before for axis in axes), *(axis.after for axis in axes)]
    if not all(isinstance(amount, int) for amount in pads):
        raise NotKnown("its SAME padding needs fixed sizes")
    return op.replace(auto_pad="NOTSET", pads=pads)


@translates("deformable_conv", ignores=["im2col_step"])
def convolve_at_offsets(
    g: Builder,
    x: Value,
    offsets: Value,
    weights: Value,
    mask: Value | None = None,
    *,
    strides: Sequence[int],
    paddings: Sequence[int],
    dilations: Sequence[int],
    groups: int,
    deformable_groups: int,
) -> Value:
    geometry = window(2, strides, paddings, "EXPLICIT", dilations)
    return g.DeformConv(x, weights, offsets, None, mask, **geometry, group=groups, offset_group=deformable_groups)


@translates("unfold")
def to_patches(
    g: Builder,
    x: Value,
    *,
    kernel_sizes: tuple[int, ...],
    strides: tuple[int, ...],
    paddings: tuple[int, ...],
    dilations: tuple[int, ...],
) -> Value:
    op = Conv(kernel_shape=kernel_sizes, strides=strides, pads=paddings, dilations=dilations)
    return merge_axes(g, patches_as_channels(g, op, x), 2)
