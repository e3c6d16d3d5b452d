"""Convolutions."""

from collections.abc import Callable

from mo.opset import Conv, ConvTranspose
from mo.plugin import Builder, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import move_axis

from ..shared import with_channels_first
from .dialect import Ints, ints, mxnet, weight


def _channels_last(layout: str | None) -> bool:
    if layout not in (None, "NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"):
        raise Unsupported(f"the layout {layout} is not supported")
    return layout is not None and layout.endswith("C")


def in_layout(g: Builder, x: Value, layout: str | None, compute: Callable[[Value], Value]) -> Value:
    return with_channels_first(g, x, -1 if _channels_last(layout) else 1, compute)


@mxnet.translates("Convolution", "Convolution_v1", "Deconvolution")
def convolution(
    g: Builder,
    x: Value,
    w: Value | None = None,
    bias: Value | None = None,
    *,
    node: Operation[SourceOp],
    kernel: Ints,
    num_filter: int,
    stride: Ints = None,
    dilate: Ints = None,
    pad: Ints = None,
    num_group: int = 1,
    no_bias: bool | None = None,
    layout: str | None = None,
    adj: Ints = None,
    target_shape: Ints = None,
) -> Value:
    """Only Deconvolution has no bias by default."""
    transposed, sizes = node.kind == "Deconvolution", ints(kernel)
    if num_group < 1 or x.rank != len(sizes) + 2:
        raise ShapeError(f"it needs at least one group, and an input of rank {len(sizes) + 2}")
    op = (ConvTranspose if transposed else Conv)(
        kernel_shape=sizes, strides=ints(stride), dilations=ints(dilate), pads=ints(pad) * 2, group=num_group
    )

    def convolve(x: Value) -> Value:
        rows, columns = (x.shape[1], num_filter) if transposed else (num_filter, x.shape[1])
        if _channels_last(layout):
            weights = [move_axis(g, weight(g, w, (rows, *sizes, columns // num_group), x), -1, 1)]
        else:
            weights = [weight(g, w, (rows, columns // num_group, *sizes), x)]
        if not (transposed if no_bias is None else no_bias):
            weights.append(weight(g, bias, [num_filter], x, "bias"))
        return g.apply(_cropping(op, x, ints(adj), ints(target_shape)) if transposed else op, x, *weights)

    return in_layout(g, x, layout, convolve)


def _cropping(
    op: Conv | ConvTranspose, x: Value, adj: tuple[int, ...], target: tuple[int, ...]
) -> Conv | ConvTranspose:
    """A target shape overrides the padding, and takes an odd surplus from the start."""
    if not any(target):
        return op.replace(output_padding=adj if any(adj) else ())
    window = op.stated_window(x.type.with_shape(x.shape[2:]).static_shape, op.kernel_shape)
    surplus = [(axis.size - 1) * axis.stride + axis.extent - size for axis, size in zip(window, target, strict=True)]
    if any(isinstance(amount, int) and amount < 0 for amount in surplus):
        raise ShapeError(f"its target shape {list(target)} is too large")
    return op.replace(pads=[*((amount + 1) // 2 for amount in surplus), *(amount // 2 for amount in surplus)])
