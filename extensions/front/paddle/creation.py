"""Ops that make a tensor from numbers."""

from collections.abc import Sequence

import numpy as np

from mo.opset import positions
from mo.plugin import FLOAT32, FLOAT64, INT64, Builder, DType, Value
from mo.toolkit import is_float

from .dialect import Ints, Node, translates
from .operands import filled, fixed, scalar, vector

# The attributes that may list a tensor's numbers. Older files have one for each element type.
NUMBER_LISTS = ("values", *(f"{kind}_values" for kind in ("bool", "int32", "int64", "fp16", "fp32", "fp64")))


def stated_numbers(g: Builder, node: Node, shape: Sequence[int], dtype: DType) -> Value:
    numbers = next(filter(None, map(node.op.attrs.get, NUMBER_LISTS)), ())
    return g.const(np.reshape(numbers, shape), dtype)


def _number(g: Builder, value: float, text: str, dtype: DType) -> Value:
    """A text overrides the value, which is only a float32."""
    if not text:
        return g.const(value, dtype)
    return g.const(int(text) if text.lstrip("-").isdigit() and dtype.kind == "i" else float(text), dtype)


@translates("full")
def full(g: Builder, *, shape: Sequence[int], value: float, dtype: DType = FLOAT32) -> Value:
    return filled(g, g.const(value, dtype), g.const(shape))


@translates("full_with_tensor")
def full_of(
    g: Builder,
    fill: Value | None = None,
    shape: Ints = (),
    *,
    value: float = 0.0,
    str_value: str = "",
    dtype: DType = FLOAT32,
) -> Value:
    return filled(g, g.cast(fill, dtype) if fill else _number(g, value, str_value, dtype), vector(g, shape))


@translates("full_like")
def full_like(g: Builder, x: Value, fill: Value | None = None, *, dtype: DType | None = None) -> Value:
    return filled(g, g.cast(fill or g.const(0), dtype or x.dtype), g.Shape(x))


@translates("full_batch_size_like")
def full_for_batch(
    g: Builder,
    x: Value,
    *,
    shape: Sequence[int],
    value: float = 0.0,
    str_value: str = "",
    dtype: DType = FLOAT32,
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
) -> Value:
    sizes: list[Value | int] = [*shape]
    sizes[output_dim_idx] = g.dim(x, input_dim_idx)
    return filled(g, _number(g, value, str_value, dtype), g.vector(*sizes))


@translates("full_int_array")
def integers(g: Builder, *, value: Sequence[int], dtype: DType = INT64) -> Value:
    return g.const(value, dtype)


@translates("assign_value", ignores=NUMBER_LISTS)
def listed(g: Builder, old: Value | None = None, *, node: Node, shape: Sequence[int], dtype: DType) -> Value:
    return stated_numbers(g, node, shape, dtype)


@translates("arange")
def count(g: Builder, start: Value, end: Value, step: Value, *, dtype: DType | None = None) -> Value:
    return g.Range(*(scalar(g, number, dtype or start.dtype) for number in (start, end, step)))


@translates("linspace")
def spaced(g: Builder, start: Value, stop: Value, count: Value, *, dtype: DType) -> Value:
    """The ends take the result's type first."""
    wide = dtype if is_float(dtype) else FLOAT64
    first, last = (g.cast(scalar(g, end, dtype), wide) for end in (start, stop))
    gaps = g.Max(g.Sub(scalar(g, count, wide), 1), 1)
    steps = g.cast(positions(g, count), wide)
    return g.cast(g.Add(first, g.Div(g.Mul(steps, g.Sub(last, first)), gaps)), dtype)


@translates("eye")
def identity_matrix(g: Builder, rows: Value, columns: Value, *, dtype: DType = FLOAT32) -> Value:
    columns = rows if columns.is_constant and fixed(columns) == -1 else columns
    return g.cast(g.Equal(positions(g, rows, trailing=1), positions(g, columns)), dtype)
