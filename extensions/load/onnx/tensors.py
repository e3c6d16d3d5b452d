"""Reads ONNX tensors and types, wherever their numbers are stored."""

import math
import mmap
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from mo.plugin import INT64, STRING, Constant, DType, Error, TensorType, map_file
from mo.toolkit import PACKED_BITS, unknown, unpacked

from ...formats.onnx import bodies_of, dtype_of, nested_nodes, proto
from ...formats.protobuf import MappedMessage

PAYLOADS = frozenset(f"onnx.TensorProto.{field}" for field in ("raw_data", "float_data", "double_data"))

# Where numbers are when they are not raw. All other types are in int32_data.
_TYPED_FIELDS = {"float32": "float_data", "float64": "double_data", "int64": "int64_data"}
_TYPED_FIELDS |= {"uint32": "uint64_data", "uint64": "uint64_data"}
_TYPED_FIELDS |= {"complex64": "float_data", "complex128": "double_data"}
# A sparse tensor is made dense, whatever the size of its file.
MOST_SPARSE_ELEMENTS = 1 << 28


def read_type(type: Any, *, is_input: bool = False) -> TensorType:
    """Each dim that is not a number is a new unknown: exporters reuse one name for different sizes."""
    tensor = type.tensor_type
    if not tensor.HasField("shape"):
        return TensorType(dtype_of(tensor.elem_type))
    dims = [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else unknown(dim.dim_param or None, is_input)
        for dim in tensor.shape.dim
    ]
    if is_input and len(dims) > 1 and dims[0] == 0:  # not an empty batch, but an old exporter's word for "dynamic"
        dims = [unknown() if dim == 0 else dim for dim in dims]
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
            stored = self._raw(tensor)
            return unpacked(stored, dtype, shape) if dtype.name in PACKED_BITS else stored
        except (Error, ValueError, OverflowError) as error:
            raise Error(f"Cannot read the tensor '{tensor.name}': {str(error).rstrip('.')}.") from error

    def read_sparse(self, sparse: Any) -> Constant:
        def densify(values: Any, indices: Any) -> Any:
            dense = np.zeros(shape, values.dtype)
            dense[np.unravel_index(indices, shape) if indices.ndim == 1 else tuple(indices.T)] = values
            return dense

        shape, values, indices = tuple(sparse.dims), self.read(sparse.values), self.read(sparse.indices)
        if min(shape, default=0) < 1 or math.prod(shape) > MOST_SPARSE_ELEMENTS:
            raise Error(f"The sparse tensor '{sparse.values.name}' of shape {list(shape)} cannot be made dense.")
        places, limits = indices.read(), math.prod(shape) if len(indices.shape) == 1 else shape
        fits = indices.dtype == INT64 and indices.shape in ((values.size,), (values.size, len(shape)))
        if not fits or np.any((places < 0) | (places >= limits)):
            raise Error(f"The indices of the sparse tensor '{sparse.values.name}' do not fit its shape or its values.")
        return Constant.deferred(values.dtype, shape, densify, values, indices)

    def self_contained(self, node: Any) -> Any:
        """A copy of a node's message that holds the numbers of all its tensors."""
        whole = self.file.restored(node)
        for each in nested_nodes([whole]):
            in_attributes = (tensor for attribute in each.attribute for tensor in (attribute.t, *attribute.tensors))
            for tensor in (*in_attributes, *(tensor for body in bodies_of(each) for tensor in body.initializer)):
                if tensor.data_location == proto.TensorProto.EXTERNAL:
                    tensor.raw_data = self._raw(tensor).read().tobytes()
                    tensor.ClearField("data_location")
                    tensor.ClearField("external_data")
        return whole

    def _raw(self, tensor: Any) -> Constant:
        """The numbers as they are stored: bytes, for a type that is packed."""
        dtype, shape = dtype_of(tensor.data_type), tuple(tensor.dims)
        if bits := PACKED_BITS.get(dtype.name):
            return self._stored(tensor, np.dtype(np.uint8), (-(-math.prod(shape) * bits // 8),))
        return self._stored(tensor, dtype, shape)

    def _stored(self, tensor: Any, dtype: DType, shape: tuple[int, ...]) -> Constant:
        if dtype == STRING:
            return Constant.of(np.array([text.decode() for text in tensor.string_data], STRING).reshape(shape))
        if tensor.data_location == proto.TensorProto.EXTERNAL:
            return self._in_external_file(tensor, dtype, shape)
        field = _TYPED_FIELDS.get(dtype.name, "int32_data")
        for name in "raw_data", field:
            if left := self.file.payload(tensor, name, dtype, shape):
                return left
        if tensor.HasField("raw_data"):
            return Constant.of(np.frombuffer(tensor.raw_data, dtype).reshape(shape))
        if dtype.kind == "c":
            return Constant.of(np.array(getattr(tensor, field), f"f{dtype.itemsize // 2}").view(dtype).reshape(shape))
        numbers = np.array(getattr(tensor, field), np.int32 if field == "int32_data" else dtype)
        if field == "int32_data":  # narrow floats are stored as their bits
            numbers = numbers.astype(f"u{dtype.itemsize}").view(dtype)
        return Constant.of(numbers.reshape(shape))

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
