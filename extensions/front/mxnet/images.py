"""Gluon's image transforms. They take one image or a batch, with the channels last until `to_tensor`."""

import numpy as np

from mo.plugin import FLOAT32, Builder, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import crop, is_float, resize_linear

from ..shared import flipped
from .dialect import Floats, Ints, ints, mxnet

_NEAREST, _BILINEAR = 0, 1


def _height_axis(x: Value) -> int:
    if x.rank not in (3, 4):
        raise ShapeError("it needs one image or a batch of them")
    return x.rank - 3


@mxnet.translates("_image_to_tensor")
def to_tensor(g: Builder, x: Value) -> Value:
    axis = _height_axis(x)
    return g.Div(g.Transpose(g.cast(x, FLOAT32), perm=[*range(axis), axis + 2, axis, axis + 1]), 255)


@mxnet.translates("_image_normalize")
def normalize(g: Builder, x: Value, *, mean: Floats = 0, std: Floats = 1) -> Value:
    if not is_float(x.dtype):
        raise Unsupported("it takes only floats")
    channels = x.type.static_dim(_height_axis(x))
    if any(np.size(numbers) not in (1, channels) for numbers in (mean, std)):
        raise ShapeError("it needs one mean and one deviation, or one for each channel")
    means, deviations = (np.resize(numbers, (channels, 1, 1)) for numbers in (mean, std))
    return g.Div(g.Sub(x, means), deviations)


@mxnet.translates("_image_flip_left_right", "_image_flip_top_bottom")
def flip(g: Builder, x: Value, *, node: Operation[SourceOp]) -> Value:
    if x.rank != 3:
        raise ShapeError("it needs one image")
    return flipped(g, x, [int(node.kind.endswith("right"))])


@mxnet.translates("_image_crop")
def crop_at(g: Builder, image: Value, *, x: int, y: int, width: int, height: int) -> Value:
    axis = _height_axis(image)
    return crop(g, image, [axis, axis + 1], g.const([y, x]), g.const([height, width]))


@mxnet.translates("_image_resize")
def resize(g: Builder, x: Value, *, size: Ints, keep_ratio: bool = False, interp: int = _BILINEAR) -> Value:
    """As OpenCV does it. `size` is the width and the height, or one number for both or for the shorter side."""
    axis = _height_axis(x)
    height, width = (ints(size) * 2)[1::-1]
    if keep_ratio and len(ints(size)) == 1:
        sides = x.type.static_dim(axis), x.type.static_dim(axis + 1)
        height, width = (side * width // min(sides) for side in sides)
    if interp == _NEAREST:
        for along, count in enumerate((height, width), axis):
            step = 1 / (count / x.type.static_dim(along))
            x = g.Gather(x, (np.arange(count) * step).astype(np.int64), axis=along)
        return x
    if interp != _BILINEAR or not is_float(x.dtype):
        raise Unsupported("only nearest resizing, and bilinear resizing of floats, are supported")
    planes = g.Transpose(x if axis else g.Unsqueeze(x, [0]), perm=[0, 3, 1, 2])
    resized = g.Transpose(resize_linear(g, planes, [height, width], "half_pixel"), perm=[0, 2, 3, 1])
    return resized if axis else g.Squeeze(resized, [0])
