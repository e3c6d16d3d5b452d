"""Padding."""

import numpy as np

from mo.opset import Pad, positions
from mo.plugin import INT64, Builder, Operation, Value, rule
from mo.toolkit import lowest

from ..tensor_ops import PadSides


@rule(Pad)
def pad_each_side(g: Builder, node: Operation[Pad]) -> Value:
    x, pads = node.operands[:2]
    fill, axes = node.inputs_at(2, 3)
    if not x.rank:
        return x
    if node.op.mode == "constant" and fill and not fill.is_constant:  # the runtime may take it for 0
        inside = g.Pad(g.Expand(1, g.Shape(x)), pads, None, axes)
        return g.Where(g.Equal(inside, 1), g.Pad(x, pads, None, axes), g.Reshape(fill, []))
    before, after = g.Split(g.cast(pads, INT64), num_outputs=2)
    if axes is not None:
        before, after = (g.ScatterElements(np.zeros(x.rank, INT64), axes, side) for side in (before, after))
    if node.op.mode == "wrap":
        return _wrapped(g, x, before, after)
    filling = [g.Reshape(fill, []) if fill else 0] if node.op.mode == "constant" else []
    if min(map(lowest, pads.type.elements)) >= 0:
        return g.apply(PadSides(mode=node.op.mode), x, before, after, *filling)

    # In one step, the runtime would mirror what is cropped, and read past the end when a crop eats into the padding.
    def grown(x: Value) -> Value:
        return g.apply(PadSides(mode=node.op.mode), x, g.Max(before, 0), g.Max(after, 0), *filling)

    def cropped(x: Value) -> Value:
        return g.Slice(x, g.Neg(g.Min(before, 0)), g.Add(g.Shape(x), g.Min(after, 0)))

    return cropped(grown(x)) if node.op.mode == "constant" else grown(cropped(x))


def _wrapped(g: Builder, x: Value, before: Value, after: Value) -> Value:
    for axis in range(x.rank):
        first, last = g.Gather(before, [axis]), g.Gather(after, [axis])
        if first.type.known_ints != (0,) or last.type.known_ints != (0,):
            size, cropped = g.dim(x, axis), g.Neg(g.Min(first, 0))
            period = g.Add(g.Sub(size, cropped), g.Min(last, 0))
            places = g.Sub(positions(g, g.Add(size, g.Add(first, last))), g.Max(first, 0))
            x = g.Gather(x, g.Add(g.Mod(places, period), cropped), axis=axis)
    return x
