"""What the table's entries return: one ncnn layer, described."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from mo.plugin import (
    FLOAT32,
    Array,
    Builder,
    Constant,
    DType,
    Operation,
    Table,
    Unsupported,
    Value,
    context_of,
    declined,
)
from mo.toolkit import aligned, is_float, normal_axis

from .blobs import MOST_BLOB_AXES, is_blob

ncnn = Table("ncnn")

# ncnn reads a number's bits as whichever type it expects, so an int never does for a float.
Parameters: TypeAlias = Mapping[int, Any]

# A parameter of every layer, and the bits with which it turns features off.
TURNED_OFF = 31
FP16_ARITHMETIC, FP16_STORAGE, BF16_STORAGE, GPU = 1, 2, 4, 16

LARGEST_INT = 2**31 - 1
LARGEST_FLOAT = float(np.finfo(np.float32).max)


class Weights(NamedTuple):
    """Numbers that a layer loads: a constant, as `arrange` gives it. Only those `tagged` with a type can be FP16."""

    source: Value | Constant
    tagged: bool = True
    arrange: Callable[[Array], Array] | None = None
    dtype: DType = FLOAT32


class Layer:
    """The inputs are blobs. The layer has the node's outputs, in the same order."""

    def __init__(
        self,
        type: str,
        inputs: Sequence[Value],
        parameters: Parameters | None = None,
        weights: Sequence[Weights] = (),
        *,
        checked: bool = True,
    ) -> None:
        self.type, self.inputs, self.weights = type, inputs, weights
        self.parameters = dict(parameters or {})
        for x in inputs if checked else ():
            require_blob(x)
        if any(isinstance(each.source, Value) and not each.source.is_constant for each in weights):
            raise Unsupported("its weights must be constant")
        for each in self.parameters.values():
            if not isinstance(each, str) and not all(map(_can_be_read, each if isinstance(each, list) else [each])):
                raise Unsupported(f"ncnn's parameters are finite and have 32 bits, so cannot be {each}")


def _can_be_read(number: float) -> bool:
    return abs(number) <= (LARGEST_FLOAT if isinstance(number, float) else LARGEST_INT)


def alias(x: Value) -> Layer:
    """No layer at all: the result is the operand's blob."""
    return Layer("", [x], checked=False)


def vectors(*values: Value | None) -> list[Weights]:
    """Those of the values that are present, as weights that are always FP32."""
    return [Weights(value, tagged=False) for value in values if value is not None]


def size_of(value: Value) -> int:
    return math.prod(value.type.static_shape)


def number(value: Value) -> float | None:
    """The one element of a constant, if a parameter can hold it."""
    if not value.is_constant or value.type.size != 1:
        return None
    found = float(value.array.item())
    return found if abs(found) <= LARGEST_FLOAT else None


def per_channel(constant: Value, x: Value) -> bool:
    """Whether this is a constant that broadcasts against `x` with one number for each entry of axis 1."""
    return constant.is_constant and aligned(constant.shape, x.rank) == (1, *x.shape[1:2], *[1] * (x.rank - 2))


def require_no_wrapping(x: Value) -> None:
    if x.dtype.kind == "u" or (x.dtype.kind == "i" and x.dtype.itemsize < 4):
        raise Unsupported(f"ncnn computes with floats, which do not wrap around as {x.dtype} does")


def blob_sizes(shape: Sequence[Any]) -> Parameters:
    """The sizes of a tensor as parameters of Input, MemoryData and Reshape."""
    sizes = shape[:0:-1] or (1,)
    return dict(zip((0, 1, 11, 2) if len(sizes) == MOST_BLOB_AXES else (0, 1, 2), sizes))


def require_blob(x: Value) -> None:
    if not is_float(x.dtype) and x.dtype.kind not in "iub":
        raise Unsupported(f"its operand is {x.type}, but ncnn holds only real numbers")
    if not is_blob(x):
        raise Unsupported(
            f"its operand {x.type} cannot be seen as one sample of 1 to {MOST_BLOB_AXES} axes, none empty"
        )


def blob_axis(axis: int, x: Value) -> int:
    if not (found := normal_axis(axis, x.rank)):
        raise Unsupported("it works along an axis that a blob cannot have")
    return found - 1


def is_written(g: Builder, node: Operation) -> bool:
    """Whether the table takes the node as it is."""
    return declined(context_of(g.graph).registry.table(ncnn.target), node, context_of(g.graph)) is None
