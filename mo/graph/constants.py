"""Constants: a type and a way to get the numbers, so that weights are in memory only while they are written."""

from __future__ import annotations

import math
import mmap
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

CHUNK_ELEMENTS = 1 << 20
# Nothing is cached, so a deferred constant repeats its sources' steps at every read. This bounds that work.
_MOST_DEFERRED_STEPS = 24


class Constant:
    """Read-only numbers. Make one with `of`, `mapped` or `deferred`."""

    __slots__ = ("_mappings", "_read", "_read_pieces", "_steps", "dtype", "shape")

    def __init__(
        self,
        dtype: np.dtype[Any],
        shape: tuple[int, ...],
        read: Callable[[], Array],
        mappings: tuple[mmap.mmap, ...] = (),
        steps: int = 0,
    ) -> None:
        self.dtype, self.shape, self._read, self._mappings, self._steps = dtype, shape, read, mappings, steps
        self._read_pieces: Callable[[], Iterator[Array]] | None = None

    @classmethod
    def of(cls, numbers: Any, dtype: Any = None) -> Constant:
        array = np.asarray(numbers, dtype).view()
        array.flags.writeable = False
        return cls(array.dtype, array.shape, lambda: array)

    @classmethod
    def mapped(cls, mapping: mmap.mmap, offset: int, dtype: Any, shape: Sequence[int]) -> Constant:
        """Numbers that stay in their file."""
        array = np.frombuffer(mapping, dtype, math.prod(shape), offset).reshape(shape)
        return cls(array.dtype, array.shape, lambda: array, (mapping,))

    @classmethod
    def deferred(cls, dtype: Any, shape: Sequence[int], compute: Callable[..., Any], *sources: Constant) -> Constant:
        """`compute(*arrays)`, run when the numbers are read."""

        def read() -> Array:
            with np.errstate(all="ignore"):
                return np.asarray(compute(*(source.read() for source in sources)), dtype).reshape(shape)

        steps = 1 + sum(source._steps for source in sources)
        if steps > _MOST_DEFERRED_STEPS:
            return cls.of(read())
        mappings = tuple(dict.fromkeys(mapping for source in sources for mapping in source._mappings))
        return cls(np.dtype(dtype), tuple(shape), read, mappings, steps)

    def streamed(self, read_pieces: Callable[[], Iterator[Array]]) -> Constant:
        """The same numbers, which `read_pieces` gives in row-major order, so that writing never holds them all."""
        constant = Constant(self.dtype, self.shape, self._read, self._mappings, self._steps)
        constant._read_pieces = read_pieces
        return constant

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def is_deferred(self) -> bool:
        """Whether reading it means computing it."""
        return self._steps > 0

    @property
    def is_stored_transposed(self) -> bool:
        """Whether it lies in a file column by column, so that its transpose is the cheaper one to write."""
        if not self._mappings or self._steps > 1:
            return False
        flags = self.read().flags
        self.release()
        return flags.f_contiguous and not flags.c_contiguous

    def read(self) -> Array:
        return self._read()

    def chunks(self) -> Iterator[Array]:
        """The numbers in row-major order as flat, contiguous pieces. A piece's pages are released after its use."""
        for piece in self._read_pieces() if self._read_pieces else _pieces(self.read()):
            yield np.ascontiguousarray(piece).reshape(-1)
            self.release()

    def release(self) -> None:
        """Hands the file's pages back to the system, which counts them as our memory until then."""
        for mapping in self._mappings:
            release_pages(mapping)


def release_pages(mapping: mmap.mmap) -> None:
    if hasattr(mmap, "MADV_DONTNEED"):
        mapping.madvise(mmap.MADV_DONTNEED)


def _pieces(array: Array) -> Iterator[Array]:
    if array.size <= CHUNK_ELEMENTS:
        yield array
    elif rows := CHUNK_ELEMENTS // (array.size // len(array)):
        yield from (array[start : start + rows] for start in range(0, len(array), rows))
    else:
        for row in array:
            yield from _pieces(row)
