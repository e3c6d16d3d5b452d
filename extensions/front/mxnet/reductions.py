"""Reductions and sorting. Indices come out as floats."""

from mo.plugin import Builder, Operation, SourceOp, Unsupported, Value
from mo.toolkit import normal_axes

from ...formats.mxnet import dtype_of
from .dialect import Ints, at_least_vector, ints, mxnet

_REDUCTIONS = {
    **{name: f"Reduce{name.title()}" for name in ("sum", "mean", "prod", "max", "min")},
    **{f"{name}_axis": f"Reduce{name.title()}" for name in ("sum", "max", "min")},
}


@mxnet.translates(*_REDUCTIONS)
def reduction(
    g: Builder, x: Value, *, node: Operation[SourceOp], axis: Ints = None, keepdims: bool = False, exclude: bool = False
) -> Value:
    named = normal_axes(ints(axis), x.rank)
    axes = [index for index in range(x.rank) if not named or (index in named) != bool(exclude)]
    return at_least_vector(g, getattr(g, _REDUCTIONS[node.kind])(x, axes, keepdims=int(keepdims))) if axes else x


@mxnet.translates("norm")
def norm(
    g: Builder, x: Value, *, ord: int = 2, axis: Ints = None, keepdims: bool = False, out_dtype: str | None = None
) -> Value:
    if ord not in (1, 2):
        raise Unsupported("its order must be 1 or 2")
    x = g.cast(x, dtype_of(out_dtype)) if out_dtype else x
    reduce = g.ReduceL1 if ord == 1 else g.ReduceL2
    return at_least_vector(g, reduce(x, ints(axis) or range(x.rank), keepdims=int(keepdims)))


@mxnet.translates("argmax", "argmin")
def arg_extreme(
    g: Builder, x: Value, *, node: Operation[SourceOp], axis: int | None = None, keepdims: bool = False
) -> Value:
    if axis is None:
        x, axis = g.Reshape(x, [-1] + [1] * (x.rank - 1) * bool(keepdims)), 0
    find = g.ArgMax if node.kind == "argmax" else g.ArgMin
    return at_least_vector(g, g.cast(find(x, axis=axis, keepdims=int(keepdims)), x.dtype))


@mxnet.translates("argmax_channel")
def argmax_channel(g: Builder, x: Value) -> Value:
    return g.cast(g.ArgMax(x, axis=1, keepdims=0), x.dtype)


@mxnet.translates("topk")
def top_k(
    g: Builder,
    x: Value,
    *,
    axis: int | None = -1,
    k: int = 1,
    ret_typ: str = "indices",
    is_ascend: bool = False,
    dtype: str = "float32",
) -> Value | tuple[Value, Value]:
    """Without an axis it ranks all elements, and with a `k` below 1 it keeps all."""
    ranked, axis = (g.Reshape(x, [-1]), 0) if axis is None else (x, axis)
    values, indices = g.TopK(ranked, [k] if k > 0 else g.dim(ranked, axis), axis=axis, largest=int(not is_ascend))
    if ret_typ == "mask":
        zeros, ones = (g.Expand(g.const(fill, x.dtype), g.Shape(like)) for fill, like in ((0, ranked), (1, values)))
        return g.Reshape(g.ScatterElements(zeros, indices, ones, axis=axis), g.Shape(x))
    if ret_typ not in ("value", "indices", "both"):
        raise Unsupported(f"it cannot return '{ret_typ}'")
    places = g.cast(indices, dtype_of(dtype))
    return (values, places) if ret_typ == "both" else values if ret_typ == "value" else places


@mxnet.translates("sort", "argsort")
def sort(
    g: Builder,
    x: Value,
    *,
    node: Operation[SourceOp],
    axis: int | None = -1,
    is_ascend: bool = True,
    dtype: str = "float32",
) -> Value | tuple[Value, Value]:
    wanted = "value" if node.kind == "sort" else "indices"
    return top_k(g, x, axis=axis, k=0, ret_typ=wanted, is_ascend=is_ascend, dtype=dtype)
