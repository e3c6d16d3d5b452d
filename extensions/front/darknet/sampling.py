"""Layers that shrink or enlarge an image, or trade its pixels for channels."""

import numpy as np

from mo.opset import AveragePool, MaxPool, Pool
from mo.plugin import FLOAT32, Builder, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import affine, crop, repeat_pixels

from .dialect import darknet, refuse_options, require_multiple


def blur(g: Builder, x: Value, antialiasing: int, strides: tuple[int, int]) -> Value:
    """Takes the strides in place of the layer that has this option."""
    if antialiasing == 2:
        return g.AveragePool(x, kernel_shape=(2, 2), strides=strides)
    channels, taps = x.type.static_dim(1), np.array([0.25, 0.5, 0.25], FLOAT32)
    kernels = np.broadcast_to(np.outer(taps, taps), (channels, 1, 3, 3))
    return g.Conv(x, kernels, group=channels, strides=strides, pads=[1] * 4)


def _pool(g: Builder, kind: type[Pool], x: Value, size: int, strides: tuple[int, int], padding: int | None) -> Value:
    """`padding` is the amount on both sides together, and takes no part in a window."""
    total = size - 1 if padding is None else padding
    before, after = total // 2, total - total // 2
    if total < 0 or after >= size:
        raise Unsupported(f"its padding must be from 0 to {2 * (size - 1)}")
    return g.apply(kind(kernel_shape=(size, size), strides=strides, pads=(before, before, after, after)), x)


@darknet.translates("maxpool")
def maxpool(
    g: Builder,
    x: Value,
    *,
    size: int | None = None,
    stride: int = 1,
    stride_x: int | None = None,
    stride_y: int | None = None,
    padding: int | None = None,
    antialiasing: int = 0,
    maxpool_depth: int = 0,
    out_channels: int = 1,
    maxpool_zero_nonmax: int = 0,
) -> Value:
    refuse_options(maxpool_zero_nonmax=maxpool_zero_nonmax)
    if maxpool_depth:
        refuse_options(antialiasing=antialiasing)
        return _pool_channels(g, x, out_channels)
    strides = (stride_y or stride, stride_x or stride)
    y = _pool(g, MaxPool, x, size or stride, (1, 1) if antialiasing else strides, padding)
    return blur(g, y, antialiasing, strides) if antialiasing else y


def _pool_channels(g: Builder, x: Value, count: int) -> Value:
    """Each of the `count` channels is the maximum of every `count`th."""
    require_multiple("channels", count, x.shape[1])
    blocks = g.Reshape(x, [0, x.type.static_dim(1) // count, count, -1])
    return g.Reshape(g.ReduceMax(blocks, [1]), g.vector(0, count, g.Shape(x, start=2)))


@darknet.translates("local_avgpool")
def local_avgpool(
    g: Builder,
    x: Value,
    *,
    size: int | None = None,
    stride: int = 1,
    stride_x: int | None = None,
    stride_y: int | None = None,
    padding: int | None = None,
) -> Value:
    return _pool(g, AveragePool, x, size or stride, (stride_y or stride, stride_x or stride), padding)


@darknet.translates("avgpool")
def avgpool(g: Builder, x: Value) -> Value:
    return g.GlobalAveragePool(x)


@darknet.translates("upsample")
def upsample(g: Builder, x: Value, *, stride: int = 2, scale: float = 1) -> Value:
    """A negative stride adds up blocks of pixels instead."""
    if stride > 0:
        return affine(g, repeat_pixels(g, x, (stride, stride)), scale)
    require_multiple("height and width", -stride, *x.shape[2:])
    return affine(g, g.AveragePool(x, kernel_shape=[-stride] * 2, strides=[-stride] * 2), scale * stride**2)


@darknet.translates("crop", ignores=("angle", "exposure", "flip", "saturation", "shift"))
def crop_centre(g: Builder, x: Value, *, crop_height: int = 1, crop_width: int = 1, noadjust: int = 0) -> Value:
    """Also stretches the range from 0 to 1 so that it starts at -1."""
    sizes = g.const([crop_height, crop_width])
    if any(isinstance(size, int) and size < kept for size, kept in zip(x.shape[2:], sizes.ints)):
        raise ShapeError(f"its input is smaller than {crop_height} by {crop_width}")
    y = crop(g, x, [2, 3], g.Div(g.Sub(g.Shape(x, start=2), sizes), 2), sizes)
    return y if noadjust else affine(g, y, 2, -1)


@darknet.translates("reorg", "reorg3d")
def reorg(
    g: Builder,
    x: Value,
    *,
    node: Operation[SourceOp],
    stride: int = 1,
    reverse: int = 0,
    flatten: int = 0,
    extra: int = 0,
) -> Value:
    """Each kind is a true rearrangement of blocks in one direction. In the other, it misreads its input's shape."""
    refuse_options(flatten=flatten, extra=extra)
    if node.kind == "reorg" and reverse:
        return g.DepthToSpace(x, blocksize=stride)
    if node.kind == "reorg3d" and not reverse:
        return g.SpaceToDepth(x, blocksize=stride)
    require_multiple("channels", stride ** (4 if reverse else 2), x.shape[1])
    channels, image = x.type.static_dim(1), g.Shape(x, start=2)
    shallow = g.vector(0, channels // stride**2, g.Mul(image, stride))
    if reverse:
        return g.Reshape(g.DepthToSpace(g.Reshape(x, shallow), blocksize=stride), shallow)
    require_multiple("height and width", stride, *x.shape[2:])
    deep = g.vector(0, channels * stride**2, g.Div(image, stride))
    return g.Reshape(g.SpaceToDepth(g.Reshape(x, shallow), blocksize=stride), deep)
