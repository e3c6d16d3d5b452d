"""Channel shuffles and repeats, which reach us as reshapes around a transpose or a tile."""

import numpy as np

from mo.opset import Gather, Slice, Split, Transpose
from mo.plugin import Array, Builder, Const, Operation, Value, Var, p, rule
from mo.toolkit import (
    MOST_ELEMENTS_READ,
    any_reshape,
    axis_groups,
    first_operand,
    holds_floats,
    is_scalar,
    normal_axis,
    order_of,
    product,
    reshaped,
)

from .slices import sole_cut

_MOST_PARTS = 16
_SHUFFLED = any_reshape(p.Transpose(any_reshape(Var("x"), "inner"), name="transpose"), "outer")


def _shuffle(x: Value, transpose: Operation[Transpose], outer: Operation, axis: int) -> Array | None:
    """The order in which a shuffle leaves the entries of an axis, if it does nothing else."""
    parted, order = first_operand(transpose), order_of(transpose)
    factors = next((after for before, after in axis_groups(x.shape, parted.shape) if before == [axis]), [])
    moved = [old for new, old in enumerate(order) if new != old]
    if outer.output.shape != x.shape or not factors or not set(moved).issubset(factors):
        return None
    if (count := x.type.static_dim(axis)) > MOST_ELEMENTS_READ:
        return None
    sizes = [parted.type.static_dim(each) if each in factors else 1 for each in range(parted.rank)]
    return np.arange(count).reshape(sizes).transpose(order).reshape(-1)


@rule(p.Slice(_SHUFFLED, ..., name="node"), shared=True)
def gather_slice_of_shuffle(
    g: Builder, x: Value, transpose: Operation, outer: Operation, node: Operation
) -> Value | None:
    if not _is_only_read_by(Slice, outer) or (cut := sole_cut(node)) is None:
        return None
    order = _shuffle(x, transpose, outer, cut[0])
    return None if order is None else g.Gather(x, order[cut[1]], axis=cut[0])


@rule(p.Split(_SHUFFLED, ..., name="node"))
def gather_parts_of_shuffle(
    g: Builder, x: Value, transpose: Operation, outer: Operation, node: Operation[Split]
) -> list[Value] | None:
    axis = normal_axis(node.op.axis, outer.output.rank)
    if (order := _shuffle(x, transpose, outer, axis)) is None:
        return None
    ends = np.cumsum([part.type.static_dim(axis) for part in node.outputs])
    return [g.Gather(x, indices, axis=axis) for indices in np.split(order, ends[:-1])]


@rule(p.Gather(_SHUFFLED, Const("index", is_scalar)), shared=True)
def gather_every_nth_channel(
    g: Builder, x: Value, transpose: Operation[Transpose], outer: Operation, index: Value
) -> Value | None:
    """x.reshape(-1, n, height * width).transpose(1, 0, 2).reshape(n, batch, -1, height, width)[i] -> x[:, i::n]"""
    parted = first_operand(transpose)
    if index.rank or x.rank < 2 or order_of(transpose) != (1, 0, 2) or not _is_only_read_by(Gather, outer):
        return None
    step, channels = parted.type.static_dim(1), x.type.static_dim(1)
    if parted.shape[2] != product(x.shape[2:]) or channels % step or channels > MOST_ELEMENTS_READ:
        return None
    if outer.output.shape != (step, x.shape[0], channels // step, *x.shape[2:]):
        return None
    return g.Gather(x, np.arange(index.ints[0] % step, channels, step), axis=1)


def _is_only_read_by(op: type[Slice | Gather], node: Operation) -> bool:
    """Otherwise the shuffle would have to stay."""
    uses = node.output.uses
    return len(uses) <= _MOST_PARTS and all(isinstance(reader.op, op) for reader, _ in uses)


_ROWS = p.Tile(any_reshape(Var("x", holds_floats), "inner"), Const("down"), name="rows")
_BETWEEN = any_reshape(_ROWS | any_reshape(_ROWS, "merged"), "parted")


@rule(any_reshape(p.Tile(_BETWEEN, Const("across"), name="columns"), "outer"))
def resize_instead_of_repeating(
    g: Builder, x: Value, down: Value, across: Value, rows: Operation, columns: Operation, outer: Operation
) -> Value | None:
    """Keras 3 upsamples an image by repeating its rows, and then its columns."""
    if x.rank != 4:
        return None
    (batch, height, width, channels), a, b = x.shape, max(down.ints), max(across.ints)
    found = first_operand(rows).shape, down.ints, first_operand(columns).shape, across.ints
    if found != (
        (batch, height, 1, width, channels),
        (1, 1, a, 1, 1),
        (batch, height * a, width, 1, channels),
        (1, 1, 1, b, 1),
    ):
        return None
    larger = g.Resize(g.Transpose(x, perm=(0, 3, 1, 2)), None, [1.0, 1.0, float(a), float(b)])
    return reshaped(g, g.Transpose(larger, perm=(0, 2, 3, 1)), outer.output.shape)
