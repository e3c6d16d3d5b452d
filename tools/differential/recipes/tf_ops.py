"""TensorFlow's own ops."""

from operator import le
from typing import Any

import numpy as np

from ..case import Tensor
from ..draft import need
from ..tf_source import TfDraft
from .book import Book

TF = Book()
recipe = TF.recipe


@recipe(4)
def activation(d: TfDraft, x: Tensor) -> Tensor:
    name = d.pick("Relu6", "LeakyRelu", "Square", "Softmax", "LogSoftmax", "Expm1", "Rsqrt", "Log1p", "ClipByValue")
    if name == "ClipByValue":
        return d.op(name, x, -0.5, 0.75, exact=True)
    if name in ("Rsqrt", "Log1p"):
        x = d.op("Add", d.op("Square", x), 0.25)
    need(x.rank > d.spares_batch)
    return d.op(name, x, exact=name == "Relu6", **{"alpha": d.pick(0.25, 1.5)} if name == "LeakyRelu" else {})


@recipe(2, "fi")
def other_arithmetic(d: TfDraft, x: Tensor) -> Tensor:
    name = d.pick("SquaredDifference", "AddN", "FloorDiv", "FloorMod")
    return d.op(name, x, d.constant_for(x, positive=True) if name.startswith("Floor") else d.partner(x))


@recipe(2)
def along_an_axis(d: TfDraft, x: Tensor) -> Tensor:
    axis, name = d.axis(x), d.pick("ArgMax", "ArgMin", "TopKV2", "Cumsum", "ReverseV2")
    if name == "TopKV2":
        return d.op(name, x, d.random.randint(1, x.least(-1)), exact=True)
    if name == "Cumsum":
        return d.op(name, x, axis, exclusive=d.chance(), reverse=d.chance())
    return d.op(name, x, [axis] if name == "ReverseV2" else axis, exact=True)


@recipe(2, "i")
def one_hot(d: TfDraft, x: Tensor) -> Tensor:
    need(x.rank < 5)
    return d.op("OneHot", x, 4, 1.0, d.pick(0.0, -0.5), axis=d.pick(-1, *d.free_axes(x)), exact=True)


@recipe(4)
def per_channel(d: TfDraft, x: Tensor) -> Tensor:
    need(x.rank > 1)
    channels = d.fixed(x, -1)
    if x.rank != 4 or d.chance(0.3):
        return d.op("BiasAdd", x, d.weights(channels))
    if d.chance(0.15):
        return d.op("LRN", x, depth_radius=d.pick(1, 2), alpha=0.25, beta=d.pick(0.5, 0.75), bias=d.pick(1.0, 2.0))
    vectors = *d.weights(3, channels), d.weights(channels, positive=True)
    return d.op("FusedBatchNormV3", x, *vectors, epsilon=1e-2, is_training=False)


def _window(d: TfDraft, x: Tensor, dilation: int = 1) -> tuple[list[int], dict[str, Any]]:
    """The kernel, and the attributes."""
    need(x.rank in (4, 5))
    kernel, padding = d.ints(1, d.pick(1, 3, 3), x.rank - 2), d.pick("SAME", "SAME", "VALID")
    need(padding == "SAME" or all(x.least(1 + axis) > (size - 1) * dilation for axis, size in enumerate(kernel)))
    strides = d.ints(1, d.pick(1, 2, 3) if dilation == 1 else 1, x.rank - 2)
    # TensorFlow's own 3D kernels disagree on padding that would be negative.
    need(x.rank == 4 or padding == "VALID" or all(map(le, strides, kernel)))
    return kernel, {"strides": [1, *strides, 1], "padding": padding}


@recipe(8)
def convolution(d: TfDraft, x: Tensor) -> Tensor:
    dilation = d.pick(1, 1, 1, 2) if x.rank == 4 else 1
    (kernel, window), channels = _window(d, x, dilation), d.fixed(x, -1)
    if x.rank == 4 and dilation == 1 and d.chance(0.4):
        window["strides"][2] = window["strides"][1]
        return d.op("DepthwiseConv2dNative", x, d.weights(*kernel, channels, d.pick(1, 1, 2)), **window)
    weights = d.weights(*kernel, channels, d.pick(1, 2, 3, 4, 8, 16))
    return d.op(f"Conv{x.rank - 2}D", x, weights, dilations=[1, *[dilation] * len(kernel), 1], **window)


