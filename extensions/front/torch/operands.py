"""PyTorch's rules for operands: type promotion, and sizes and axes in all their forms."""

from collections.abc import Sequence
from functools import reduce

import numpy as np

from mo.plugin import BOOL, FLOAT32, INT64, UNKNOWN, Builder, DType, NotKnown, ShapeError, Unsupported, Value
from mo.toolkit import is_float, lowest, normal_axes

from .dialect import Int, Ints, Number, Operand

# What a Python number of each category becomes, where no tensor is of that category.
_DEFAULTS = (BOOL, INT64, FLOAT32)


def _category(dtype: DType) -> int:
    if dtype == UNKNOWN:
        raise NotKnown("the element type of an operand is not known")
    if dtype.kind == "c":
        raise Unsupported("complex numbers are not supported")
    return 2 if is_float(dtype) else int(dtype != BOOL)


def _joined(a: DType, b: DType) -> DType:
    if _category(a) != _category(b):
        return max(a, b, key=_category)
    if a == b or not is_float(a):
        return np.promote_types(a, b)
    return max(FLOAT32, a, b, key=lambda dtype: dtype.itemsize)


def result_type(*operands: Operand) -> DType:
    """Tensors with axes decide. Those without, and then numbers, count only if they are of a higher category."""
    tensors = [x for x in operands if isinstance(x, Value)]
    numbers = (x.value.dtype if isinstance(x, Number) else np.dtype(type(x)) for x in operands if x not in tensors)
    tiers = (
        [x.dtype for x in tensors if x.type.dims != ()],
        [x.dtype for x in tensors if x.type.dims == ()],
        [_DEFAULTS[_category(dtype)] for dtype in numbers],
    )
    return max((reduce(_joined, tier) for tier in tiers if tier), key=_category)


def as_type(g: Builder, x: Operand, dtype: DType) -> Value:
    x = x.value if isinstance(x, Number) else x
    return g.cast(x, dtype) if isinstance(x, Value) else g.const(x, dtype)


def promoted(g: Builder, *operands: Operand) -> list[Value]:
    dtype = result_type(*operands)
    return [as_type(g, x, dtype) for x in operands]


def as_floats(g: Builder, *operands: Operand) -> list[Value]:
    """Promoted, for an op that makes floats of integers."""
    return promoted(g, *operands, 0.0)[:-1]


def as_float(g: Builder, x: Value) -> Value:
    return x if is_float(x.dtype) else g.cast(x, result_type(x, 0.0))


def widened(g: Builder, x: Value) -> Value:
    """PyTorch computes in float32 what it stores in fewer bits."""
    return g.cast(x, FLOAT32) if is_float(x.dtype) and x.dtype.itemsize < 4 else x


def fixed(number: Int) -> int:
    """An integer that must be known during conversion."""
    return number.ints[0] if isinstance(number, Value) else number


def per_axis(numbers: Int | Ints, count: int) -> list[int]:
    """One number stands for all axes."""
    listed = [fixed(number) for number in (numbers if isinstance(numbers, Sequence) else [numbers])]
    if len(listed) not in (1, count):
        raise ShapeError(f"it has {len(listed)} numbers for {count} axes")
    return listed * (count // len(listed))


def axes_of(x: Value, dim: int | Sequence[int] | None) -> list[int]:
    """None or no axis means all. A tensor without axes answers to 0 and -1."""
    named = [dim] if isinstance(dim, int) else dim
    return list(normal_axes(named, x.rank)) if named and x.rank else list(range(x.rank))


def size_of(g: Builder, x: Value, axis: int) -> Value:
    return g.Gather(g.Shape(x), axis)


def sizes_of(g: Builder, x: Value) -> list[Int]:
    return [dim if isinstance(dim, int) else size_of(g, x, axis) for axis, dim in enumerate(x.shape)]


def count_of(g: Builder, x: Value, axes: Sequence[int]) -> Value:
    """The product of these sizes."""
    return reduce(g.Mul, (size_of(g, x, axis) for axis in axes)) if axes else g.const(1)


def reshape(g: Builder, x: Value, *sizes: Int) -> Value:
    """A size of 0 means just that."""
    target = g.vector(*sizes)
    if (elements := target.type.elements) == x.type.dims:
        return x
    return g.Reshape(x, target, allowzero=int(any(size != -1 and lowest(size) < 1 for size in elements)))


def spread(g: Builder, x: Value, like: Value) -> Value:
    """Broadcast against the shape of another tensor."""
    return x if x.shape == like.shape else g.Expand(x, g.Shape(like))


def full_like(g: Builder, x: Value, fill: Operand) -> Value:
    return spread(g, as_type(g, fill, x.dtype), x)
