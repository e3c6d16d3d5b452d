"""Padding that ncnn's layer cannot do in one step, or at all."""

from mo.opset import Pad
from mo.plugin import Builder, Dim, Operation, Unsupported, Value, rule
from mo.toolkit import at_most, lowest, maximum, type_of, with_size

from ..blobs import as_rows, crop, spread, view
from ..layer import is_written


@rule(Pad)
def pad_axis_by_axis(g: Builder, node: Operation[Pad]) -> Value | None:
    if is_written(g, node):
        return None
    (x, pads), (fill, axes) = node.operands[:2], node.inputs_at(2, 3)
    for axis, pair in enumerate(node.op.amounts(x.rank, pads.type, type_of(axes))):
        (cut, cut_after), (before, after) = (maximum(-n, 0) for n in pair), (maximum(n, 0) for n in pair)
        size = x.shape[axis] - cut - cut_after
        if node.op.mode == "constant" and lowest(size) < 1:  # nothing may be left, and a blob cannot be empty
            x = crop(g, _grown(g, node.op, x, axis, before, after, fill), axis, cut, node.output.shape[axis], x)
        elif at_most(size, 0):
            return None
        else:
            x = _grown(g, node.op, crop(g, x, axis, cut, size), axis, before, after, fill)
    return x


def _grown(g: Builder, op: Pad, x: Value, axis: int, before: Dim, after: Dim, fill: Value | None) -> Value:
    if before == after == 0:
        return x
    size = x.shape[axis]
    if isinstance(before, int) and isinstance(after, int):
        padded = g.apply(op, as_rows(g, x, axis), [0, 0, before, 0, 0, 0, after, 0], fill)
        if is_written(g, padded.producer):
            return view(g, padded, with_size(x.shape, axis, before + size + after), x)
        if op.mode == "wrap" and at_most(max(before, after), size):
            stretches = ((size - before, before), (0, size), (0, after))
            return g.Concat(*(crop(g, x, axis, start, count) for start, count in stretches if count), axis=axis)
    if op.mode != "constant":
        raise Unsupported("it may reach beyond the axis")
    # A blob cannot be empty, so each border is one too long at first.
    number = g.const(0, x.dtype) if fill is None else view(g, fill, ())
    front, back = (spread(g, number, with_size(x.shape, axis, amount + 1), x) for amount in (before, after))
    return crop(g, g.Concat(front, x, back, axis=axis), axis, 1, before + size + after, x)
