"""Slicing, splitting and padding."""

import numpy as np

from mo.opset import BEYOND_ANY_AXIS, Pad, Slice, Split, positions
from mo.plugin import INT64, Builder, Operation, Value, rule
from mo.toolkit import at_most, is_scalar, lowest, normal_axes, number, on_every_axis

from ..operator import WORDS
from ..ops import PadByRows, StridedSlice
from .words import is_word

# The kernel adds a step to an index in int32.
_LONGEST_STEP = WORDS.max // 2


@rule(Slice)
def slice_every_axis(g: Builder, node: Operation[Slice]) -> Value:
    if everywhere := on_every_axis(g, node):
        return everywhere
    (x, starts, ends), (axes, steps) = node.operands[:3], node.inputs_at(3, 4)
    sliced = normal_axes(axes.ints if axes else range(starts.type.static_dim(0)), x.rank)
    if not sliced:
        return x
    places = [sliced.index(axis) if axis in sliced else len(sliced) for axis in range(x.rank)]

    def for_every_axis(bounds: Value, whole: int, most: int = WORDS.max) -> Value:
        if bounds.is_constant or not is_word(bounds):
            bounds = g.Max(g.Min(bounds, most), -most)
        return g.vector(bounds) if places == list(range(x.rank)) else g.Gather(g.vector(bounds, whole), places)

    steps = steps or g.const([1] * len(sliced))
    if min(map(lowest, steps.type.elements)) < 0 and min(map(lowest, starts.type.elements)) < -1:
        starts = g.Max(g.vector(starts), g.Neg(g.Gather(g.Shape(x), sliced)))
    elif starts.is_constant and all(isinstance(x.shape[axis], int) for axis in sliced):
        sizes = np.array([x.shape[axis] for axis in sliced])
        starts = g.const(np.where(np.less(starts.ints, 0), np.maximum(starts.ints, -sizes) + sizes, starts.ints))
    bounds = for_every_axis(starts, 0), for_every_axis(ends, WORDS.max), None, for_every_axis(steps, 1, _LONGEST_STEP)
    return g.apply(StridedSlice(), x, *bounds)


@rule(Split)
def slice_each_part(g: Builder, node: Operation[Split]) -> list[Value | None]:
    (x, *sizes), axis, count = node.operands, node.op.axis, len(node.outputs)
    if sizes:
        bounds = g.CumSum(g.vector(0, *sizes), 0)
    else:
        bounds = g.Mul(g.Div(g.Add(g.dim(x, axis), count - 1), count), range(count + 1))
    return [
        g.Slice(x, g.Gather(bounds, [y.index]), g.Gather(bounds, [y.index + 1]), [axis]) if y.uses else None
        for y in node.outputs
    ]


@rule(Pad)
def pad_by_rows(g: Builder, node: Operation[Pad]) -> Value:
    (x, pads), (fill, axes), mode = node.operands[:2], node.inputs_at(2, 3), node.op.mode
    if not x.rank:
        return x
    sides = g.Reshape(g.cast(pads, INT64), [2, -1])
    if axes is not None:
        sides = g.ScatterElements(np.zeros((2, x.rank), INT64), g.Expand(g.vector(axes), [2, 1]), sides, axis=1)
    amounts, before, after = sides.type.elements, g.Gather(sides, 0), g.Gather(sides, 1)
    crops = min(map(lowest, amounts)) < 0
    if mode != "constant":
        is_short = all(at_most(amount + 1, size) or amount == 0 for amount, size in zip(amounts, x.shape * 2))
        if mode == "reflect" and is_short and not crops:
            return g.apply(PadByRows(mode=mode), x, g.Transpose(sides))
        return _gathered(g, x, mode, before, after)
    added = g.Max(sides, 0) if crops else sides
    if added.type.known_ints != (0,) * len(amounts):
        is_zero = fill is None or (is_scalar(fill) and number(fill) == 0)
        x = g.apply(PadByRows(), x, g.Transpose(added), None if is_zero else g.Reshape(fill, []))
    if not crops:
        return x
    return g.Slice(x, g.Neg(g.Min(before, 0)), g.Where(g.Less(after, 0), after, BEYOND_ANY_AXIS))


def _gathered(g: Builder, x: Value, mode: str, before: Value, after: Value) -> Value:
    for axis in range(x.rank):
        first, last = g.Gather(before, [axis]), g.Gather(after, [axis])
        if first.type.known_ints == last.type.known_ints == (0,):
            continue
        size, cropped = g.dim(x, axis), g.Neg(g.Min(first, 0))
        kept = g.Add(g.Sub(size, cropped), g.Min(last, 0))
        places, end = g.Sub(positions(g, g.Add(size, g.Add(first, last))), g.Max(first, 0)), g.Sub(kept, 1)
        if mode == "reflect":
            places = g.Sub(end, g.Abs(g.Sub(g.Mod(places, g.Max(g.Mul(end, 2), 1)), end)))
        places = g.Mod(places, kept) if mode == "wrap" else g.Min(g.Max(places, 0), end) if mode == "edge" else places
        x = g.Gather(x, places if cropped.type.known_ints == (0,) else g.Add(places, cropped), axis=axis)
    return x