@recipe(2)
def transposed_convolution(d: TfDraft, x: Tensor) -> Tensor:
    need(x.rank == 4)
    (kernel, window), filters = _window(d, x), d.pick(1, 3, 4)
    sizes: list[Any] = []
    for axis, (size, stride) in enumerate(zip([1, *kernel], window["strides"])):
        extra = size - stride if window["padding"] == "VALID" else -d.random.randrange(stride)
        known = x.shape[axis]
        sizes.append([known * stride + extra] if known else d.op("Add", d.op("Mul", d.size(x, axis), stride), extra))
    shape = d.concat([*sizes, [filters]], 0) if None in x.shape[:3] else [*np.ravel(sizes), filters]
    return d.op("Conv2DBackpropInput", shape, d.weights(*kernel, filters, d.fixed(x, -1)), x, **window)


@recipe(4)
def pool(d: TfDraft, x: Tensor) -> Tensor:
    (kernel, window), name = _window(d, x), d.pick("MaxPool", "AvgPool")
    return d.op(name + "3D" * (x.rank == 5), x, ksize=[1, *kernel, 1], exact=name == "MaxPool", **window)


@recipe(4)
def resize(d: TfDraft, x: Tensor) -> Tensor:
    need(x.rank == 4)
    name, corners = d.pick("NearestNeighbor", "Bilinear"), d.pick("", "align_corners", "half_pixel_centers")
    sizes = d.ints(1, 9, 2) if d.chance(0.7) else d.op("Mul", d.gather(d.op("Shape", x), [1, 2], 0), 2)
    return d.op(f"Resize{name}", x, sizes, exact=name != "Bilinear", **{corners: True} if corners else {})


@recipe(4, "fib")
def slicing(d: TfDraft, x: Tensor) -> Tensor:
    count = d.pick(*d.free_axes(x)) + 1
    if d.chance(0.25):
        starts = [d.random.randrange(x.least(axis)) * (axis >= d.spares_batch) for axis in range(x.rank)]
        return d.op("Slice", x, starts, [d.pick(-1, -1, 1) if axis else -1 for axis in range(x.rank)], exact=True)

    def bits(probability: float) -> int:
        return sum(d.chance(probability) << axis for axis in range(d.spares_batch, count))

    masks = {"begin_mask": bits(0.6) | d.spares_batch, "end_mask": bits(0.6) | d.spares_batch}
    masks |= {"shrink_axis_mask": bits(0.15), "new_axis_mask": bits(0.08)}
    steps = [d.pick(1, 1, 1, 2, -1) if axis >= d.spares_batch else 1 for axis in range(count)]
    return d.op("StridedSlice", x, d.ints(-1, 1, count), d.ints(-1, 3, count), steps, exact=True, **masks)


@recipe(3, "fi")
def split_or_stack(d: TfDraft, x: Tensor) -> Tensor:
    axis, name = d.axis(x), d.pick("Split", "SplitV", "Unpack", "Pack", "Squeeze", "Squeeze")
    if name == "Split":
        return d.op(name, axis, x, num_split=2, exact=True)
    if name == "SplitV":
        return d.op(name, x, d.pick([1, -1], [-1, 2]), axis, num_split=2, exact=True)
    if name == "Pack":
        need(x.rank < 5)
        return d.op(name, x, d.partner(x), axis=axis, exact=True)
    need(d.fixed(x, axis) <= 3)
    return d.op(name, x, exact=True, **{"num": x.shape[axis], "axis": axis} if name == "Unpack" else {"axis": [axis]})


@recipe(3)
def padding(d: TfDraft, x: Tensor) -> Tensor:
    axes, mode = [axis % x.rank for axis in d.axes(x)], d.pick("", "", "value", "REFLECT", "SYMMETRIC")
    pads = [d.ints(0, 2 * (axis in axes), 2) for axis in range(x.rank)]
    if mode.isupper():
        return d.op("MirrorPad", x, pads, mode=mode, exact=True)
    return d.op("PadV2", x, pads, 1.5, exact=True) if mode else d.op("Pad", x, pads, exact=True)


@recipe(2, "fi")
def blocks(d: TfDraft, x: Tensor) -> Tensor:
    need(x.rank == 4)
    return d.op("SpaceToDepth" if d.fixed(x, -1) % 4 else "DepthToSpace", x, block_size=2, exact=True)


@recipe(1)
def dilation_through_the_batch(d: TfDraft, x: Tensor) -> Tensor:
    need(x.rank == 4)
    odd = [d.fixed(x, axis) % 2 for axis in (1, 2)]
    spread = d.op("SpaceToBatchND", x, [2, 2], [[2, 2 + extra] for extra in odd], exact=True)
    y = d.op("Conv2D", spread, d.weights(3, 3, d.fixed(x, -1), 2), strides=[1] * 4, padding="VALID")
    return d.op("BatchToSpaceND", y, [2, 2], [[0, extra] for extra in odd], exact=True)
