"""Reads the binary files. Forks reuse field numbers, so nothing is taken from a caffemodel but names and blobs."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from mo.plugin import FLOAT32, FLOAT64, Array, Constant, Error, TensorType

from ...formats.protobuf import MappedMessage
from ...formats.schema import declare

_OLD_AXES = ("num", "channels", "height", "width")
_MESSAGES = declare(
    "caffe",
    {
        "Net": {"layers": (2, "V1Layer[]"), "layer": (100, "Layer[]")},
        "Layer": {"name": (1, "bytes"), "blobs": (7, "Blob[]")},
        "V1Layer": {"name": (4, "bytes"), "blobs": (6, "Blob[]"), "layer": (1, "V0Layer")},
        "V0Layer": {"name": (1, "bytes"), "blobs": (50, "Blob[]")},
        "Blob": {axis: (number, "int32") for number, axis in enumerate(_OLD_AXES, 1)}
        | {"data": (5, "float[]"), "shape": (7, "Shape"), "double_data": (8, "double[]")},
        "Shape": {"dim": (1, "int64[]")},
    },
    {},
)
_PAYLOADS = ("caffe.Blob.data", "caffe.Blob.double_data")


def read_weights(path: Path) -> dict[str, list[Constant]]:
    """The blobs of each layer that has any, by its name."""
    file = MappedMessage(path, _MESSAGES["Net"], _PAYLOADS, "a caffemodel")
    layers = [*file.message.layer, *(old.layer if old.HasField("layer") else old for old in file.message.layers)]
    named = ((layer.name.decode(errors="replace"), layer.blobs) for layer in layers if layer.blobs)
    return {name: [_read_blob(file, blob, f"layer '{name}' in {path}") for blob in blobs] for name, blobs in named}


def _read_blob(file: MappedMessage[Any], blob: Any, owner: str) -> Constant:
    is_old = any(map(blob.HasField, _OLD_AXES))
    shape = [getattr(blob, axis) for axis in _OLD_AXES] if is_old else list(blob.shape.dim)
    try:
        if min(shape, default=0) < 0:
            raise Error(f"it has the shape {shape}")
        if doubles := file.payload(blob, "double_data", FLOAT64, shape):
            return Constant.deferred(FLOAT32, shape, np.asarray, doubles)
        if floats := file.payload(blob, "data", FLOAT32, shape):
            return floats
        if len(numbers := blob.double_data or blob.data) != math.prod(shape):
            raise Error(f"{len(numbers)} numbers are stored for the shape {shape}")
    except Error as error:
        raise Error(f"Cannot read a blob of {owner}: {error}.") from error
    return Constant.of(np.array(numbers, FLOAT32).reshape(shape))


def read_mean_image(path: Path, offsets: tuple[int, int] | None, input: TensorType) -> Array:
    """The part of a mean image that lies under an input. `offsets` are its left and top edge."""
    file = MappedMessage(path, _MESSAGES["Blob"], _PAYLOADS, "a binaryproto")
    mean = _read_blob(file, file.message, str(path)).read()
    if mean.ndim < 2 or math.prod(mean.shape[:-3]) != 1:
        raise Error(f"{path} holds a blob of shape {list(mean.shape)}, which is not one image.")
    mean = mean.reshape(1, -1, *mean.shape[-2:])
    if input.rank != 4 or not input.with_shape(input.shape[2:]).is_static:
        raise Error(f"--mean_file needs an image input of fixed height and width, but the input is {input}.")
    height, width = input.static_dim(2), input.static_dim(3)
    left, top = offsets or ((mean.shape[3] - width) // 2, (mean.shape[2] - height) // 2)
    cropped = mean[:, :, top : top + height, left : left + width]
    if min(left, top) < 0 or input.contradicts(input.with_shape((input.shape[0], *cropped.shape[1:]))):
        place = f" at the offsets {offsets}" if offsets else ""
        raise Error(f"The mean image in {path} is {list(mean.shape[1:])}, and does not cover the input {input}{place}.")
    return cropped
