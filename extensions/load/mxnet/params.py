"""Reads a .params file, and leaves its numbers where they are."""

import math
import struct
from pathlib import Path
from typing import Any

import numpy as np

from mo.plugin import Array, Constant, DType, Error, map_file, release_pages
from mo.toolkit import MOST_RANK

from ...formats.mxnet import dtype_of

_LIST_MAGIC = 0x112
# Version 1 has 64-bit sizes, 2 adds sparse storage, and 3 tells a scalar from an absent array.
_V1, _V2, _V3 = 0xF993FAC8, 0xF993FAC9, 0xF993FACA
_DENSE, _ROW_SPARSE = 0, 1
MOST_DENSIFIED_BYTES = 4 << 30


def read_params(path: Path) -> dict[str, Constant]:
    """The arrays by name, without the prefixes `arg:` and `aux:`."""
    reader = _Reader(path)
    try:
        if reader.numbers("QQ")[0] != _LIST_MAGIC:
            raise ValueError
        arrays = [reader.array() for _ in range(reader.number("Q"))]
        names = [reader.name() for _ in range(reader.number("Q"))]
    except (struct.error, ValueError, OverflowError) as error:
        raise Error(f"{path} is not an MXNet .params file, or is cut short or damaged.") from error
    except Error as error:
        raise Error(f"Cannot read {path}: {error}.") from error
    if len(names) != len(arrays):
        raise Error(f"{path} holds {len(arrays)} arrays, but {len(names)} names.")
    return {name.removeprefix("arg:").removeprefix("aux:"): array for name, array in zip(names, arrays) if array}


class _Reader:
    def __init__(self, path: Path) -> None:
        self.mapping, self.position = map_file(path), 0

    def numbers(self, layout: str) -> tuple[Any, ...]:
        numbers = struct.unpack_from(f"<{layout}", self.mapping, self.position)
        self.position += struct.calcsize(f"<{layout}")
        return numbers

    def number(self, layout: str) -> int:
        return int(self.numbers(layout)[0])

    def name(self) -> str:
        return bytes.decode(self.numbers(f"{self.number('Q')}s")[0])

    def shape(self, rank: int, layout: str = "q") -> tuple[int, ...]:
        if not 0 <= rank <= MOST_RANK or min(shape := self.numbers(layout * rank), default=0) < 0:
            raise ValueError
        return shape

    def data(self, dtype: DType, shape: tuple[int, ...]) -> Constant:
        constant = Constant.mapped(self.mapping, self.position, dtype, shape)
        self.position += constant.nbytes
        release_pages(self.mapping)  # reading a header maps its neighbourhood too
        return constant

    def array(self) -> Constant | None:
        # The oldest arrays have no magic number, and start with their rank.
        magic = self.number("I")
        storage = self.number("i") if magic in (_V2, _V3) else _DENSE
        if storage not in (_DENSE, _ROW_SPARSE):
            raise Error("arrays in compressed sparse rows are not supported")
        stored_shape = self.shape(self.number("i")) if storage == _ROW_SPARSE else None
        rank = self.number("i") if magic in (_V1, _V2, _V3) else magic
        if rank == (-1 if magic == _V3 else 0):
            return None
        shape = self.shape(rank, "q" if magic in (_V1, _V2, _V3) else "I")
        _device, _device_number, code = self.numbers("iii")
        if stored_shape is None:
            return self.data(dtype_of(code), shape)
        index_type = dtype_of(self.number("i")), self.shape(self.number("i"))
        return _densified(shape, self.data(dtype_of(code), stored_shape), self.data(*index_type))


def _densified(shape: tuple[int, ...], rows: Constant, indices: Constant) -> Constant:
    def fill(rows: Array, indices: Array) -> Array:
        dense = np.zeros(shape, rows.dtype)
        dense[indices] = rows
        return dense

    if math.prod(shape) * rows.dtype.itemsize > MOST_DENSIFIED_BYTES:
        raise Error(f"a sparse array of shape {list(shape)} is too large to be stored densely")
    places = indices.read()
    if rows.shape != (*places.shape, *shape[1:]) or places.dtype.kind != "i" or np.any(places // shape[0]):
        raise ValueError
    return Constant.deferred(rows.dtype, shape, fill, rows, indices)
