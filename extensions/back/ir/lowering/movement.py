"""Ops that read shapes, or select and rearrange elements."""

import numpy as np

from mo.opset import BEYOND_ANY_AXIS, Expand, RandomUniformLike, Range, Shape, Slice, Split, Squeeze, Tile, Unsqueeze
from mo.plugin import INT64, Builder, Operation, Value, rule
from mo.toolkit import as_reshape, on_every_axis, unknown_shape

from ..tensor_ops import OrderedRange, RandomOfShape


@rule(Shape)
def gather_from_whole_shape(g: Builder, node: Operation[Shape]) -> Value | None:
    [x] = node.operands
    return None if node.op == Shape() else g.Gather(g.Shape(x), range(x.rank)[node.op.start : node.op.end])


@rule(Squeeze, Unsqueeze)
def drop_idle_squeeze(g: Builder, node: Operation) -> Value | None:
    """The runtime takes no axes for all."""
    x = node.operands[0]
    return x if x.rank == node.output.rank else None


@rule(Squeeze, Unsqueeze)
def reshape_by_run_time_axes(g: Builder, node: Operation) -> Value | None:
    """The runtime would lose the rank."""
    return as_reshape(g, node)


@rule(Slice)
def slice_every_axis(g: Builder, node: Operation[Slice]) -> Value | None:
    """The runtime may crash on axes that are not constant."""
    return on_every_axis(g, node)


@rule(Slice)
def count_shrinking_slice_from_the_front(g: Builder, node: Operation[Slice]) -> Value | None:
    """The runtime infers wrong bounds for a slice that gets shorter as its axis grows, such as `x[-2:2]`."""
    x, starts, ends = node.operands[:3]
    axes, steps = node.inputs_at(3, 4)
    if x.type.is_static or not all(each.is_constant for each in node.operands[1:]):
        return None
    firsts: list[Value | int] = [*starts.ints]
    lasts: list[Value | int] = [*ends.ints]
    along, strides = axes.ints if axes else range(len(firsts)), steps.ints if steps else [1] * len(firsts)
    for index, (start, end, axis, step) in enumerate(zip(starts.ints, ends.ints, along, strides)):
        if isinstance(x.shape[axis], int) or max(abs(start), abs(end)) >= BEYOND_ANY_AXIS:
            continue
        if step > 0 and start < 0 <= end:
            firsts[index] = g.Max(g.Add(g.dim(x, axis), start), 0)
        elif step < 0 and end < 0:
            counted = g.Add(g.dim(x, axis), end)
            lasts[index] = g.Where(g.Less(counted, 0), end, counted)
    if all(isinstance(bound, int) for bound in (*firsts, *lasts)):
        return None
    return g.Slice(x, g.vector(*firsts), g.vector(*lasts), along, strides)


@rule(Slice)
def leave_slice_open(g: Builder, node: Operation[Slice]) -> Value | None:
    """The runtime takes a far end as a bound on a dynamic size, which then overflows in size arithmetic."""
    x, starts, ends = node.operands[:3]
    axes, steps = node.inputs_at(3, 4)
    if not ends.is_constant or x.type.is_static:
        return None

    def opened(axis: int, start: int, end: int) -> Value | int:
        # Backwards from a fixed place the size is small anyway, and the runtime would infer it wrongly from this end.
        if isinstance(x.shape[axis], int) or abs(end) < BEYOND_ANY_AXIS or end < 0 <= start < BEYOND_ANY_AXIS:
            return end
        return np.iinfo(INT64).max if end > 0 else g.Sub(-1, g.dim(x, axis))

    firsts = starts.type.known_ints or [-1] * len(ends.ints)
    new_ends = g.vector(*map(opened, axes.ints if axes else range(x.rank), firsts, ends.ints))
    if new_ends.type.known_ints == ends.ints:
        return None
    return g.Slice(x, g.cast(starts, INT64), new_ends, *(each and g.cast(each, INT64) for each in (axes, steps)))


@rule(Split)
def give_split_its_sizes(g: Builder, node: Operation[Split]) -> tuple[Value, ...] | None:
    x, *sizes = node.operands
    if sizes or isinstance(x.shape[node.op.axis], int):
        return None
    whole, others = g.dim(x, node.op.axis), len(node.outputs) - 1
    part = g.Div(g.Add(whole, others), others + 1)
    return g.Split(x, g.vector(*[part] * others, g.Sub(whole, g.Mul(part, others))), axis=node.op.axis)


@rule(Expand)
def add_axes_before_expanding(g: Builder, node: Operation[Expand]) -> Value | None:
    """The runtime drops a broadcast to sizes of 1, even if it adds axes."""
    x, sizes = node.operands
    if x.is_constant or x.rank == node.output.rank:
        return None
    return g.Expand(g.Unsqueeze(x, range(node.output.rank - x.rank)), sizes)


@rule(Tile)
def tile_as_a_matrix(g: Builder, node: Operation[Tile]) -> Value | None:
    """The runtime may put the channels of 3 to 5 axes last, which it forgets for a size that it takes as dynamic.

    That may be one that we know to be fixed.
    """
    x, repeats = node.operands
    if x.rank < 3:
        return None
    counts = repeats.type.elements if repeats.type.is_static else unknown_shape(x.rank)
    for axis in (axis for axis, count in enumerate(counts) if count != 1):
        count = g.Gather(repeats, [axis])
        sizes = g.vector(g.Shape(x, end=axis), g.Mul(g.dim(x, axis), count), g.Shape(x, start=axis + 1))
        x = g.Reshape(g.Tile(g.Flatten(x, axis=axis), g.vector(1, count)), sizes, allowzero=1)
    return x


@rule(Range)
def give_range_scalars(g: Builder, node: Operation[Range]) -> Value | None:
    return g.Range(*(g.Reshape(x, []) for x in node.operands)) if any(x.rank for x in node.operands) else None


@rule(Range)
def stop_range_at_its_start(g: Builder, node: Operation[Range]) -> Value | None:
    """The runtime counts the steps to a limit that lies behind the start, where there should be none."""
    start, limit, delta = node.operands
    rising = g.Greater(delta, 0)
    if not rising.is_constant:
        end = g.Where(rising, g.Max(limit, start), g.Min(limit, start))
    elif (g.LessOrEqual if rising.array else g.GreaterOrEqual)(start, limit).type.known_ints == (1,):
        return None
    else:
        end = (g.Max if rising.array else g.Min)(limit, start)
    return g.apply(OrderedRange(), start, end, delta)


@rule(RandomUniformLike)
def draw_by_shape(g: Builder, node: Operation[RandomUniformLike]) -> Value:
    return g.apply(RandomOfShape(like=node.op, dtype=node.output.dtype), g.Shape(*node.operands))
