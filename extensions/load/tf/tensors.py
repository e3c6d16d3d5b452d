"""Reads TensorFlow's types, shapes, tensors and attributes as plain values."""

import math
from functools import cache
from typing import Any

import numpy as np

from mo.plugin import STRING, UNKNOWN, Array, Constant, DType, Error
from mo.toolkit import dtype_named

from ...formats.protobuf import MappedMessage
from ..shared import as_written
from .schema import REFERENCE, TYPE_NAMES

# A few stored values can stand for a whole tensor. TensorFlow itself writes no larger one.
MOST_IMPLIED_BYTES = 2**31

_NUMPY_NAMES = {"float": "float32", "double": "float64", "half": "float16"}
_NOT_NUMBERS = {"invalid": UNKNOWN, "resource": UNKNOWN, "variant": UNKNOWN, "string": STRING}
# Where numbers are when they are not raw. Narrow floats are in half_val, as their bits, and all else in int_val.
_TYPED_FIELDS = {"float32": "float_val", "float64": "double_val", "complex64": "scomplex_val"}
_TYPED_FIELDS |= {"complex128": "dcomplex_val", "float16": "half_val", "bfloat16": "half_val", "object": "string_val"}
_TYPED_FIELDS |= {name: f"{name}_val" for name in ("int64", "bool", "uint32", "uint64")}


@cache
def dtype_of(number: int) -> DType:
    name = TYPE_NAMES[number % REFERENCE]
    if name in _NOT_NUMBERS:
        return _NOT_NUMBERS[name]
    return dtype_named(_NUMPY_NAMES.get(name, name.removeprefix("q")))


def read_shape(shape: Any) -> tuple[int, ...] | None:
    """-1 for an unknown dim, None for an unknown rank."""
    return None if shape.unknown_rank else tuple(dim.size for dim in shape.dim)


class TensorReader:
    """Reads the messages of one file. Without `file`, they hold all their numbers themselves."""

    def __init__(self, file: MappedMessage[Any] | None = None) -> None:
        self.file = file

    def whole(self, message: Any) -> Any:
        return self.file.restored(message) if self.file else message

    def attribute(self, attribute: Any) -> Any:
        """A list becomes a tuple, and a function its name."""
        for field, value in attribute.ListFields():
            if field.name == "list":
                return tuple(self._item(kind.name, item) for kind, items in value.ListFields() for item in items)
            return self._item(field.name, value)
        return None

    def _item(self, kind: str, item: Any) -> Any:
        match kind:
            case "s":
                return item.decode(errors="surrogateescape")
            case "f":
                return as_written(item)
            case "type":
                return dtype_of(item)
            case "shape":
                return read_shape(item)
            case "tensor":
                return None if dtype_of(item.dtype) == UNKNOWN else self.tensor(item)
            case "func":
                return item.name
        return item

    def tensor(self, tensor: Any) -> Constant:
        dtype, shape = dtype_of(tensor.dtype), read_shape(tensor.tensor_shape)
        if shape is None or min(shape, default=0) < 0:
            raise Error("its tensor has no valid shape")
        if self.file and (left := self.file.payload(tensor, "tensor_content", dtype, shape)):
            return left
        if content := tensor.tensor_content:
            if len(content) != math.prod(shape) * dtype.itemsize or dtype == STRING:
                raise Error(f"{len(content)} bytes are stored for {dtype}{list(shape)}")
            return Constant.of(np.frombuffer(content, dtype).reshape(shape))
        field = "float8_val" if "float8" in dtype.name else _TYPED_FIELDS.get(dtype.name, "int_val")
        listed = self.file.payload(tensor, field, dtype) if self.file else None
        return _filled(listed or Constant.of(_listed(getattr(tensor, field), field, dtype)), shape)


def _listed(values: Any, field: str, dtype: DType) -> Array:
    if dtype == STRING:
        return np.array([text.decode(errors="surrogateescape") for text in values], STRING)
    if field == "float8_val":
        return np.frombuffer(values, dtype)
    if dtype.kind == "c":
        return np.array(values, f"f{dtype.itemsize // 2}").view(dtype)
    return np.array(values).astype(np.uint16).view(dtype) if field == "half_val" else np.array(values, dtype)


def _filled(listed: Constant, shape: tuple[int, ...]) -> Constant:
    """The last value that is listed stands for all that follow it. With none, they are zero."""
    dtype, count = listed.dtype, math.prod(shape)
    if listed.size > count:
        raise Error(f"{listed.size} values are stored for {dtype}{list(shape)}")
    if count * dtype.itemsize > MOST_IMPLIED_BYTES:
        raise Error(f"{dtype}{list(shape)} is larger than the {MOST_IMPLIED_BYTES >> 30} GiB that a constant may be")
    if listed.size <= 1:
        value = listed.read().reshape(()) if listed.size else np.array("" if dtype == STRING else 0, dtype)
        return Constant.of(np.broadcast_to(value, shape))
    missing = count - listed.size
    return Constant.deferred(dtype, shape, lambda x: np.pad(x, (0, missing), "edge") if missing else x, listed)
