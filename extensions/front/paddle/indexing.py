"""Ops that read or write the places that a tensor names."""

from collections.abc import Sequence

from mo.opset import positions
from mo.plugin import BOOL, FLOAT32, INT64, Builder, DType, Unsupported, Value
from mo.toolkit import from_axis, normal_axis

from .assembly import broadcast, stack
from .dialect import protobuf_form, translates
from .operands import choice, filled, fixed, flattened, scalar

# How a parameter server would hold the table in training.
_DISTRIBUTION = (
    *("sparse", "is_sparse", "is_distributed", "remote_prefetch", "epmap", "height_sections", "table_*", "trainer_id"),
    *("slot", "entry*", "grad_inplace"),
)
_REDUCTIONS = {"assign": "none", "add": "add", "mul": "mul", "multiply": "mul", "amax": "max", "amin": "min"}


@translates("embedding", ignores=_DISTRIBUTION)
def embed(g: Builder, ids: Value, table: Value, *, padding_idx: int = -1) -> Value:
    """The padding gives zeros, whatever its row holds."""
    rows = g.Gather(table, ids)
    return rows if padding_idx == -1 else g.Where(g.Unsqueeze(g.Equal(ids, padding_idx), [-1]), 0, rows)


@protobuf_form.translates("lookup_table", ignores=_DISTRIBUTION)
def embed_column(g: Builder, ids: Value, table: Value, *, padding_idx: int = -1) -> Value:
    return embed(g, g.Squeeze(ids, [-1]), table, padding_idx=padding_idx)


def _listed(g: Builder, indices: Value) -> Value:
    """A list of indices may come as a column."""
    if indices.rank > 2 or (indices.rank == 2 and indices.shape[1] != 1):
        raise Unsupported("its indices are neither a vector nor a column")
    return g.Squeeze(indices, [1]) if indices.rank == 2 else indices


@translates("gather", ignores=["overwrite"])
def gather(g: Builder, x: Value, indices: Value, axis: Value | None = None) -> Value:
    return g.Gather(x, _listed(g, indices), axis=fixed(axis) if axis else 0)


@translates("index_select")
def select(g: Builder, x: Value, indices: Value, *, axis: int = 0) -> Value:
    return g.Gather(x, flattened(g, indices), axis=axis)


@translates("gather_nd")
def gather_nd(g: Builder, x: Value, indices: Value) -> Value:
    return g.GatherND(x, g.cast(indices, INT64))


@translates("take_along_axis", "index_sample")
def take_along(g: Builder, x: Value, indices: Value, *, axis: int = 1) -> Value:
    return g.GatherElements(x, indices, axis=axis)


@translates("masked_select")
def select_where(g: Builder, x: Value, mask: Value) -> Value:
    x, mask = broadcast(g, [x, mask])
    return g.Compress(flattened(g, x), flattened(g, mask), axis=0)


@translates("nonzero")
def nonzero(g: Builder, x: Value) -> Value:
    return g.Transpose(g.NonZero(x))


@translates("one_hot", ignores=["allow_out_of_range"])
def one_hot(g: Builder, indices: Value, depth: Value, *, dtype: DType = FLOAT32) -> Value:
    return g.cast(g.Equal(g.Unsqueeze(g.cast(indices, INT64), [-1]), positions(g, depth)), dtype)


@translates("repeat_interleave", ignores=["output_size"])
def repeat(g: Builder, x: Value, *, repeats: int, axis: int) -> Value:
    return g.Gather(x, g.Div(positions(g, g.Mul(g.dim(x, axis), repeats)), repeats), axis=axis)


@translates("scatter")
def scatter(g: Builder, x: Value, indices: Value, rows: Value, *, overwrite: bool = True) -> Value:
    """Without `overwrite`, the rows for one place add up, but still replace what was there."""
    places = g.Unsqueeze(g.cast(_listed(g, indices), INT64), [-1])
    if overwrite:
        return g.ScatterND(x, places, rows)
    cleared = g.ScatterND(x, places, filled(g, g.const(0, x.dtype), g.Shape(rows)))
    return g.ScatterND(cleared, places, rows, reduction="add")


@translates("scatter_nd_add")
def add_at(g: Builder, x: Value, indices: Value, updates: Value) -> Value:
    return g.ScatterND(x, g.cast(indices, INT64), updates, reduction="add")


@translates("put_along_axis")
def put_along(
    g: Builder, x: Value, indices: Value, values: Value, *, axis: int, reduce: str = "assign", include_self: bool = True
) -> Value:
    if not include_self and reduce != "assign":
        raise Unsupported("it leaves its input out of the reduction")
    values = g.Slice(values, [0] * x.rank, g.Shape(indices)) if values.shape != indices.shape else values
    reduction = choice(_REDUCTIONS, reduce, "reduction")
    return g.ScatterElements(x, indices, values, axis=normal_axis(axis, x.rank), reduction=reduction)


@translates("index_put")
def put(g: Builder, x: Value, indices: Sequence[Value], values: Value, *, accumulate: bool = False) -> Value:
    """The indices are those of the first axes: a tensor of numbers for each, or one mask for them all."""
    if [index.dtype for index in indices] == [BOOL]:
        if values.type.size == 1 and not accumulate:
            return g.Where(from_axis(g, indices[0], 0, x.rank), scalar(g, values, x.dtype), x)
        places = nonzero(g, indices[0])
    elif any(index.dtype == BOOL for index in indices):
        raise Unsupported("it has a mask among several indices")
    else:
        places = stack(g, broadcast(g, [g.cast(index, INT64) for index in indices]), axis=-1)
    shape = g.vector(g.Shape(places, end=-1), g.Shape(x, start=places.type.static_dim(-1)))
    return g.ScatterND(x, places, g.Expand(values, shape), reduction="add" if accumulate else "none")
