"""The constants of a model and of its bodies: each stored once, and streamed from where it lies."""

from collections.abc import Hashable, Iterator
from typing import Any, BinaryIO, NamedTuple

from mo.plugin import FLOAT16, STRING, Array, Constant, DType, Value, WeightPolicy, as_half, stored_bytes, stored_size
from mo.toolkit import Namespace

from ...formats.onnx import code_of, proto
from ...formats.protobuf import delimited_header

# Up to this size, constants with equal numbers are stored once, and always within the model's own file.
_SMALL_BYTES = 4096
_PAGE_BYTES = 4096
# ONNX Runtime makes initializers with such names, and fails where a model that it once optimised has them already.
_RUNTIME_NAMES = ("gemm_input_", "gemm_output_")
_INITIALIZER, _RAW_DATA = proto.GraphProto.INITIALIZER_FIELD_NUMBER, proto.TensorProto.RAW_DATA_FIELD_NUMBER


class _Large(NamedTuple):
    """`dtype` is the element type to store."""

    name: str
    constant: Constant
    dtype: DType

    @property
    def nbytes(self) -> int:
        return (
            stored_size(self.constant)
            if self.dtype == self.constant.dtype
            else self.constant.size * self.dtype.itemsize
        )

    def message(self) -> Any:
        return proto.TensorProto(name=self.name, dims=self.constant.shape, data_type=code_of(self.dtype))

    def header(self) -> bytes:
        """All that precedes the numbers in a field of `GraphProto`."""
        fields: bytes = self.message().SerializeToString() + delimited_header(_RAW_DATA, self.nbytes)
        return delimited_header(_INITIALIZER, len(fields) + self.nbytes) + fields

    def write(self, file: BinaryIO) -> None:
        for chunk in _raw_chunks(self.constant, self.dtype):
            file.write(chunk.data)


class Initializers:
    """Small constants go into the graph's message at once. Large ones wait for `write_inline` or `write_external`."""

    def __init__(self, graph: Any, namespace: Namespace, policy: WeightPolicy) -> None:
        self.graph, self.namespace, self.policy = graph, namespace, policy
        self._dtypes: dict[Value, DType] = {}
        # The nodes that widen weights again.
        self.casts: list[Any] = []
        self._names: dict[Hashable, str] = {}
        self._taken: set[str] = set()
        self._large: list[_Large] = []

    def name_of(self, value: Value) -> str:
        constant: Constant = value.producer.op.constant
        if value not in self._dtypes:
            self._dtypes[value] = self.policy.stored_dtype(value)
        half = self._dtypes[value] != constant.dtype
        is_small = constant.nbytes <= _SMALL_BYTES and constant.dtype != STRING
        key = (constant.dtype, constant.shape, constant.read().tobytes(), half) if is_small else (constant, half)
        if key not in self._names:
            wish = value.names[0] if value.names else value.producer.id
            name = self._names[key] = self.namespace.claim(f"_{wish}" if wish.startswith(_RUNTIME_NAMES) else wish)
            if half:
                self._add_compressed(name, constant)
            else:
                self._add(name, constant, constant.dtype)
        return self._names[key]

    def unshared(self, name: str, constant: Constant) -> str:
        """A stored constant's name for the first who asks, and that of a new copy for each of the others."""
        if name in self._taken:
            self._add(name := self.namespace.claim(name), constant, constant.dtype)
        self._taken.add(name)
        return name

    @property
    def inline_bytes(self) -> int:
        return sum(len(tensor.header()) + tensor.nbytes for tensor in self._large)

    def write_inline(self, file: BinaryIO) -> None:
        """Writes the large constants as fields of the graph's message."""
        for tensor in self._large:
            file.write(tensor.header())
            tensor.write(file)

    def write_external(self, file: BinaryIO, location: str) -> None:
        """Moves the large constants to a file of their own, aligned so that a runtime can map them."""
        for tensor in self._large:
            file.write(bytes(-file.tell() % _PAGE_BYTES))
            message = tensor.message()
            message.data_location = proto.TensorProto.EXTERNAL
            for key, value in {"location": location, "offset": file.tell(), "length": tensor.nbytes}.items():
                message.external_data.add(key=key, value=str(value))
            self.graph.initializer.append(message)
            tensor.write(file)
        self._large = []

    def _add(self, name: str, constant: Constant, dtype: DType) -> None:
        if constant.nbytes > _SMALL_BYTES and dtype != STRING:
            self._large.append(_Large(name, constant, dtype))
        else:
            fill_tensor(self.graph.initializer.add(name=name), constant, dtype)

    def _add_compressed(self, name: str, constant: Constant) -> None:
        self._add(stored := self.namespace.claim(f"{name}_fp16"), constant, FLOAT16)
        self.casts.append(proto.NodeProto(op_type="Cast", input=[stored], output=[name]))
        self.casts[-1].attribute.add(name="to", type=proto.AttributeProto.INT, i=code_of(constant.dtype))


def fill_tensor(message: Any, constant: Constant, dtype: DType) -> None:
    message.dims.extend(constant.shape)
    message.data_type = code_of(dtype)
    if dtype == STRING:
        message.string_data.extend(text.encode() if isinstance(text, str) else text for text in constant.read().flat)
    else:
        message.raw_data = b"".join(chunk.tobytes() for chunk in _raw_chunks(constant, dtype))


def _raw_chunks(constant: Constant, dtype: DType) -> Iterator[Array]:
    if dtype == constant.dtype:
        return stored_bytes(constant)
    return (half for half in map(as_half, constant.chunks()) if half is not None)  # it was checked that all fit
