"""Reads ONNX tensors and types, wherever their numbers are stored."""

import math
import mmap
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from mo.graph.constants import Constant
from mo.graph.dims import unknown
from mo.graph.types import STRING, DType, TensorType
from mo.utils.error import Error
from mo.utils.files import map_file

from ...formats.onnx import dtype_of, proto
from ...formats.protobuf import MappedMessage

PAYLOADS = frozenset(f"onnx.TensorProto.{field}" for field in ("raw_data", "float_data", "double_data"))

# Where numbers are when they are not raw. All other types are in int32_data.
_TYPED_FIELDS = {"float32": "float_data", "float64": "double_data", "int64": "int64_data"}
_TYPED_FIELDS |= {"uint32": "uint64_data", "uint64": "uint64_data"}
_TYPED_FIELDS |= {"complex64": "float_data", "complex128": "double_data"}
_PACKED_BITS = {"int4": 4, "uint4": 4, "float4_e2m1fn": 4, "int2": 2, "uint2": 2}


def read_type(type: Any, *, is_input: bool = False) -> TensorType:
    """Each dim that is not a positive number is a new unknown: exporters reuse one name for different sizes."""
    tensor = type.tensor_type
    if not tensor.HasField("shape"):
        return TensorType(dtype_of(tensor.elem_type))
    dims = (
        dim.dim_value if dim.dim_value > 0 else unknown(dim.dim_param or None, int(is_input))
        for dim in tensor.shape.dim
    )
    return TensorType(dtype_of(tensor.elem_type), dims)


class TensorReader:
    def __init__(self, file: MappedMessage[Any], path: Path, source_files: list[Path]) -> None:
        self.file, self.path, self.source_files = file, path, source_files
        self._external: dict[str, mmap.mmap] = {}

    def read(self, tensor: Any) -> Constant:
        try:
            dtype, shape = dtype_of(tensor.data_type), tuple(tensor.dims)
            if not tensor.data_type or min(shape, default=0) < 0:
                raise Error("it has no valid type")
            if dtype.name in _PACKED_BITS:
                return self._unpack(tensor, dtype, shape, _PACKED_BITS[dtype.name])
            return self._stored(tensor, dtype, shape)
        except (Error, ValueError, OverflowError) as error:
            raise Error(f"Cannot read the tensor '{tensor.name}': {str(error).rstrip('.')}.") from error

    def read_sparse(self, sparse: Any) -> Constant:
        def densify(values: Any, indices: Any) -> Any:
            dense = np.zeros(shape, values.dtype)
            dense[np.unravel_index(indices, shape) if indices.ndim == 1 else tuple(indices.T)] = values
            return dense

        shape, values = tuple(sparse.dims), self.read(sparse.values)
        return Constant.deferred(values.dtype, shape, densify, values, self.read(sparse.indices))

    def _stored(self, tensor: Any, dtype: DType, shape: tuple[int, ...]) -> Constant:
        if dtype == STRING:
            return Constant.of(np.array([text.decode() for text in tensor.string_data], STRING).reshape(shape))
        if tensor.data_location == proto.TensorProto.EXTERNAL:
            return self._in_external_file(tensor, dtype, shape)
        field = _TYPED_FIELDS.get(dtype.name, "int32_data")
        if left := self.file.payload(tensor, "raw_data", dtype, shape) or self.file.payload(
            tensor, field, dtype, shape
        ):
            return left
        if tensor.HasField("raw_data"):
            return Constant.of(np.frombuffer(tensor.raw_data, dtype).reshape(shape))
        if dtype.kind == "c":
            return Constant.of(np.array(getattr(tensor, field), f"f{dtype.itemsize // 2}").view(dtype).reshape(shape))
        numbers = np.array(getattr(tensor, field), np.int32 if field == "int32_data" else dtype)
        if field == "int32_data":  # narrow floats are stored as their bits
            numbers = numbers.astype(f"u{dtype.itemsize}").view(dtype)
        return Constant.of(numbers.reshape(shape))

    def _unpack(self, tensor: Any, dtype: DType, shape: tuple[int, ...], bits: int) -> Constant:
        def unpack(packed: Any) -> Any:
            fields = packed[:, None] >> np.arange(0, 8, bits, dtype=np.uint8) & (1 << bits) - 1
            return fields.reshape(-1)[:count].view(dtype)

        count = math.prod(shape)
        return Constant.deferred(
            dtype, shape, unpack, self._stored(tensor, np.dtype(np.uint8), (-(-count * bits // 8),))
        )

    def _in_external_file(self, tensor: Any, dtype: DType, shape: tuple[int, ...]) -> Constant:
        entries = {entry.key: entry.value for entry in tensor.external_data}
        offset, size = int(entries.get("offset", 0)), math.prod(shape) * dtype.itemsize
        if not size:
            return Constant.of(np.zeros(shape, dtype))
        location = entries.get("location", "")
        if location not in self._external:
            self.source_files.append(self._beside_the_model(location))
            self._external[location] = map_file(self.source_files[-1])
        if int(entries.get("length", size)) != size or not 0 <= offset <= len(self._external[location]) - size:
            raise Error(f"the external data file {location} is cut short, or belongs to another model")
        return Constant.mapped(self._external[location], offset, dtype, shape)

    def _beside_the_model(self, location: str) -> Path:
        relative = PureWindowsPath(location)  # reads both kinds of separator
        if relative.anchor or ".." in relative.parts:
            raise Error(f"its external data '{location}' lies outside the model's folder")
        path = self.path.parent.joinpath(*relative.parts)
        # In the Hugging Face cache the model is a link too, and both lead into one folder of blobs.
        if not any(map(path.resolve().is_relative_to, (self.path.parent.resolve(), self.path.resolve().parent))):
            raise Error(f"its external data '{location}' is a link that leads outside the model's folder")
        if not path.is_file():
            raise Error(f"its external data file {path} is missing")
        return path
