"""Reshapes and transposes: how they relate the axes of two tensors, and the shortest way to build them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeAlias

from mo.graph.builder import Builder
from mo.graph.dims import Dim, Shape, lowest
from mo.graph.operation import Operation, Value, type_of
from mo.graph.patterns import OneOf, OpPattern, Pattern
from mo.opset.reduction import Reduction
from mo.opset.shape import Flatten, Reshape, Squeeze, Transpose, Unsqueeze

# For each axis of a result, the axis of the input that it was.
Order: TypeAlias = tuple[int, ...]

RESHAPES = (Reshape, Flatten, Squeeze, Unsqueeze)


def any_reshape(operand: Pattern, name: str) -> Pattern:
    return OneOf(*(OpPattern(op.__name__, operand, ..., name=name) for op in RESHAPES))


def source(node: Operation) -> Value:
    """The first operand."""
    return node.operands[0]


def operand_at(node: Operation, port: int) -> Value | None:
    return node.inputs[port] if port < len(node.inputs) else None


def reduced_axes(node: Operation[Reduction]) -> tuple[int, ...]:
    return node.op.axes(source(node).rank, type_of(operand_at(node, 1)))


def order_of(node: Operation[Transpose]) -> Order:
    return node.op.order(node.output.rank)


def inverse(order: Sequence[int]) -> Order:
    return tuple(order.index(axis) for axis in range(len(order)))


def composed(first: Sequence[int], then: Sequence[int]) -> Order:
    return tuple(first[axis] for axis in then)


def permuted(shape: Shape, order: Sequence[int]) -> Shape:
    return tuple(shape[axis] for axis in order)


def without(order: Order, dropped: Sequence[int]) -> Order:
    """What is left of an order when its input loses some axes."""
    kept = [axis for axis in order if axis not in dropped]
    return tuple(map(sorted(kept).index, kept))


def is_ascending(axes: Sequence[int]) -> bool:
    return list(axes) == sorted(axes)


def moves_elements(shape: Shape, order: Order) -> bool:
    """Whether a transpose is more than a reshape, which it is not if only axes of size 1 change places."""
    return not is_ascending([axis for axis in order if shape[axis] != 1])


def is_reshape(node: Operation) -> bool:
    if isinstance(node.op, Transpose):
        return not moves_elements(source(node).shape, order_of(node))
    return isinstance(node.op, RESHAPES)


def transposed(g: Builder, x: Value, order: Sequence[int]) -> Value:
    return x if is_ascending(order) else g.Transpose(x, perm=tuple(order))


def constant_target(before: Shape, after: Shape) -> list[int] | None:
    """A target for Reshape that holds for all sizes. It copies the batch where it can, so no -1 absorbs another one."""

    def entry(axis: int, size: Dim) -> int:
        if size in before[axis : axis + 1] and (axis == 0 or not isinstance(size, int)):
            return 0
        return size if isinstance(size, int) else -1

    target = [entry(axis, size) for axis, size in enumerate(after)]
    may_be_empty = any(lowest(size) < 1 for size, stated in zip(after, target) if stated != -1)
    return None if 0 in after or target.count(-1) > (0 if may_be_empty else 1) else target


def reshaped(g: Builder, x: Value, shape: Shape) -> Value | None:
    """`x` in another shape by at most one node, or None if the sizes would have to be computed."""
    if x.shape == shape:
        return x
    if (target := constant_target(x.shape, shape)) is not None:
        return g.Reshape(x, target)
    if added := _added_ones(x.shape, shape):
        return g.Unsqueeze(x, added)
    dropped = _added_ones(shape, x.shape)
    return g.Squeeze(x, dropped) if dropped else None


def _added_ones(short: Shape, long: Shape) -> list[int] | None:
    added: list[int] = []
    for axis, size in enumerate(long):
        if size not in short[axis - len(added) :][:1]:
            added.append(axis)
    return added if len(short) + len(added) == len(long) and all(long[axis] == 1 for axis in added) else None


class AxisGroup(NamedTuple):
    """Axes before and after a reshape that hold the same elements."""

    before: list[int]
    after: list[int]


def axis_groups(before: Shape, after: Shape) -> list[AxisGroup]:
    """The finest groups that can be proven. Axes of size 1 are in none."""
    old, new = _leading_sizes(before), _leading_sizes(after)
    ends = [] if 0 in before else [(old[size], new[size]) for size in old if size in new and size != 1]
    bounds = [(0, 0), *ends, (len(before), len(after))]
    groups = (
        AxisGroup([a for a in range(i, k) if before[a] != 1], [a for a in range(j, m) if after[a] != 1])
        for (i, j), (k, m) in pairwise(bounds)
    )
    return [group for group in groups if group.before or group.after]


def _leading_sizes(shape: Shape) -> dict[Dim, int]:
    """For each product of leading axes, how many of them make it."""
    counts: dict[Dim, int] = {}
    total: Dim = 1
    for count, size in enumerate(shape, 1):
        counts.setdefault(total := total * size, count)
    return counts


def axis_after(view: Operation, axis: int) -> int | None:
    """Where a reshape or a transpose puts an axis, if it keeps it whole."""
    if isinstance(view.op, Transpose):
        return order_of(view).index(axis)
    groups = axis_groups(source(view).shape, view.output.shape)
    return next((after[0] for before, after in groups if before == [axis] and len(after) == 1), None)
