"""The weights of a file. They are streamed after its tables, which point forward to them."""

import struct
from typing import BinaryIO, NamedTuple

from mo.plugin import Constant, DType, as_half, stored_bytes, stored_size

from ...formats.flatbuffer import ALIGNMENT, Extent, Record

# Offsets within a FlatBuffer are signed words.
MOST_FLATBUFFER_BYTES = 2**31 - 1
_SHARED_UP_TO_BYTES = 4096
_LENGTH = struct.Struct("<I")
# XNNPACK may read this far past the end of a tensor.
_SPARE_BYTES = 16


class _Buffer(NamedTuple):
    constant: Constant
    dtype: DType
    extent: Extent


class Buffers:
    """Number 0 is the empty one."""

    def __init__(self) -> None:
        self._buffers: list[_Buffer] = []
        self._numbers: dict[object, int] = {}
        self._end = 0

    def add(self, constant: Constant, dtype: DType) -> int:
        """The number of a constant that is stored in its own type, or in FP16."""
        is_small = constant.nbytes <= _SHARED_UP_TO_BYTES
        key = (constant.dtype, constant.read().tobytes() if is_small else constant, dtype)
        if key not in self._numbers:
            size = stored_size(constant) if dtype == constant.dtype else constant.size * dtype.itemsize
            offset = self._end + _LENGTH.size + -(self._end + _LENGTH.size) % ALIGNMENT
            self._buffers.append(_Buffer(constant, dtype, Extent(offset, size)))
            self._numbers[key], self._end = len(self._buffers), offset + size
        return self._numbers[key]

    @property
    def size(self) -> int:
        return self._end + _SPARE_BYTES

    def records_within(self) -> list[Record]:
        return [{}, *({"data": buffer.extent} for buffer in self._buffers)]

    def records_after(self, tables_size: int) -> list[Record]:
        """For a file that is too large to be one FlatBuffer."""
        extents = (buffer.extent for buffer in self._buffers)
        return [{}, *({"offset": tables_size + offset, "size": size} for offset, size in extents)]

    def write(self, file: BinaryIO) -> None:
        written = 0
        for constant, dtype, (offset, size) in self._buffers:
            file.write(_LENGTH.pack(min(size, MOST_FLATBUFFER_BYTES)).rjust(offset - written, b"\0"))
            for chunk in stored_bytes(constant) if dtype == constant.dtype else map(as_half, constant.chunks()):
                assert chunk is not None
                file.write(chunk.data)
            written = offset + size
        file.write(bytes(_SPARE_BYTES))
