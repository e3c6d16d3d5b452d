"""Convolutions, inner products and embeddings."""

from collections.abc import Sequence
from typing import Any

from mo.opset import Conv, ConvTranspose
from mo.plugin import INT64, Builder, Error, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import dense, merge_axes, normal_axis, product

from ..shared import patches_as_channels
from .dialect import bottoms_and_blobs, caffe, fit_blobs, require_own_top


def per_axis(name: str, count: int, sizes: Sequence[int], height: int | None, width: int | None) -> tuple[int, ...]:
    """A window's setting, from one number, one per axis, or `*_h` and `*_w`. Empty if none is given."""
    if height is not None or width is not None:
        if count != 2 or sizes:
            raise Error(f"{name}_h and {name}_w are for two axes, and exclude another {name}")
        return height or 0, width or 0
    if len(sizes) not in (0, 1, count):
        raise Error(f"it has {len(sizes)} values of {name} for {count} axes")
    return tuple(sizes) * count if len(sizes) == 1 else tuple(sizes)


@caffe.translates(
    "Convolution",
    "Deconvolution",
    "ConvolutionDepthwise",
    "DepthwiseConvolution",
    "Im2col",
    ignores=("force_nd_im2col",),
)
def convolution(
    g: Builder,
    *inputs: Value,
    node: Operation[SourceOp],
    num_output: int = 0,
    bias_term: bool = True,
    group: int | None = None,
    kernel_size: tuple[int, ...] = (),
    kernel_h: int | None = None,
    kernel_w: int | None = None,
    stride: tuple[int, ...] = (),
    stride_h: int | None = None,
    stride_w: int | None = None,
    pad: tuple[int, ...] = (),
    pad_h: int | None = None,
    pad_w: int | None = None,
    dilation: tuple[int, ...] = (),
    hole: int | None = None,
    axis: int = 1,
) -> list[Value]:
    """Each bottom gives one top, through the same weights. DeepLab's first fork calls the dilation `hole`."""
    bottoms, blobs = bottoms_and_blobs(node, inputs)
    x = bottoms[0]
    if normal_axis(axis, x.rank) != 1:
        raise Unsupported("its channels must be on axis 1")
    count = x.rank - 2
    kernel = per_axis("kernel", count, kernel_size, kernel_h, kernel_w)
    geometry: dict[str, Any] = {
        "kernel_shape": kernel,
        "strides": per_axis("stride", count, stride, stride_h, stride_w),
        "pads": per_axis("pad", count, pad, pad_h, pad_w) * 2,
        "dilations": per_axis("dilation", count, [hole] if hole else dilation, None, None),
    }
    if not kernel:
        raise Error("it has no kernel size")
    if max(kernel) == 1:  # a larger one works on a copy
        require_own_top(node)
    if node.kind == "Im2col":
        return [patches_as_channels(g, Conv(**geometry), x)]
    if group is None:
        group = x.type.static_dim(1) if "Depthwise" in node.kind else 1
    if min(group, num_output) < 1 or num_output % group:
        raise ShapeError(f"{num_output} outputs cannot be split into {group} groups")
    transposed = node.kind == "Deconvolution"
    channels = (x.shape[1], num_output // group) if transposed else (num_output, x.shape[1] // group)
    weights = fit_blobs(g, blobs, (*channels, *kernel), [num_output] if bias_term else None)
    op = (ConvTranspose if transposed else Conv)(group=group, **geometry)
    return [g.apply(op, bottom, *weights) for bottom in bottoms]


@caffe.translates("InnerProduct")
def inner_product(
    g: Builder,
    x: Value,
    *blobs: Value,
    node: Operation[SourceOp],
    num_output: int,
    bias_term: bool = True,
    axis: int = 1,
    transpose: bool = False,
) -> Value:
    require_own_top(node)
    size = product(x.shape[normal_axis(axis, x.rank) :])
    shape = (size, num_output) if transpose else (num_output, size)
    weights, *bias = fit_blobs(g, blobs, shape, [num_output] if bias_term else None)
    return dense(g, merge_axes(g, x, axis), weights, next(iter(bias), None), transposed=not transpose)


@caffe.translates("Embed")
def embed(g: Builder, ids: Value, *blobs: Value, num_output: int, input_dim: int, bias_term: bool = True) -> Value:
    table, *bias = fit_blobs(g, blobs, (input_dim, num_output), [num_output] if bias_term else None)
    rows = g.Gather(table, g.cast(ids, INT64))
    return g.Add(rows, *bias) if bias else rows
