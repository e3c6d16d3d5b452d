"""What rules need to know about constants, found without reading weights."""

from typing import Any

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Value
from mo.graph.types import TensorType, is_float
from mo.opset import ConstantOfShape, Expand, Reshaping, Slice, Split, Tile, Transpose
from mo.toolkit.walks import walk

# Enough for a vector with one value per channel.
MOST_ELEMENTS_READ = 1 << 14
_MOST_STEPS_BACK = 4
_SELECTING = (Expand, Slice, Split, Tile, Transpose, Reshaping)


def holds_floats(value: Value) -> bool:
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

    def selected_from(x: Value) -> list[Value]:
        return x.producer.operands[:1] if isinstance(x.producer.op, _SELECTING) else []

    for x in walk([value], selected_from, _MOST_STEPS_BACK):
        if is_small(x):
            array = x.array
            return array.flat[0] if array.flat[0] == array.flat[-1] and (array == array.flat[0]).all() else None
        if isinstance(x.producer.op, ConstantOfShape):
            return x.producer.op.value.read().flat[0]
    return None
