"""Slices, and the ops that replace one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mo.opset import BEYOND_ANY_AXIS, positions
from mo.plugin import INT64, Builder, DType, ShapeError, Value
from mo.toolkit import from_axis, normal_axes

from .arrays import TensorArray
from .creation import NUMBER_LISTS, stated_numbers
from .dialect import Ints, Node, translates
from .operands import as_declared, entries, scalar, vector


class _Bounds(NamedTuple):
    """Those of one axis, each a vector of one number."""

    axis: int
    start: Value
    end: Value
    step: Value

    def of(self, g: Builder, x: Value, axis: int | None = None) -> Value:
        return g.Slice(x, self.start, self.end, [self.axis if axis is None else axis], self.step)


def _bounds(
    g: Builder, node: Node, x: Value, axes: Sequence[int], starts: Ints, ends: Ints, steps: Ints | None
) -> list[_Bounds]:
    lists = [entries(g, numbers) for numbers in (starts, ends, steps or g.const([1] * len(axes)))]
    if any(len(numbers) != len(axes) for numbers in lists):
        raise ShapeError("it needs one start, one end and one step for each axis")
    bounds = list(map(_Bounds, normal_axes(axes, x.rank), *lists))
    return bounds if node.op.version >= 3 else [_with_older_end(g, node, x, each) for each in bounds]


def _with_older_end(g: Builder, node: Node, x: Value, bounds: _Bounds) -> _Bounds:
    """Going backwards in Paddle 2, an end of -1 takes the first entry along. In a slice, no other end does."""
    if bounds.step.is_constant and bounds.step.ints[0] > 0:
        return bounds
    end = bounds.end
    within = g.Max(end, g.Neg(g.dim(x, bounds.axis))) if node.kind == "strided_slice" else end
    return bounds._replace(
        end=g.Where(g.Less(bounds.step, 0), g.Where(g.Equal(end, -1), -BEYOND_ANY_AXIS, within), end)
    )


@translates("slice", "strided_slice", ignores=["infer_flags"], arrays=True)
def part(
    g: Builder,
    x: Value | TensorArray,
    starts: Ints,
    ends: Ints,
    steps: Ints | None = None,
    *,
    node: Node,
    axes: Sequence[int],
    decrease_axis: Sequence[int] = (),
) -> Value:
    """An axis that is dropped gives the entry at its start. Its end does not count: for the entry at -1 that is 0."""
    if isinstance(x, TensorArray) and decrease_axis:
        return x.read(g, vector(g, starts))
    y = x if isinstance(x, Value) else x.tensor(g)
    bounds, dropped = _bounds(g, node, y, axes, starts, ends, steps), normal_axes(decrease_axis, y.rank)
    if kept := [each for each in bounds if each.axis not in dropped]:
        sliced, *numbers = zip(*kept)
        first, last, strides = (g.vector(*each) for each in numbers)
        y = g.Slice(y, first, last, sliced, strides if steps else None)
    starts_by_axis = {each.axis: scalar(g, each.start, INT64) for each in bounds}
    for axis in sorted(dropped, reverse=True):
        y = g.Gather(y, starts_by_axis.get(axis, 0), axis=axis)
    return as_declared(g, y, node)


@translates("set_value_with_tensor", ignores=NUMBER_LISTS)
def replace_part(
    g: Builder,
    x: Value,
    new: Value | None = None,
    starts: Ints = (),
    ends: Ints = (),
    steps: Ints = (),
    *,
    node: Node,
    axes: Sequence[int],
    decrease_axes: Sequence[int] = (),
    none_axes: Sequence[int] = (),
    shape: Sequence[int] = (),
    dtype: DType | None = None,
) -> Value:
    """The new numbers broadcast against the part as it would be read: without some axes, and with some new ones."""
    new = g.cast(new, x.dtype) if new else stated_numbers(g, node, shape, x.dtype)
    dropped = normal_axes(decrease_axes, x.rank)
    # For each axis of the part as it would be read, that of `x`, or None.
    read: list[int | None] = []
    for axis in range(x.rank + 1):
        read += [None] * none_axes.count(axis) + [axis] * (axis < x.rank and axis not in dropped)
    sources = [*[None] * (new.rank - len(read)), *read[max(len(read) - new.rank, 0) :]]
    if spare := [axis for axis, source in enumerate(sources) if source is None]:
        new = g.Squeeze(new, spare)
    if missing := [axis for axis in range(x.rank) if axis not in sources]:
        new = g.Unsqueeze(new, missing)
    bounds = _bounds(g, node, x, axes, starts, ends, steps)
    return _written(g, x, [_one_entry(g, each) if each.axis in dropped else each for each in bounds], new)


@translates("set_value", ignores=NUMBER_LISTS)
def fill_part(g: Builder, x: Value, starts: Ints, ends: Ints, steps: Ints, *, node: Node, **attributes: Any) -> Value:
    return replace_part(g, x, None, starts, ends, steps, node=node, **attributes)


def _one_entry(g: Builder, bounds: _Bounds) -> _Bounds:
    return bounds._replace(end=g.Where(g.Equal(bounds.start, -1), BEYOND_ANY_AXIS, g.Add(bounds.start, 1)))


def _written(g: Builder, x: Value, bounds: Sequence[_Bounds], new: Value) -> Value:
    """`x` with `new` in the part that all the bounds leave. A scatter keeps its shape known, as a loop needs it."""
    if not bounds:
        return g.Expand(new, g.Shape(x))
    first, *others = bounds
    updates = _written(g, first.of(g, x), others, new)
    places = first.of(g, positions(g, g.dim(x, first.axis)), axis=0)
    indices = g.Expand(from_axis(g, places, first.axis, x.rank), g.Shape(updates))
    return g.ScatterElements(x, indices, updates, axis=first.axis)
