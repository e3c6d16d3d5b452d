"""Ops that write elements at places given by tensors of indices or of truth values."""

from collections.abc import Sequence

from mo.opset import positions
from mo.plugin import BOOL, INT64, Builder, Unsupported, Value
from mo.toolkit import from_axis, inverse, is_float, normal_axis, transposed

from .arithmetic import scaled, whole_quotient
from .dialect import Operand, aten
from .operands import as_type, count_of, full_like, size_of, spread
from .picking import Indexing, is_mask
from .shapes import flatten, move_axes, to_shape_of
from .slicing import diagonal, part, write_along

_REDUCTIONS = {
    None: "none", "add": "add", "sum": "add", "mean": "add", "multiply": "mul", "prod": "mul", "amax": "max",
    "amin": "min",
}  # fmt: skip


@aten("index_put", "_unsafe_index_put")
def index_put(
    g: Builder, x: Value, indices: Sequence[Value | None], values: Value, *, accumulate: bool = False
) -> Value:
    new, given = g.cast(values, x.dtype), [(axis, index) for axis, index in enumerate(indices) if index]
    if len(given) == 1 and is_mask(mask := given[0][1]) and not accumulate:
        trailing = x.rank - given[0][0] - mask.rank
        if all(size == 1 for size in new.shape[: max(new.rank - trailing, 0)]):  # the same values for every place
            new = g.Squeeze(new, range(new.rank - trailing)) if new.rank > trailing else new
            return g.Where(from_axis(g, g.cast(mask, BOOL), given[0][0], x.rank), new, x)
    indexing = Indexing.of(g, indices)
    order, places = indexing.order(x.rank), indexing.positions(g)
    front = transposed(g, x, order)
    rank = places.rank - 1 + x.rank - len(indexing.axes)
    if new.rank != rank:
        new = g.Squeeze(new, range(new.rank - rank)) if new.rank > rank else g.Unsqueeze(new, range(rank - new.rank))
    shape = g.vector(g.Shape(places, end=-1), g.Shape(front, start=len(indexing.axes)))
    updates = g.Expand(move_axes(g, new, *indexing.picked_axes[::-1]), shape)
    reduction = "none" if not accumulate else "max" if x.dtype == BOOL else "add"
    return transposed(g, g.ScatterND(front, places, updates, reduction=reduction), inverse(order))


@aten("put")
def put(g: Builder, x: Value, index: Value, source: Value, *, accumulate: bool = False) -> Value:
    flat = index_put(g, flatten(g, x), [flatten(g, index)], flatten(g, source), accumulate=accumulate)
    return to_shape_of(g, flat, x)


@aten("scatter", "scatter_reduce")
def scatter(
    g: Builder,
    x: Value,
    dim: int,
    index: Value,
    source: Operand,
    *,
    reduce: str | None = None,
    include_self: bool = True,
) -> Value:
    if reduce not in _REDUCTIONS:
        raise Unsupported(f"it cannot reduce by '{reduce}'")
    new = as_type(g, source, x.dtype)
    if not x.rank:
        return g.Reshape(scatter(g, flatten(g, x), 0, index, new, reduce=reduce, include_self=include_self), [])
    index = g.cast(index if index.rank else flatten(g, index), INT64)
    if new.rank and new.shape != index.shape:
        new = g.Slice(new, [0] * new.rank, g.Shape(index))
    new, reduction = spread(g, new, index), _REDUCTIONS[reduce]
    if not include_self:  # the places that are written start from what changes no reduction
        neutral = full_like(g, new, int(reduction == "mul")) if reduction in ("add", "mul") else new
        x = g.ScatterElements(x, index, neutral, axis=dim)
    y = g.ScatterElements(x, index, new, axis=dim, reduction=reduction)
    if reduce != "mean":
        return y
    counts = scatter(g, full_like(g, x, 1), dim, index, 1, reduce="sum", include_self=include_self)
    return g.Div(y, counts) if is_float(x.dtype) else whole_quotient(g, y, counts)


