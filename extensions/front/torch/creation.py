"""New tensors. What PyTorch leaves uninitialised is 0 here."""

import math

import numpy as np

from mo.opset import positions
from mo.plugin import FLOAT32, FLOAT64, INT64, Builder, DType, Unsupported, Value
from mo.toolkit import is_float

from .dialect import Int, Ints, Node, Number, Operand, aten, name_of
from .operands import as_type, fixed, result_type, spread

_FILLS = {"zeros": 0, "empty": 0, "ones": 1}


def _filled(g: Builder, size: Ints, fill: Operand, dtype: DType) -> Value:
    return g.Expand(as_type(g, fill, dtype), g.vector(*size)) if size else as_type(g, fill, dtype)


@aten(*_FILLS)
def uniform(g: Builder, size: Ints, *, node: Node, dtype: DType | None = None) -> Value:
    return _filled(g, size, _FILLS[name_of(node)], dtype or FLOAT32)


@aten("empty_strided", "empty_permuted", ignores=["stride", "physical_layout"])
def empty(g: Builder, size: Ints, *, dtype: DType | None = None) -> Value:
    return _filled(g, size, 0, dtype or FLOAT32)


@aten(*(f"new_{name}" for name in _FILLS))
def new_uniform(g: Builder, x: Value, size: Ints, *, node: Node, dtype: DType | None = None) -> Value:
    return _filled(g, size, _FILLS[name_of(node).removeprefix("new_")], dtype or x.dtype)


@aten(*(f"{name}_like" for name in _FILLS))
def uniform_like(g: Builder, x: Value, *, node: Node, dtype: DType | None = None) -> Value:
    return full_like(g, x, _FILLS[name_of(node).removesuffix("_like")], dtype=dtype)


@aten("full", numbers=True)
def full(g: Builder, size: list[int | Number], fill: Operand, *, dtype: DType | None = None) -> Value:
    sizes = [each.value if isinstance(each, Number) else each for each in size]
    return _filled(g, sizes, fill, dtype or result_type(fill))


@aten("new_full")
def new_full(g: Builder, x: Value, size: Ints, fill: Operand, *, dtype: DType | None = None) -> Value:
    return _filled(g, size, fill, dtype or x.dtype)


@aten("full_like")
def full_like(g: Builder, x: Value, fill: Operand, *, dtype: DType | None = None) -> Value:
    return spread(g, as_type(g, fill, dtype or x.dtype), x)


@aten("scalar_tensor")
def scalar(g: Builder, number: Operand, *, dtype: DType | None = None) -> Value:
    return as_type(g, number, dtype or FLOAT32)


@aten("arange", numbers=True)
def arange(g: Builder, *, start: Operand = 0, end: Operand, step: Operand = 1, dtype: DType | None = None) -> Value:
    bounds = start, end, step
    natural = result_type(*bounds)
    if not is_float(natural):
        return g.cast(g.Range(*(as_type(g, bound, INT64) for bound in bounds)), dtype or INT64)
    if dtype and not is_float(dtype):
        raise Unsupported("it counts in integers between bounds that are floats")
    # The length follows from doubles, in which a near tie may fall otherwise than in the result's type.
    first, last, stride = (as_type(g, bound, FLOAT64) for bound in bounds)
    steps = positions(g, g.Ceil(g.Div(g.Sub(last, first), stride)))
    return g.cast(g.Add(g.Mul(g.cast(steps, FLOAT64), stride), first), dtype or FLOAT32)


@aten("linspace")
def linspace(g: Builder, start: Operand, end: Operand, steps: Int, *, dtype: DType | None = None) -> Value:
    if dtype and not is_float(dtype):
        raise Unsupported("it gives integers, which depend on how PyTorch rounds")
    first, last, count = (as_type(g, number, FLOAT64) for number in (start, end, steps))
    shares = g.Div(g.cast(positions(g, as_type(g, steps, INT64)), FLOAT64), g.Max(g.Sub(count, 1), 1))
    return g.cast(g.Add(g.Mul(shares, g.Sub(last, first)), first), dtype or FLOAT32)


@aten("eye")
def eye(g: Builder, n: Int, *, m: Int | None = None, dtype: DType | None = None) -> Value:
    rows, columns = (as_type(g, count, INT64) for count in (n, n if m is None else m))
    return g.cast(g.Equal(positions(g, rows, trailing=1), positions(g, columns)), dtype or FLOAT32)


@aten("hann_window")
def hann_window(g: Builder, length: Int, *, periodic: bool = True, dtype: DType | None = None) -> Value:
    if (count := fixed(length)) == 1:
        return g.const(np.ones(1), dtype or FLOAT32)
    angles = g.Mul(g.cast(g.Range(0, count, 1), FLOAT64), 2 * math.pi / (count if periodic else count - 1))
    return g.cast(g.Sub(0.5, g.Mul(g.Cos(angles), 0.5)), dtype or FLOAT32)


@aten("rand", "randn")
def random(g: Builder, size: Ints, *, node: Node, dtype: DType | None = None) -> Value:
    return random_like(g, _filled(g, size, 0, dtype or FLOAT32), node=node)


@aten("rand_like", "randn_like")
def random_like(g: Builder, x: Value, *, node: Node, dtype: DType | None = None) -> Value:
    return (g.RandomNormalLike if "randn" in node.kind else g.RandomUniformLike)(g.cast(x, dtype or x.dtype))
