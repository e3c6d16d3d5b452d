"""Reductions and searches."""

from mo.opset import ArgMax, ArgMin, NonZero, Reduction, Softmax, TopK
from mo.plugin import BOOL, INT32, INT64, Builder, Operation, Value, rule
from mo.toolkit import holds_floats, move_axis, normal_axis, reduced_axes, reshaped

from ..ops import Coordinates, InWords


@rule(Reduction)
def drop_reduction_of_single_entries(g: Builder, node: Operation[Reduction]) -> Value | None:
    x = node.operands[0]
    is_idle = not hasattr(node.op, "expand") and all(x.shape[axis] == 1 for axis in reduced_axes(node))
    return reshaped(g, x, node.output.shape) if is_idle else None


@rule(Softmax)
def normalise_along_an_inner_axis(g: Builder, node: Operation[Softmax]) -> Value | None:
    [x] = node.operands
    axis = normal_axis(node.op.axis, x.rank)
    if not (later := range(axis + 1, x.rank)):
        return None
    if all(x.shape[each] == 1 for each in later):
        return g.Unsqueeze(g.Softmax(g.Squeeze(x, later)), later)
    powers = g.Exp(g.Sub(x, g.ReduceMax(x, [axis])))
    return g.Div(powers, g.ReduceSum(powers, [axis]))


@rule(ArgMax, ArgMin)
def find_extreme_in_words(g: Builder, node: Operation[ArgMax | ArgMin]) -> Value | None:
    """Int64 has no kernel, and is expanded into TopK."""
    [x] = node.operands
    if node.op.keepdims or node.op.select_last_index or x.dtype == INT64:
        return None
    return g.cast(g.apply(InWords(op=node.op), x), INT64)


@rule(TopK)
def take_largest_along_last_axis(g: Builder, node: Operation[TopK]) -> list[Value]:
    op, (x, k) = node.op, node.operands

    def mirrored(x: Value) -> Value:
        return x if op.largest else g.Neg(x) if holds_floats(x) else g.BitwiseNot(x)

    rows = mirrored(move_axis(g, x, op.axis, -1))
    values, indices = g.emit(InWords(op=TopK()), rows, g.cast(g.Reshape(k, []), INT32))
    return [move_axis(g, mirrored(values), -1, op.axis), g.cast(move_axis(g, indices, -1, op.axis), INT64)]


@rule(NonZero)
def list_coordinates(g: Builder, node: Operation[NonZero]) -> Value:
    [x] = node.operands
    return g.Transpose(g.apply(Coordinates(), g.cast(x if x.rank else g.Reshape(x, [1]), BOOL)))
