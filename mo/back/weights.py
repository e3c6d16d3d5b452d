"""Streams constants into a binary file, a chunk at a time."""

from collections.abc import Iterator
from functools import reduce
from typing import BinaryIO, NamedTuple

import numpy as np

from mo.back.half import as_half
from mo.graph.constants import Array, Constant
from mo.graph.types import FLOAT16, PACKED_BITS, DType, name_of

_SHARED_UP_TO_BYTES = 4096


def stored_size(constant: Constant) -> int:
    bits = PACKED_BITS.get(name_of(constant.dtype))
    return -(-constant.size * bits // 8) if bits else constant.nbytes


def stored_bytes(constant: Constant) -> Iterator[Array]:
    """A constant's bytes, a chunk at a time. Numbers narrower than a byte share one, the first in the lowest bits."""
    if bits := PACKED_BITS.get(name_of(constant.dtype)):
        fields = np.pad(np.ravel(constant.read()).view(np.uint8) & (1 << bits) - 1, (0, -constant.size % (8 // bits)))
        yield reduce(
            np.bitwise_or, (part << bits * place for place, part in enumerate(fields.reshape(-1, 8 // bits).T))
        )
        constant.release()
    else:
        yield from (chunk.view(np.uint8) for chunk in constant.chunks())


class Span(NamedTuple):
    """Where a constant lies in the file, and in which element type."""

    offset: int
    size: int
    dtype: DType


class WeightFile:
    """With `share`, a constant that is stored again, or a small one with equal bytes, gets the same span."""

    def __init__(self, file: BinaryIO, *, alignment: int = 1, share: bool = True) -> None:
        self.file, self.alignment, self.share = file, alignment, share
        self._spans: dict[object, Span] = {}

    def store(self, constant: Constant, *, half: bool = False) -> Span:
        """With `half`, stores FP16 unless the numbers turn out to be beyond its range."""
        small = constant.nbytes <= _SHARED_UP_TO_BYTES
        key = (constant.dtype, constant.read().tobytes(), half) if small else (constant, half)
        if not self.share or key not in self._spans:
            self.file.write(bytes(-self.file.tell() % max(self.alignment, constant.dtype.itemsize)))
            offset = self.file.tell()
            dtype = FLOAT16 if half and self._write_half(constant) else self._write(constant)
            self._spans[key] = Span(offset, self.file.tell() - offset, dtype)
        return self._spans[key]

    def _write(self, constant: Constant) -> DType:
        for chunk in stored_bytes(constant):
            self.file.write(chunk.data)
        return constant.dtype

    def _write_half(self, constant: Constant) -> bool:
        # Writing on trust and taking it back reads the weights once, where checking first would read them twice.
        start = self.file.tell()
        for chunk in constant.chunks():
            if (half := as_half(chunk)) is None:
                self.file.seek(start)
                self.file.truncate()
                return False
            self.file.write(half.data)
        return True
