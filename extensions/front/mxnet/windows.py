"""Convolutions and pools."""

import math
from collections.abc import Callable

import numpy as np

from mo.opset import AveragePool, Conv, ConvTranspose, MaxPool, Pool
from mo.plugin import Builder, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import affine, pool_keeping_empty_windows

from .dialect import Ints, ints, mxnet, weight

# Uneven adaptive pooling multiplies by a matrix of the axis's old size by its new one.
_MOST_AVERAGING_WEIGHTS = 1 << 24


def _channels_last(layout: str | None) -> bool:
    if layout not in (None, "NCW", "NCHW", "NCDHW", "NWC", "NHWC", "NDHWC"):
        raise Unsupported(f"the layout {layout} is not supported")
    return layout is not None and layout.endswith("C")


def _to_channels_first(g: Builder, x: Value) -> Value:
    return g.Transpose(x, perm=[0, x.rank - 1, *range(1, x.rank - 1)])


def _in_layout(g: Builder, x: Value, layout: str | None, compute: Callable[[Value], Value]) -> Value:
    if not _channels_last(layout):
        return compute(x)
    return g.Transpose(compute(_to_channels_first(g, x)), perm=[0, *range(2, x.rank), 1])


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
            weights = [_to_channels_first(g, weight(g, w, (rows, *sizes, columns // num_group), x))]
        else:
            weights = [weight(g, w, (rows, columns // num_group, *sizes), x)]
        if not (transposed if no_bias is None else no_bias):
            weights.append(weight(g, bias, [num_filter], x, "bias"))
        return g.apply(_cropping(op, x, ints(adj), ints(target_shape)) if transposed else op, x, *weights)

    return _in_layout(g, x, layout, convolve)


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


@mxnet.translates("Pooling", "Pooling_v1")
def pooling(
    g: Builder,
    x: Value,
    *,
    kernel: Ints = None,
    pool_type: str = "max",
    global_pool: bool = False,
    pooling_convention: str = "valid",
    stride: Ints = None,
    pad: Ints = None,
    p_value: int | None = None,
    count_include_pad: bool | None = None,
    layout: str | None = None,
) -> Value:
    if pool_type not in ("max", "avg", "sum", "lp") or (pool_type == "lp" and not p_value):
        raise Unsupported(f"the pool type '{pool_type}' is not supported, or lacks its p_value")
    if not global_pool and pooling_convention not in ("valid", "full", "same"):
        raise Unsupported(f"the pooling convention '{pooling_convention}' is not supported")
    sizes, strides, pads = ints(kernel), ints(stride) or (1,) * len(ints(kernel)), ints(pad) or (0,) * len(ints(kernel))

    def slide(op: Pool, x: Value) -> Value:
        op = op.replace(kernel_shape=sizes, strides=strides, pads=pads * 2)
        if pooling_convention == "same":  # all that is missing is added at the end
            return g.apply(op.replace(pads=(*pads, *(pad + size - 1 for pad, size in zip(pads, sizes)))), x)
        return pool_keeping_empty_windows(g, op.replace(ceil_mode=int(pooling_convention == "full")), x)

    def add_up(x: Value) -> Value:
        if global_pool:
            return g.ReduceSum(x, range(2, x.rank))
        # With the overhang as padding, every window has the same divisor.
        after = (pad + (step - 1) * (pooling_convention == "full") for pad, step in zip(pads, strides))
        padded = g.Pad(x, [0, 0, *pads, 0, 0, *after])
        return affine(g, g.AveragePool(padded, kernel_shape=sizes, strides=strides), math.prod(sizes))

    def pool(x: Value) -> Value:
        if pool_type == "max":
            return g.GlobalMaxPool(x) if global_pool else slide(MaxPool(), x)
        if pooling_convention == "same" and not global_pool:
            raise Unsupported("the pooling convention 'same' is only for max pooling")
        if pool_type == "avg":
            counted = any(pads) and count_include_pad in (None, True)
            return g.GlobalAveragePool(x) if global_pool else slide(AveragePool(count_include_pad=int(counted)), x)
        if pool_type == "sum" or not p_value or p_value == 1:
            return add_up(x)
        total = add_up(g.Pow(x, g.const(p_value, x.dtype)))
        return g.Mul(g.Sign(total), g.Pow(g.Abs(total), g.const(1 / p_value, x.dtype)))

    return _in_layout(g, x, layout, pool)


@mxnet.translates("_contrib_AdaptiveAvgPooling2D")
def adaptive_average(g: Builder, x: Value, *, output_size: Ints = None) -> Value:
    counts = ((ints(output_size) or (1,)) * 2)[:2]
    if counts == (1, 1):
        return g.GlobalAveragePool(x)
    sizes = x.type.static_dim(2), x.type.static_dim(3)
    if min(counts) < 1 or max(counts) * max(sizes) > _MOST_AVERAGING_WEIGHTS:
        raise Unsupported(f"the output size {list(counts)} is not supported")
    if not any(size % count for size, count in zip(sizes, counts)):
        kernel = [size // count for size, count in zip(sizes, counts)]
        return g.AveragePool(x, kernel_shape=kernel, strides=kernel)
    matrices = []
    for size, count in zip(sizes, counts):
        cells, places = np.arange(count)[:, None], np.arange(size)
        inside = (places >= cells * size // count) & (places * count < (cells + 1) * size)
        matrices.append(inside / inside.sum(1, keepdims=True))
    return g.MatMul(matrices[0], g.MatMul(x, matrices[1].T))
