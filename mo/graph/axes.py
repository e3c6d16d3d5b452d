"""How an op says what it does to its axes. Batch changes, targets without a batch, and the layout engine all ask."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence
from typing import Any, NamedTuple, TypeAlias

from mo.graph.constants import Array
from mo.graph.types import TensorType, normal_axis

Labels: TypeAlias = Sequence[Hashable]


class Reordering(NamedTuple):
    """How an op that works with its axes in any order is told of another one."""

    # How many of its first operands are transposed.
    operands: int = 1
    # The attribute that names an axis, or a set of them.
    attribute: str = ""
    # The port of an operand that names axes, and those axes, also if the operand is omitted.
    port: int | None = None
    axes: Array | None = None
    # Whether other operands follow the order in which those are named.
    keeps_sequence: bool = False
    # The ports of vectors with an entry for every axis, or with several runs of such entries.
    per_axis: Sequence[int] = ()


class Axes(NamedTuple):
    """A label for each axis of the first operands and of the results, as in an einsum.

    The op is free along an axis whose label a result has too: entry `i` of the result depends on entry `i` of the
    operands alone, and in the same way for every `i`. It works across every other axis, across each that is labelled
    None, and across all axes of the operands that are not listed.
    """

    operands: Sequence[Labels]
    results: Sequence[Labels]
    # An operand may have a size of 1 on a free axis.
    broadcasts: bool = False
    # The port of an operand that holds sizes of the result, and the axis that each is for. By default, the last ones.
    sizes: int | None = None
    sized_axes: Sequence[int | None] | None = None
    # None if the op is bound to one order of axes.
    reordering: Reordering | None = None
    # The label of the axis whose entries the result lists one after another, in rows that name their entry.
    # The op's `join_lists` makes one such list of several.
    listed: Hashable = None

    @classmethod
    def across(cls, axes: Collection[int], *operands: TensorType | None, results: int = 1, **details: Any) -> Axes:
        """For an op that works across these axes, keeps all in their places, and lines operands up from the back."""
        rank = max(x.rank for x in operands if x)
        worked_on = {normal_axis(axis, rank) for axis in axes}
        labels = [None if axis in worked_on else axis for axis in range(rank)]
        return cls([labels[rank - x.rank :] if x else () for x in operands], [labels] * results, **details)

    @classmethod
    def reducing(cls, axes: Collection[int], x: TensorType, keep: int, results: int = 1, **details: Any) -> Axes:
        """For an op that leaves one entry of these axes, and with `keep` the axes themselves."""
        [labels] = cls.across(axes, x).operands
        return cls([labels], [[label for label in labels if keep or label is not None]] * results, **details)

    def size_index(self, sizes: TensorType, axis: int, rank: int) -> int | None:
        """Which entry of the operand that holds sizes is for this axis of the result."""
        axes = range(rank - sizes.static_dim(0), rank) if self.sized_axes is None else self.sized_axes
        return axes.index(axis) if axis in axes else None
