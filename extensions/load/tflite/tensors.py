"""Reads tensors: their types, their numbers, and what their integers stand for."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mo.plugin import FLOAT32, STRING, UNKNOWN, Constant, DType, Error, TensorType, Unsupported
from mo.toolkit import PACKED_BITS, is_float, name_of, unknown, unpacked

from ...formats.flatbuffer import Extent, Record
from ...formats.tflite import dtype_of
from .model import Model, item
from .sparsity import Sparsity


class Quantization(NamedTuple):
    """An integer stands for `(integer - zero) * scale`. The fields are those of DequantizeLinear."""

    scale: Constant
    zero: Constant
    axis: int = 0
    block_size: int = 0


class Tensor(NamedTuple):
    """What the file says of a tensor. Its shape may be stale."""

    type: TensorType
    quantization: Quantization | None = None


class TensorReader:
    """Reads the tensors of one subgraph, by index."""

    def __init__(self, model: Model, records: Sequence[Record]) -> None:
        self.model, self.records = model, records
        # In older files, no shape means a scalar.
        self.tells_ranks = any(record["has_rank"] for record in records)

    def record(self, index: int) -> Record:
        return item(self.records, index, "tensor")

    def type(self, index: int) -> TensorType:
        record = self.record(index)
        try:
            dtype = dtype_of(record["type"])
        except Unsupported:
            dtype = STRING if record["type"] == "string" else UNKNOWN
        sizes = record["shape_signature"].tolist() or record["shape"].tolist()
        if not sizes and self.tells_ranks and not record["has_rank"]:
            return TensorType(dtype)
        return TensorType(dtype, [size if size >= 0 else unknown(low=1) for size in sizes])

    def is_constant(self, index: int) -> bool:
        record = self.record(index)
        return bool(
            self.model.data_of(record) or record["external_buffer"] or record["sparsity"] or 0 in record["shape"]
        )

    def constant(self, index: int) -> Constant:
        record = self.record(index)
        dtype, shape, extent = dtype_of(record["type"]), record["shape"].tolist(), self.model.data_of(record)
        if record["external_buffer"]:
            raise Unsupported("its numbers are in another file")
        if min(shape, default=0) < 0:
            raise Error(f"{shape} is no shape")
        if record["sparsity"] is None:
            return self._stored(extent, dtype, shape)
        sparsity = Sparsity(record["sparsity"], shape)
        return sparsity.dense(self._stored(extent, dtype, [len(sparsity.places())]))

    def _stored(self, extent: Extent | None, dtype: DType, shape: Sequence[int]) -> Constant:
        (offset, size), bits = extent or (0, 0), PACKED_BITS.get(name_of(dtype))
        if size != -(-math.prod(shape) * (bits or 8 * dtype.itemsize) // 8):
            raise Error(f"{size} bytes are stored for {dtype}{list(shape)}")
        if bits:
            return unpacked(Constant.mapped(self.model.mapping, offset, np.uint8, [size]), dtype, shape)
        return Constant.mapped(self.model.mapping, offset, dtype, shape)

    def quantization(self, index: int) -> Quantization | None:
        """Other tensors than those of integers may have parameters too, which mean nothing."""
        stated, type = self.record(index)["quantization"], self.type(index)
        if stated is None or type.dtype in (UNKNOWN, STRING, bool) or is_float(type.dtype):
            return None
        if stated["details"] is not None:
            return self._in_blocks(type, *stated["details"])
        scale, zero = stated["scale"], stated["zero_point"]
        if not scale.any():
            return None
        if not np.isfinite(scale).all() or scale.min() < 0 or len(zero) not in (0, 1, len(scale)):
            raise Error("its scales are not all positive numbers, or lack a zero point each")
        narrow = zero.astype(type.dtype)
        if (narrow.astype(zero.dtype) != zero).any():
            raise Error(f"its zero point does not fit {type.dtype}")
        shape = scale.shape if len(scale) > 1 else ()
        zeros = np.resize(narrow, shape) if len(zero) else np.zeros(shape, type.dtype)
        # Some converters give a bias the axis of its filter.
        axis = stated["axis"] if len(type.dims or ()) > 1 else 0
        return Quantization(Constant.of(scale.reshape(shape)), Constant.of(zeros), axis)

    def _in_blocks(self, type: TensorType, scheme: str, details: Record) -> Quantization:
        if scheme != "Blockwise" or details["zero_points"] >= 0 or details["block_shape"].size:
            raise Unsupported("its scheme of quantisation is not supported")
        (*rows, columns), size, stored = type.static_shape, details["block_size"], self.constant(details["scales"])
        if size < 1 or columns % size or stored.size != math.prod(shape := (*rows, columns // size)):
            raise Error(f"it does not have one scale for each block of {size}")
        scale = Constant.deferred(FLOAT32, shape, np.asarray, stored)
        return Quantization(scale, Constant.of(np.broadcast_to(np.zeros((), type.dtype), shape)), len(rows), size)