@aten("scatter_add")
def scatter_add(g: Builder, x: Value, dim: int, index: Value, source: Value) -> Value:
    return scatter(g, x, dim, index, source, reduce="sum")


@aten("index_reduce")
def index_reduce(
    g: Builder, x: Value, dim: int, index: Value, source: Value, reduce: str | None, *, include_self: bool = True
) -> Value:
    places = spread(g, from_axis(g, index, normal_axis(dim, x.rank), x.rank), source) if x.rank else index
    return scatter(g, x, dim, places, source, reduce=reduce, include_self=include_self)


@aten("index_add")
def index_add(g: Builder, x: Value, dim: int, index: Value, source: Value, *, alpha: float = 1) -> Value:
    return index_reduce(g, x, dim, index, scaled(g, source, alpha), "sum")


@aten("index_copy")
def index_copy(g: Builder, x: Value, dim: int, index: Value, source: Value) -> Value:
    return write_along(g, x, dim, flatten(g, index), source) if x.rank else to_shape_of(g, source, x)


@aten("index_fill")
def index_fill(g: Builder, x: Value, dim: int, index: Value, value: Operand) -> Value:
    return index_put(g, x, [*[None] * normal_axis(dim, x.rank), flatten(g, index)], as_type(g, value, x.dtype))


@aten("masked_scatter")
def masked_scatter(g: Builder, x: Value, mask: Value, source: Value) -> Value:
    """Each place that is chosen takes the next element of the source. The others read a spare one before it."""
    x = spread(g, x, mask)
    chosen = flatten(g, spread(g, mask, x))
    supply = g.Concat(g.const([0], x.dtype), flatten(g, source), axis=0)
    return to_shape_of(g, g.Where(chosen, g.Gather(supply, g.CumSum(g.cast(chosen, INT64), 0)), flatten(g, x)), x)


@aten("diagonal_scatter")
def replace_diagonal(g: Builder, x: Value, source: Value, *, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Value:
    places = to_shape_of(g, positions(g, count_of(g, x, range(x.rank))), x)
    return put(g, x, diagonal(g, places, offset=offset, dim1=dim1, dim2=dim2), source)


@aten("fill_diagonal")
def fill_diagonal(g: Builder, x: Value, value: Operand) -> Value:
    if x.rank != 2:
        raise Unsupported("its operand is no matrix")
    is_diagonal = g.Equal(positions(g, g.dim(x, 0), trailing=1), positions(g, g.dim(x, 1)))
    return g.Where(is_diagonal, as_type(g, value, x.dtype), x)


@aten("embedding_bag", "_embedding_bag", "_embedding_bag_forward_only", ignores=["scale_grad_by_freq", "sparse"])
def embedding_bag(
    g: Builder,
    weight: Value,
    indices: Value,
    offsets: Value,
    *,
    mode: int = 0,
    per_sample_weights: Value | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Value:
    """Padding, and what follows the last offset, goes into a spare bag at the end."""
    bags = g.Sub(size_of(g, offsets, 0), int(include_last_offset))
    has_begun = g.GreaterOrEqual(positions(g, g.dim(indices, 0), trailing=1), g.cast(offsets, INT64))
    owners = g.Sub(g.ReduceSum(g.cast(has_begun, INT64), [1], keepdims=0), 1)
    if padding_idx is not None and padding_idx >= 0:
        owners = g.Where(g.Equal(indices, padding_idx), bags, owners)
    rows = g.Gather(weight, indices)
    rows = g.Mul(rows, g.Unsqueeze(per_sample_weights, [1])) if per_sample_weights else rows
    blank = g.Expand(g.const(0, weight.dtype), g.vector(g.Add(bags, 1), g.dim(weight, 1)))
    reduce = ("sum", "mean", "amax")[mode]
    return part(g, index_reduce(g, blank, 0, owners, rows, reduce, include_self=not mode), end=bags)
