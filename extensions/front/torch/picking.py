"""Ops that read elements by tensors of indices or of truth values."""

from collections.abc import Sequence
from typing import NamedTuple

from mo.plugin import BOOL, INT64, Builder, ShapeError, Unsupported, Value
from mo.toolkit import move_axis, transposed

from .dialect import Int, aten
from .operands import spread
from .shapes import broadcast_together, flatten, move_axes


@aten("nonzero", "argwhere")
def nonzero(g: Builder, x: Value) -> Value:
    if not x.rank:
        raise Unsupported("its operand has no axes")
    return g.Transpose(g.NonZero(x))


@aten("nonzero_numpy")
def nonzero_by_axis(g: Builder, x: Value) -> list[Value]:
    places = g.NonZero(x if x.rank else flatten(g, x))
    return [g.Gather(places, axis) for axis in range(max(x.rank, 1))]


class Indexing(NamedTuple):
    """The indices of `x[...]`, one for each of some axes."""

    axes: list[int]
    indices: list[Value]

    @classmethod
    def of(cls, g: Builder, indices: Sequence[Value | None]) -> "Indexing":
        by_axis: list[Value | None] = []
        for index in indices:
            if index is None or not is_mask(index):
                by_axis.append(index and g.cast(index, INT64))
            elif index.rank:
                by_axis += nonzero_by_axis(g, index)
            else:
                raise Unsupported("it is indexed by a single truth value")
        if not any(by_axis):
            raise ShapeError("it has no index")
        return cls([axis for axis, index in enumerate(by_axis) if index], [index for index in by_axis if index])

    def order(self, rank: int) -> list[int]:
        """The indexed axes first."""
        return [*self.axes, *(axis for axis in range(rank) if axis not in self.axes)]

    def positions(self, g: Builder) -> Value:
        """As GatherND and ScatterND take them."""
        columns = [g.Unsqueeze(index, [-1]) for index in broadcast_together(g, self.indices)]
        return g.Concat(*columns, axis=-1) if len(columns) > 1 else columns[0]

    @property
    def picked_axes(self) -> tuple[range, range]:
        """The indices' own axes come first in what GatherND gives. Neighbouring indices leave them in their place."""
        count = max(index.rank for index in self.indices)
        first = self.axes[0] if self.axes[-1] - self.axes[0] == len(self.axes) - 1 else 0
        return range(count), range(first, first + count)


def is_mask(index: Value) -> bool:
    return index.dtype.kind in "bu"


@aten("index", "_unsafe_index")
def index(g: Builder, x: Value, indices: Sequence[Value | None]) -> Value:
    indexing = Indexing.of(g, indices)
    if len(indexing.axes) == 1:
        return g.Gather(x, indexing.indices[0], axis=indexing.axes[0])
    picked = g.GatherND(transposed(g, x, indexing.order(x.rank)), indexing.positions(g))
    return move_axes(g, picked, *indexing.picked_axes)


@aten("embedding", ignores=["padding_idx", "scale_grad_by_freq", "sparse"])
def embedding(g: Builder, weight: Value, indices: Value) -> Value:
    return g.Gather(weight, indices)


@aten("index_select")
def index_select(g: Builder, x: Value, dim: int, indices: Value) -> Value:
    return g.Gather(x, flatten(g, indices), axis=dim) if x.rank else x


@aten("gather", ignores=["sparse_grad"])
def gather(g: Builder, x: Value, dim: int, indices: Value) -> Value:
    if x.rank and indices.rank:
        return g.GatherElements(x, indices, axis=dim)
    return take(g, x, indices)


@aten("take")
def take(g: Builder, x: Value, indices: Value) -> Value:
    return g.Gather(flatten(g, x), indices)


@aten("take_along_dim")
def take_along(g: Builder, x: Value, indices: Value, *, dim: int | None = None) -> Value:
    if dim is None:
        return take(g, x, flatten(g, indices))
    x, indices = (move_axis(g, each, dim, -1) for each in (x, indices))
    x, indices = (g.Expand(a, g.vector(g.Shape(b, end=-1), 1)) for a, b in ((x, indices), (indices, x)))
    return move_axis(g, g.GatherElements(x, indices, axis=-1), -1, dim)


@aten("masked_select")
def masked_select(g: Builder, x: Value, mask: Value) -> Value:
    flat, chosen = flatten(g, spread(g, x, mask)), flatten(g, spread(g, g.cast(mask, BOOL), x))
    return g.Gather(flat, nonzero_by_axis(g, chosen)[0])


@aten("one_hot")
def one_hot(g: Builder, x: Value, *, num_classes: Int = -1) -> Value:
    depth = g.Add(g.ReduceMax(x, keepdims=0), 1) if num_classes == -1 else num_classes
    return g.cast(g.Equal(g.Unsqueeze(x, [-1]), g.Range(0, depth, 1)), INT64)
