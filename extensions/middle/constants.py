"""What rules need to know about constants, found without reading weights."""

from typing import Any

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Value
from mo.graph.types import TensorType, is_float
from mo.opset.assembly import ConstantOfShape, Split, Tile
from mo.opset.shape import Expand, Transpose
from mo.opset.slicing import Slice

from .views import RESHAPES, source

# Enough for a vector with one value per channel.
MOST_ELEMENTS_READ = 1 << 14
_MOST_STEPS_BACK = 4
_SELECTING = (Expand, Slice, Split, Tile, Transpose, *RESHAPES)


def is_real(value: Value) -> bool:
    return is_float(value.dtype)


def is_small(value: Value) -> bool:
    """Whether it is a constant of numbers that is cheap to read."""
    constant = value.type.constant
    return constant is not None and 0 < constant.size <= MOST_ELEMENTS_READ and constant.dtype != object


def is_scalar(value: Value) -> bool:
    return value.type.constant is not None and value.type.constant.size == 1 and value.dtype != object


def number(scalar: Value) -> float:
    return float(scalar.array.item())


def filled(g: Builder, type: TensorType, fill: float) -> Value:
    return g.const(np.full(type.static_shape, fill, type.dtype))


def varying_axes(constant: Value, rank: int) -> list[int]:
    """The axes along which an operand has several values, when it is broadcast to this rank."""
    return [axis for axis, size in enumerate(constant.shape, rank - constant.rank) if size != 1]


def fill_of(value: Value) -> Any:
    """The number that every element is proven to be, or None."""
    for _ in range(_MOST_STEPS_BACK):
        op = value.producer.op
        if is_small(value):
            array = value.array
            return array.flat[0] if array.flat[0] == array.flat[-1] and (array == array.flat[0]).all() else None
        if isinstance(op, ConstantOfShape):
            return op.value.read().flat[0]
        if not isinstance(op, _SELECTING):
            break
        value = source(value.producer)
    return None
