"""What rules need to know about constants, found without reading weights."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.graph.builder import Builder
from mo.graph.constants import Array, Constant
from mo.graph.inference import evaluate
from mo.graph.operation import Operation, Value
from mo.graph.types import PACKED_BITS, DType, TensorType, is_float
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


def unpacked(octets: Constant, dtype: DType, shape: Sequence[int]) -> Constant:
    """Numbers that are stored several to a byte, the first in the lowest bits."""

    def unpack(array: Array) -> Array:
        fields = array[:, None] >> np.arange(0, 8, bits, dtype=np.uint8) & (1 << bits) - 1
        return np.asarray(fields.reshape(-1)[: math.prod(shape)].view(dtype))

    bits = PACKED_BITS[dtype.name]
    return Constant.deferred(dtype, shape, unpack, octets)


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


def as_constant(g: Builder, node: Operation) -> Value:
    """The result of a node on constants, however large, worked out when it is written."""
    op, type, present = node.op, node.output.type, [x is not None for x in node.inputs]

    def compute(*arrays: Array) -> Array:
        given = iter(arrays)
        return evaluate(op, [next(given) if there else None for there in present], [type])[0]

    return g.computed(type, compute, *node.operands)
