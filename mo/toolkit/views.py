"""Reshapes and transposes: how they relate the axes of two tensors, and the shortest way to build them."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from mo.graph.builder import Builder
from mo.graph.dims import Dim, Shape, broadcast, lowest
from mo.graph.operation import Operation, Value, type_of
from mo.graph.patterns import OneOf, OpPattern, Pattern, Var, p
from mo.graph.rules import rule
from mo.opset import Reduction, Reshaping, Transpose
from mo.toolkit.permutations import Order, composed, moves_elements, transposed


def any_reshape(operand: Pattern, name: str) -> Pattern:
    return OneOf(*(OpPattern(kind, operand, ..., name=name) for kind in Reshaping.kinds()))


def first_operand(node: Operation) -> Value:
    return node.operands[0]


def reduced_axes(node: Operation[Reduction]) -> tuple[int, ...]:
    return node.op.axes(first_operand(node).rank, type_of(node.input(1)))


def order_of(node: Operation[Transpose]) -> Order:
    return node.op.order(node.output.rank)


def is_reshape(node: Operation) -> bool:
    if isinstance(node.op, Transpose):
        return not moves_elements(first_operand(node).shape, order_of(node))
    return isinstance(node.op, Reshaping)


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


def with_rank(g: Builder, x: Value, rank: int) -> Value:
    """With the leading axes of size 1 that broadcasting to this rank would give it."""
    return g.Unsqueeze(x, range(rank - x.rank)) if x.rank < rank else x


def is_enlarged(x: Value, y: Value) -> bool:
    """Whether broadcasting against `y` adds an axis to `x`, or stretches one that is known to be 1."""
    return x.rank < y.rank or any(old == 1 != new for old, new in zip(x.shape[::-1], y.shape[::-1]))


def broadcast_sizes(g: Builder, a: Value, b: Value) -> Value:
    """The shape to which two shapes broadcast."""
    rank = max(a.type.static_dim(0), b.type.static_dim(0))
    a, b = (g.vector(*[1] * (rank - each.type.static_dim(0)), each) for each in (a, b))
    result = broadcast(a.type.as_shape, b.type.as_shape)
    return next((each for each in (b, a) if each.type.elements == result), None) or g.Where(g.Equal(b, 1), a, b)


def sizes_from_inputs(g: Builder, shape: Shape, others: Mapping[Dim, Value] | None = None) -> Value | None:
    """A shape as a vector, if each dynamic size is that of an input's axis, or one of the `others`."""
    places = {dim: (x, axis) for x in g.graph.inputs for axis, dim in enumerate(x.type.dims or ())}
    known = dict(others or {}) | {
        dim: g.dim(*places[dim]) for dim in shape if dim in places and not isinstance(dim, int)
    }
    if not all(isinstance(dim, int) or dim in known for dim in shape):
        return None
    return g.vector(*(dim if isinstance(dim, int) else known[dim] for dim in shape))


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
    groups = axis_groups(first_operand(view).shape, view.output.shape)
    return next((after[0] for before, after in groups if before == [axis] and len(after) == 1), None)


@rule(p.Transpose(p.Transpose(Var("x"), name="first"), name="second"), shared=True)
def merge_transposes(g: Builder, x: Value, first: Operation[Transpose], second: Operation[Transpose]) -> Value:
    return transposed(g, x, composed(order_of(first), order_of(second)))


@rule(Reshaping, Transpose)
def merge_reshapes(g: Builder, node: Operation) -> Value | None:
    inner = first_operand(node).producer
    if not isinstance(inner.op, (Reshaping, Transpose)) or not is_reshape(node) or not is_reshape(inner):
        return None
    if isinstance(inner.op, Transpose) and len(inner.output.uses) > 1:
        return None  # it may yet cancel against another transpose
    g.lineage = (inner.lineage, g.lineage)
    return reshaped(g, first_operand(inner), node.output.shape)
