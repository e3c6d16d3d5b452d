"""Elementwise ops and reductions whose ONNX form differs from the op set's."""

from functools import reduce
from typing import Any

from mo.plugin import STRING, UNKNOWN, Builder, DType, Operation, SourceOp, Unsupported, Value
from mo.toolkit import from_axis, is_float, normal_axis

from ...formats.onnx import dtype_of
from .dialect import onnx

_REDUCTIONS = ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "SumSquare")


@onnx.translates("Add", "Sub", "Mul", "Div", "Pow", "And", "Or", "Xor", "Equal", "Less", "Greater", before=7)
def broadcast_by_attribute(
    g: Builder, a: Value, b: Value, *, node: Operation[SourceOp], broadcast: int = 0, axis: int | None = None
) -> Any:
    return getattr(g, node.kind)(
        a, from_axis(g, b, normal_axis(axis, a.rank), a.rank) if broadcast and axis is not None else b
    )


@onnx.translates("PRelu", before=7)
def prelu_by_channel(g: Builder, x: Value, slope: Value) -> Value:
    return g.PRelu(x, from_axis(g, slope, 1, x.rank) if slope.rank == 1 < x.rank else slope)


@onnx.translates("Sum", "Min", "Max")
def variadic(g: Builder, first: Value, *others: Value, node: Operation[SourceOp]) -> Value:
    return reduce({"Sum": g.Add, "Min": g.Min, "Max": g.Max}[node.kind], others, first)


@onnx.translates("Mean")
def mean(g: Builder, first: Value, *others: Value) -> Value:
    return g.Div(reduce(g.Add, others, first), 1 + len(others))


@onnx.translates("Clip", before=11)
def clip_by_attributes(g: Builder, x: Value, *, min: float | None = None, max: float | None = None) -> Value:
    return g.Clip(x, min, max)


def _plain_cast(g: Builder, x: Value, dtype: DType) -> Value:
    if x.dtype != dtype and (STRING in (x.dtype, dtype) or (is_float(dtype) and dtype.itemsize == 1)):
        raise Unsupported("casts of strings, and to floats of 8 bits or fewer, are not supported")
    return g.cast(x, dtype)


# The ignored attributes concern only those floats.
@onnx.translates("Cast", since=6, ignores=("saturate", "round_mode"))
def cast(g: Builder, x: Value, *, to: int) -> Value:
    return _plain_cast(g, x, dtype_of(to))


@onnx.translates("CastLike", ignores=("saturate", "round_mode"))
def cast_like(g: Builder, x: Value, like: Value) -> Value:
    return g.CastLike(x, like) if like.dtype == UNKNOWN else _plain_cast(g, x, like.dtype)


@onnx.translates("BitCast")
def bit_cast(g: Builder, x: Value, *, to: int) -> Value:
    return g.BitCast(x, to=dtype_of(to))


@onnx.translates("ReduceSum", before=13)
@onnx.translates(*(f"Reduce{name}" for name in _REDUCTIONS), before=18)
def reduce_by_attribute(
    g: Builder, x: Value, *, node: Operation[SourceOp], axes: tuple[int, ...] = (), keepdims: int = 1
) -> Any:
    return getattr(g, node.kind)(x, axes or None, keepdims=keepdims)


@onnx.translates("Softmax", "LogSoftmax", "Hardmax", before=13)
def flattening_softmax(g: Builder, x: Value, *, node: Operation[SourceOp], axis: int = 1) -> Value:
    """These worked on a matrix of the axes before `axis` by all the others."""
    op = g.graph.context.registry.op(node.kind)
    if axis == -1 or all(dim == 1 for dim in x.shape[normal_axis(axis, x.rank) + 1 :]):
        return g.apply(op(axis=axis), x)
    return g.Reshape(g.apply(op(axis=-1), g.Flatten(x, axis=axis)), g.Shape(x))
