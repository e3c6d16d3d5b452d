"""Reductions, running sums and sorting."""

from collections.abc import Sequence

from mo.plugin import BOOL, INT32, INT64, Builder, DType, Value

from .dialect import Ints, Node, name_of, translates
from .operands import as_declared, fixed, flattened, vector

_REDUCTIONS = {
    "sum": "ReduceSum", "mean": "ReduceMean", "prod": "ReduceProd", "max": "ReduceMax", "min": "ReduceMin",
    "amax": "ReduceMax", "amin": "ReduceMin", "any": "ReduceMax", "all": "ReduceMin", "logsumexp": "ReduceLogSumExp",
}  # fmt: skip


@translates(*_REDUCTIONS, ignores=["in_dtype"])
def reduce(
    g: Builder,
    x: Value,
    axes: Ints = (),
    *,
    node: Node,
    axis: Sequence[int] = (),
    keepdim: bool = False,
    reduce_all: bool = False,
    dtype: DType | None = None,
) -> Value:
    """No axis means all. A sum of narrow integers or of truth values is int64."""
    name, named = name_of(node), () if reduce_all else axis or vector(g, axes).ints
    if name in ("any", "all"):
        dtype = BOOL
    elif name == "sum" and x.dtype in (BOOL, INT32):
        dtype = dtype or INT64
    y = x = g.cast(x, dtype or x.dtype)
    if x.rank:
        numbers = g.cast(x, INT32) if x.dtype == BOOL else x
        y = getattr(g, _REDUCTIONS[name])(numbers, named or None, keepdims=int(keepdim))
    return as_declared(g, g.cast(y, x.dtype), node)


@translates("cumsum")
def running_sum(
    g: Builder, x: Value, axis: Value, *, flatten: bool = False, exclusive: bool = False, reverse: bool = False
) -> Value:
    x = flattened(g, x) if flatten else x
    return g.CumSum(x, fixed(axis), exclusive=int(exclusive), reverse=int(reverse))


@translates("argmax", "argmin")
def place_of_extreme(
    g: Builder,
    x: Value,
    axis: Value,
    *,
    node: Node,
    keepdims: bool = False,
    flatten: bool = False,
    dtype: DType | None = None,
) -> Value:
    find = g.ArgMax if name_of(node) == "argmax" else g.ArgMin
    if flatten or not x.rank:
        places = g.Reshape(find(flattened(g, x)), [1] * x.rank if keepdims else [])
    else:
        places = find(x, axis=fixed(axis), keepdims=int(keepdims))
    return as_declared(g, g.cast(places, dtype or INT64), node)


@translates("topk", ignores=["sorted"])
def top(g: Builder, x: Value, k: Value, *, axis: int = -1, largest: bool = True) -> Sequence[Value]:
    return g.TopK(x, g.vector(k), axis=axis, largest=int(largest))


@translates("argsort", ignores=["stable"])
def sort(g: Builder, x: Value, *, axis: int = -1, descending: bool = False) -> Sequence[Value]:
    return top(g, x, g.dim(x, axis), axis=axis, largest=descending)
