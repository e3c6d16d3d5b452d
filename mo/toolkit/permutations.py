"""Orders of axes."""

from collections.abc import Sequence
from typing import TypeAlias

from mo.graph.builder import Builder
from mo.graph.dims import Shape
from mo.graph.operation import Value
from mo.graph.types import normal_axis

# For each axis of a result, the axis of the input that it was.
Order: TypeAlias = tuple[int, ...]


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


def transposed(g: Builder, x: Value, order: Sequence[int]) -> Value:
    return x if is_ascending(order) else g.Transpose(x, perm=tuple(order))


def move_axis(g: Builder, x: Value, source: int, target: int, rank: int | None = None) -> Value:
    """`rank` stands in for that of `x`, where it is not known."""
    if source == target:
        return x
    order = list(range(count := rank or x.rank))
    order.insert(normal_axis(target, count), order.pop(normal_axis(source, count)))
    return transposed(g, x, order)
