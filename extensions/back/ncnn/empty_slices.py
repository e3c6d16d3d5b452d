"""A blob cannot be empty, but a slice of a dynamic axis can. Where the axis then grows again, it grows first."""

from mo.opset import BEYOND_ANY_AXIS, Concat, Pad, Slice
from mo.plugin import Builder, Operation, Value, rule
from mo.toolkit import lowest, normal_axes, normal_axis, type_of

from .blobs import crop


@rule(Concat)
def join_before_slicing(g: Builder, node: Operation[Concat]) -> Value | None:
    axis, parts = normal_axis(node.op.axis, node.output.rank), node.operands
    front, back = _uncut(parts[0], axis, at_front=True), _uncut(parts[-1], axis, at_front=False)
    if len(parts) == 1 or (front, back) == (parts[0], parts[-1]):
        return None
    whole = g.apply(node.op, front, *parts[1:-1], back)
    return crop(g, whole, axis, front.shape[axis] - parts[0].shape[axis], node.output.shape[axis], *parts)


@rule(Pad)
def pad_before_slicing(g: Builder, node: Operation[Pad]) -> Value | None:
    x, pads = node.operands[:2]
    if node.op.mode != "constant":
        return None
    for axis, (before, after) in enumerate(node.op.amounts(x.rank, pads.type, type_of(node.input(3)))):
        if (before == 0) != (after == 0) and (source := _uncut(x, axis, at_front=before == 0)) is not x:
            whole = g.apply(node.op, source, *node.inputs[1:])
            start = source.shape[axis] - x.shape[axis] if before == 0 else 0
            return crop(g, whole, axis, start, node.output.shape[axis], x)
    return None


def _uncut(x: Value, axis: int, *, at_front: bool) -> Value:
    """The tensor of which `x` lacks only one end of this axis, if nothing may be left. Else `x`."""
    node = x.producer
    if not isinstance(node.op, Slice) or lowest(x.shape[axis]) > 0:
        return x
    (source, starts, ends), (axes, steps) = node.operands[:3], node.inputs_at(3, 4)
    sliced = normal_axes(axes.ints if axes else range(len(starts.type.elements)), x.rank)
    if list(sliced) != [axis] or (steps and steps.ints != (1,)):
        return x
    is_whole = lowest(ends.type.elements[0]) >= BEYOND_ANY_AXIS if at_front else starts.type.elements[0] == 0
    return source if is_whole else x
