"""What the archive says of a tensor: its element type, its sizes, and how it lies in its storage."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from mo.plugin import Dim, DType, Error, TensorType
from mo.toolkit import dtype_named, unknown

from .sizes import parse_size

_DTYPES = {
    1: "uint8", 2: "int8", 3: "int16", 4: "int32", 5: "int64", 6: "float16", 7: "float32", 8: "float64",
    10: "complex64", 11: "complex128", 12: "bool", 13: "bfloat16", 28: "uint16", 29: "float8_e4m3fn",
    30: "float8_e5m2", 31: "float8_e4m3fnuz", 32: "float8_e5m2fnuz", 33: "float8_e8m0fnu", 34: "uint32", 35: "uint64",
}  # fmt: skip
STRIDED = 7
# Stands in for a size that depends on data. It has many divisors, as sizes that get split must.
_ANY_SIZE = 5040


def dtype_of(code: int) -> DType:
    if code not in _DTYPES:
        raise Error(f"PyTorch's element type number {code} is not supported.")
    return dtype_named(_DTYPES[code])


class Placement(NamedTuple):
    """In elements."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    offset: int

    @property
    def runs(self) -> list[tuple[int, int]]:
        """Sizes and strides with as few axes as possible. They are equal where the elements' addresses are."""
        runs: list[tuple[int, int]] = []
        for size, stride in zip(self.shape, self.strides):
            if size != 1:
                outer = runs.pop()[0] if runs and runs[-1][1] == size * stride else 1
                runs.append((outer * size, stride))
        return runs

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def is_dense(self) -> bool:
        """Whether it fills a stretch of memory, with its axes in any order."""
        strides, shape = zip(*sorted(zip((*self.strides, 1), (*self.shape, 1)), reverse=True))
        return Placement(shape, strides, 0).runs in ([], [(self.size, 1)])


class Layout:
    """One `tensor_meta`, read as far as it is asked."""

    def __init__(self, record: Any) -> None:
        self._record = record
        self.dtype = dtype_of(record["dtype"])

    @property
    def is_strided(self) -> bool:
        return bool(self._record["layout"] == STRIDED)

    @property
    def device(self) -> Any:
        return self._record["device"]

    @property
    def type(self) -> TensorType:
        """With a new unknown for each dynamic size."""
        sizes = self._record["sizes"]
        return TensorType(self.dtype, (int(size["as_int"]) if "as_int" in size else unknown() for size in sizes))

    def type_in(self, symbol: Callable[[str], Dim]) -> TensorType:
        return TensorType(self.dtype, (_size(size, symbol) for size in self._record["sizes"]))

    def in_example(self, *others: Layout) -> Placement:
        """As it was when the model was traced, in numbers that can be compared with those of the others."""
        is_hinted = all(size["as_expr"]["hint"] for each in (self, *others) for size in each._dynamic())

        def number(size: Any) -> int:
            found = _size(size["as_expr"]["hint"] if is_hinted and "as_expr" in size else size, lambda _: _ANY_SIZE)
            if not isinstance(found, int):
                raise Error("Cannot tell how a tensor whose size depends on data lies in memory.")
            return found

        sizes, strides = (tuple(map(number, self._record[key])) for key in ("sizes", "strides"))
        return Placement(sizes, strides, number(self._record["storage_offset"]))

    def is_ordered_like(self, other: Layout) -> bool:
        """Whether the two have their elements, taken in order, at the same distances."""
        return self.in_example(other).runs == other.in_example(self).runs

    def _dynamic(self) -> list[Any]:
        sizes = (*self._record["sizes"], *self._record["strides"], self._record["storage_offset"])
        return [size for size in sizes if "as_expr" in size]


def _size(size: Any, symbol: Callable[[str], Dim]) -> Dim:
    return int(size["as_int"]) if "as_int" in size else parse_size(size["as_expr"]["expr_str"], symbol)
