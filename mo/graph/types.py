"""What is known about a tensor before the model runs."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeAlias, cast

import numpy as np

from mo.graph.constants import Array, Constant
from mo.graph.dims import Dim, Shape, differ, lowest, product, unknown
from mo.utils.error import NotKnown, ShapeError

DType: TypeAlias = np.dtype[Any]

UNKNOWN: DType = np.dtype("V")
BOOL: DType = np.dtype(bool)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
FLOAT16: DType = np.dtype(np.float16)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)
STRING: DType = np.dtype(object)

# The types that files store several to a byte. In memory each element has a byte of its own.
PACKED_BITS = {"int4": 4, "uint4": 4, "float4_e2m1fn": 4, "int2": 2, "uint2": 2}

# Integer tensors up to this size may be shapes, so their elements are followed symbolically.
MOST_SYMBOLIC_ELEMENTS = 64


def dtype_named(name: str) -> DType:
    """A NumPy type, or one of the narrow types of `ml_dtypes`, which is slow to import and rarely needed."""
    if name in np.sctypeDict:
        return np.dtype(name)
    import ml_dtypes

    return cast(DType, np.dtype(getattr(ml_dtypes, name)))


@cache  # NumPy works a type's name out anew each time, and slowly
def name_of(dtype: DType) -> str:
    return dtype.name


def is_float(dtype: DType) -> bool:
    return dtype.kind == "f" or "float" in name_of(dtype)


def normal_axis(axis: int, rank: int) -> int:
    """An axis counted from the front."""
    if not -rank <= axis < rank:
        raise ShapeError(f"axis {axis} is out of range for rank {rank}")
    return axis % rank


def normal_axes(axes: Iterable[int], rank: int) -> tuple[int, ...]:
    normal = tuple(normal_axis(axis, rank) for axis in axes)
    if len(set(normal)) < len(normal):
        raise ShapeError(f"the axes {list(normal)} repeat")
    return normal


class TensorType:
    """An element type and a shape, either of which may be unknown, and the elements where those are known.

    `shape`, `rank`, `array` and the like raise `NotKnown` rather than return None, so that code which needs the fact
    can simply use it. `dims`, `constant`, `known_ints` and `known_elements` are None when unknown.
    """

    __slots__ = ("constant", "dims", "dtype", "symbols")

    def __init__(
        self,
        dtype: Any = UNKNOWN,
        dims: Iterable[Dim] | None = None,
        *,
        constant: Constant | None = None,
        symbols: Array | None = None,
    ) -> None:
        self.dtype: DType = np.dtype(dtype)
        self.dims: Shape | None = None if dims is None else tuple(dims)
        self.constant = constant
        self.symbols = symbols  # an object array of dims

    @classmethod
    def of(cls, constant: Constant) -> TensorType:
        return cls(constant.dtype, constant.shape, constant=constant)

    @classmethod
    def holding(cls, array: Array) -> TensorType:
        """The type of these very numbers, so that `evaluate` can lean on `infer`."""
        return cls.of(Constant.of(array))

    def with_shape(self, dims: Iterable[Dim] | None) -> TensorType:
        return TensorType(self.dtype, dims)

    def with_dtype(self, dtype: Any) -> TensorType:
        return TensorType(dtype, self.dims)

    def without_elements(self) -> TensorType:
        return self if self.constant is None and self.symbols is None else TensorType(self.dtype, self.dims)

    @property
    def shape(self) -> Shape:
        if self.dims is None:
            raise NotKnown("the rank of an operand is not known")
        return self.dims

    @property
    def rank(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Dim:
        return product(self.shape)

    @property
    def is_static(self) -> bool:
        return self.dims is not None and all(isinstance(dim, int) for dim in self.dims)

    @property
    def static_shape(self) -> tuple[int, ...]:
        if not self.is_static:
            raise NotKnown(f"an operand must have a fixed shape, but is {self}")
        return cast("tuple[int, ...]", self.dims)

    def static_dim(self, axis: int) -> int:
        if not isinstance(dim := self.shape[normal_axis(axis, self.rank)], int):
            raise NotKnown(f"axis {axis} of an operand must have a fixed size, but the operand is {self}")
        return dim

    @property
    def array(self) -> Array:
        if self.constant is None:
            raise NotKnown("an operand must be constant, but is computed at run time")
        return self.constant.read()

    @property
    def ints(self) -> tuple[int, ...]:
        """The elements of a constant, flattened."""
        return tuple(map(int, self.array.reshape(-1).tolist()))

    @property
    def known_ints(self) -> tuple[int, ...] | None:
        return None if self.constant is None else self.ints

    @property
    def known_elements(self) -> Array | None:
        """The elements of a small integer or boolean tensor, as an object array of dims."""
        if self.constant is not None and self.dtype.kind in "iub" and self.constant.size <= MOST_SYMBOLIC_ELEMENTS:
            return self.constant.read().astype(object)
        return self.symbols

    @property
    def elements(self) -> Shape:
        """The flattened elements of a small integer tensor of fixed size. Each that is not known is a new unknown."""
        if self.constant is not None:
            return self.ints
        if self.symbols is not None:
            return tuple(self.symbols.flat)
        if (count := math.prod(self.static_shape)) > MOST_SYMBOLIC_ELEMENTS:
            raise NotKnown(f"an operand of {count} elements is too long to be a shape")
        return tuple(unknown(low=-math.inf) for _ in range(count))

    @property
    def as_shape(self) -> Shape:
        """`elements`, where they are sizes and so cannot be negative."""
        if any(isinstance(size, int) and size < 0 for size in self.elements):
            raise ShapeError(f"{list(self.elements)} holds a negative size")
        return tuple(size if lowest(size) > -math.inf else unknown() for size in self.elements)

    def contradicts(self, other: TensorType) -> bool:
        """Whether no tensor can have both types."""
        if self.dtype != other.dtype and UNKNOWN not in (self.dtype, other.dtype):
            return True
        if self.dims is None or other.dims is None:
            return False
        return len(self.dims) != len(other.dims) or any(map(differ, self.dims, other.dims))

    def either(self, other: TensorType) -> TensorType:
        """The type of a tensor that has this type or the other."""
        if self.dims is None or other.dims is None or len(self.dims) != len(other.dims):
            return self.with_shape(None)
        pairs = zip(self.dims, other.dims)
        return self.with_shape(a if a == b else unknown(low=max(0, min(lowest(a), lowest(b), 1))) for a, b in pairs)

    @property
    def listed_shape(self) -> list[int] | None:
        """The shape as reports give it: -1 for a dynamic dim, None for an unknown rank."""
        return None if self.dims is None else [dim if isinstance(dim, int) else -1 for dim in self.dims]

    @property
    def dtype_name(self) -> str | None:
        return None if self.dtype == UNKNOWN else "string" if self.dtype == STRING else self.dtype.name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, TensorType) and (self.dtype, self.dims) == (other.dtype, other.dims)

    def __hash__(self) -> int:
        return hash((self.dtype, self.dims))

    def __repr__(self) -> str:
        sizes = (str(dim) if isinstance(dim, int) else dim.label or "?" for dim in self.dims or ())
        return f"{self.dtype_name or 'unknown'}[{'...' if self.dims is None else ','.join(sizes)}]"
