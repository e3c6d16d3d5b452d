"""Reads the binary files. Forks reuse field numbers, so nothing is taken from a caffemodel but names and blobs."""

import math
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mo.plugin import FLOAT16, FLOAT32, FLOAT64, Array, Constant, Error, TensorType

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
        | {"data": (5, "float[]"), "shape": (7, "Shape"), "double_data": (8, "double[]")}
        | {"raw_data_type": (10, "int32"), "raw_data": (12, "bytes")},
        "Shape": {"dim": (1, "int64[]")},
    },
    {},
)
_PAYLOADS = ("caffe.Blob.data", "caffe.Blob.double_data", "caffe.Blob.raw_data")
_RAW_TYPES = dict(enumerate((FLOAT64, FLOAT32, FLOAT16)))


class Weights(NamedTuple):
    """The blobs of each layer that has any, by its name."""

    blobs: dict[str, list[Constant]]
    # The names that several such layers bear.
    repeated: set[str]
    # Whether numbers are stored as bytes, as by NVIDIA's fork.
    is_raw: bool


def read_weights(path: Path) -> Weights:
    file = MappedMessage(path, _MESSAGES["Net"], _PAYLOADS, "a caffemodel")
    layers = [*file.message.layer, *(old.layer if old.HasField("layer") else old for old in file.message.layers)]
    named = [(layer.name.decode(errors="replace"), layer.blobs) for layer in layers if layer.blobs]
    return Weights(
        {name: [_read_blob(file, blob, f"layer '{name}' in {path}") for blob in blobs] for name, blobs in named},
        {name for name, count in Counter(name for name, _ in named).items() if count > 1},
        any(_is_raw(file, blob) for _, blobs in named for blob in blobs),
    )


def _is_raw(file: MappedMessage[Any], blob: Any) -> bool:
    return bool(blob.HasField("raw_data_type") and (blob.raw_data or file.payload(blob, "raw_data", np.uint8)))


def _read_blob(file: MappedMessage[Any], blob: Any, owner: str) -> Constant:
    is_old = any(map(blob.HasField, _OLD_AXES))
    shape = [getattr(blob, axis) for axis in _OLD_AXES] if is_old else list(blob.shape.dim)
    try:
        if min(shape, default=0) < 0:
            raise Error(f"it has the shape {shape}")
        stored = _stored_numbers(file, blob, shape)
    except Error as error:
        raise Error(f"Cannot read a blob of {owner}: {error}.") from error
    return stored if stored.dtype == FLOAT32 else Constant.deferred(FLOAT32, shape, np.asarray, stored)


def _stored_numbers(file: MappedMessage[Any], blob: Any, shape: list[int]) -> Constant:
    if _is_raw(file, blob):
        if (dtype := _RAW_TYPES.get(blob.raw_data_type)) is None:
            raise Error(f"its raw_data_type {blob.raw_data_type} is no type of floats")
        mapped = file.payload(blob, "raw_data", dtype, shape)
        numbers = np.frombuffer(blob.raw_data, dtype, len(blob.raw_data) // dtype.itemsize)
    else:
        mapped = file.payload(blob, "double_data", FLOAT64, shape) or file.payload(blob, "data", FLOAT32, shape)
        numbers = np.array(blob.double_data or blob.data, FLOAT32)
    if not mapped and len(numbers) != math.prod(shape):
        raise Error(f"{len(numbers)} numbers are stored for the shape {shape}")
    return mapped or Constant.of(numbers.reshape(shape))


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
