"""Convolutions, and the ops that cut an image into patches and join those."""

import re
from collections.abc import Callable, Sequence
from math import prod
from typing import Any

from mo.opset import Conv, ConvTranspose, positions
from mo.plugin import Builder, ShapeError, Value
from mo.toolkit import crop

from .dialect import Ints, Node, aten
from .operands import per_axis, reshape, size_of, sizes_of
from .shapes import flatten, unflatten
from .slicing import write_along


def axis_count(node: Node) -> int:
    """How many axes an op works along, as its name says."""
    return int(re.findall(r"(\d)d", node.kind)[0])


def batched(g: Builder, x: Value, count: int, layer: Callable[[Value], Value]) -> Value:
    """Applies a layer over `count` axes to a tensor that may lack the batch axis."""
    return g.Squeeze(layer(g.Unsqueeze(x, [0])), [0]) if x.rank == count + 1 else layer(x)


@aten("conv1d", "conv2d", "conv3d", "convolution")
@aten("_convolution", ignores=["benchmark", "deterministic", "cudnn_enabled", "allow_tf32"])
def convolve(
    g: Builder,
    x: Value,
    weight: Value,
    *,
    bias: Value | None = None,
    stride: Ints = (1,),
    padding: Ints | str = (0,),
    dilation: Ints = (1,),
    transposed: bool = False,
    output_padding: Ints = (0,),
    groups: int = 1,
) -> Value:
    count, kernel = weight.rank - 2, weight.type.static_shape[2:] if padding == "same" else ()
    strides, dilations = per_axis(stride, count), per_axis(dilation, count)
    if padding == "same":
        totals = [(size - 1) * gap for size, gap in zip(kernel, dilations)]
        pads = [*(total // 2 for total in totals), *(total - total // 2 for total in totals)]
    elif isinstance(padding, str) and padding != "valid":
        raise ShapeError(f"'{padding}' is no kind of padding")
    else:
        pads = per_axis(0 if isinstance(padding, str) else padding, count) * 2
    window: dict[str, Any] = {"strides": strides, "dilations": dilations, "pads": pads, "group": groups}
    op = (
        ConvTranspose(**window, output_padding=tuple(per_axis(output_padding, count))) if transposed else Conv(**window)
    )
    return batched(g, x, count, lambda x: g.apply(op, x, weight, bias))


@aten("conv_transpose1d", "conv_transpose2d", "conv_transpose3d")
def convolve_backwards(g: Builder, x: Value, weight: Value, **arguments: Any) -> Value:
    return convolve(g, x, weight, transposed=True, **arguments)


def _patch_places(g: Builder, sizes: Sequence[Value], *window: Ints) -> Value:
    """Where each place of each patch lies in the flattened, padded image: `[places, patches]`."""
    lines = []
    for size, (kernel, gap, step) in zip(sizes, zip(*(per_axis(numbers, 2) for numbers in window))):
        starts = g.Range(0, g.Sub(size, (kernel - 1) * gap), step)
        lines.append(g.Add(g.Mul(positions(g, g.const(kernel), trailing=1), gap), starts))
    places = g.Add(g.Unsqueeze(g.Mul(lines[0], sizes[1]), [1, 3]), g.Unsqueeze(lines[1], [0, 2]))
    return g.Reshape(places, [prod(per_axis(window[0], 2)), -1])


@aten("im2col")
def to_patches(g: Builder, x: Value, kernel: Ints, dilation: Ints, padding: Ints, stride: Ints) -> Value:
    def cut(x: Value) -> Value:
        x = g.Pad(x, [0, 0, *per_axis(padding, 2)] * 2)
        places = _patch_places(g, [size_of(g, x, 2), size_of(g, x, 3)], kernel, dilation, stride)
        return flatten(g, g.Gather(flatten(g, x, start_dim=2), places, axis=2), start_dim=1, end_dim=2)

    return batched(g, x, 2, cut)


@aten("col2im")
def from_patches(g: Builder, x: Value, size: Ints, kernel: Ints, dilation: Ints, padding: Ints, stride: Ints) -> Value:
    margins = per_axis(padding, 2)
    sizes = [g.Add(each, 2 * margin) for each, margin in zip(size, margins, strict=True)]

    def join(x: Value) -> Value:
        places = flatten(g, _patch_places(g, sizes, kernel, dilation, stride))
        pieces = reshape(g, x, sizes_of(g, x)[0], -1, g.dim(places, 0))
        blank = g.Expand(g.const(0, x.dtype), g.vector(g.Shape(pieces, end=2), g.Mul(*sizes)))
        image = unflatten(g, write_along(g, blank, 2, places, pieces, "add"), 2, sizes)
        return crop(g, image, [2, 3], g.const(margins), g.vector(*size))

    return batched(g, x, 1, join)
