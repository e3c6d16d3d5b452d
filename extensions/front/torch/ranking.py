"""Extremes, sorting and searching."""

from mo.plugin import BOOL, INT32, INT64, Builder, Unsupported, Value

from .arithmetic import extreme
from .dialect import Int, Node, Operand, aten, name_of
from .operands import promoted, size_of
from .reductions import Dims, reduced
from .shapes import flatten


def _comparable(g: Builder, x: Value) -> Value:
    return g.cast(x, INT32) if x.dtype == BOOL else x


def _extremes(g: Builder, x: Value, is_largest: bool, dim: Dims, keepdim: bool) -> Value:
    return g.cast(reduced(g.ReduceMax if is_largest else g.ReduceMin, _comparable(g, x), dim, keepdim), x.dtype)


@aten("amax", "amin")
def extremes(g: Builder, x: Value, *, node: Node, dim: Dims = None, keepdim: bool = False) -> Value:
    return _extremes(g, x, "max" in node.kind, dim, keepdim)


@aten("aminmax")
def both_extremes(g: Builder, x: Value, *, dim: Dims = None, keepdim: bool = False) -> list[Value]:
    return [_extremes(g, x, is_largest, dim, keepdim) for is_largest in (False, True)]


@aten("argmax", "argmin")
def place_of_extreme(g: Builder, x: Value, *, node: Node, dim: int | None = None, keepdim: bool = False) -> Value:
    find, x = g.ArgMax if "max" in node.kind else g.ArgMin, _comparable(g, x)
    if dim is not None and x.rank:
        return find(x, axis=dim, keepdims=int(keepdim))
    return g.Reshape(find(flatten(g, x)), [1] * x.rank if keepdim else [])


@aten("max", "min")
def extreme_and_place(
    g: Builder, x: Value, *, node: Node, other: Value | None = None, dim: int | None = None, keepdim: bool = False
) -> Value | tuple[Value, Value]:
    if other:
        return extreme(g, x, other, node=node)
    values = extremes(g, x, node=node, dim=dim, keepdim=keepdim)
    return values if dim is None else (values, place_of_extreme(g, x, node=node, dim=dim, keepdim=keepdim))


@aten("topk", ignores=["sorted"])
def top(g: Builder, x: Value, k: Int, *, dim: int = -1, largest: bool = True) -> tuple[Value, Value]:
    if not x.rank:
        return x, g.const(0)
    values, places = g.TopK(_comparable(g, x), g.vector(k), axis=dim, largest=int(largest))
    return g.cast(values, x.dtype), places


@aten("sort", "argsort", ignores=["stable"])
def sort(g: Builder, x: Value, *, node: Node, dim: int = -1, descending: bool = False) -> Value | tuple[Value, Value]:
    values, places = top(g, x, size_of(g, x, dim) if x.rank else 1, dim=dim, largest=descending)
    return places if name_of(node) == "argsort" else (values, places)


@aten("msort")
def sort_rows(g: Builder, x: Value, *, node: Node) -> Value | tuple[Value, Value]:
    return sort(g, x, node=node, dim=0)


@aten("kthvalue")
def kth_smallest(g: Builder, x: Value, k: Int, *, dim: int = -1, keepdim: bool = False) -> list[Value]:
    found = top(g, x, k, dim=dim, largest=False)
    return [g.Gather(each, [-1] if keepdim else -1, axis=dim) if x.rank else each for each in found]


@aten("median")
def median(g: Builder, x: Value, *, dim: int | None = None, keepdim: bool = False) -> list[Value]:
    """The lower of two middle elements."""
    x, dim = (flatten(g, x), 0) if dim is None else (x, dim)
    return kth_smallest(g, x, g.Div(g.Add(size_of(g, x, dim), 1), 2) if x.rank else 1, dim=dim, keepdim=keepdim)


@aten("searchsorted", numbers=True)
def search(
    g: Builder,
    bounds: Value,
    x: Operand,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Value | None = None,
) -> Value:
    """Counts the bounds that lie below, for which their order does not matter."""
    if side not in (None, "left", "right"):
        raise Unsupported(f"'{side}' is no side")
    bounds, sought = promoted(g, bounds, x)
    bounds, sought = g.Unsqueeze(bounds, [-2]) if bounds.rank > 1 else bounds, g.Unsqueeze(sought, [-1])
    is_beyond = (g.Greater if right or side == "right" else g.GreaterOrEqual)(bounds, sought)
    return g.ReduceSum(g.cast(g.Not(is_beyond), INT32 if out_int32 else INT64), [-1], keepdims=0)


@aten("bucketize", numbers=True)
def bucketize(g: Builder, x: Operand, bounds: Value, *, out_int32: bool = False, right: bool = False) -> Value:
    return search(g, bounds, x, out_int32=out_int32, right=right)
