"""Reductions."""

from mo.opset import ReduceL1, ReduceL2, ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, Reduction
from mo.plugin import BOOL, FLOAT32, Builder, Operation, Value, rule

_PLAIN = (ReduceSum, ReduceProd, ReduceMean, ReduceMax, ReduceMin)


@rule(*_PLAIN)
def drop_idle_reduction(g: Builder, node: Operation[Reduction]) -> Value | None:
    x = node.operands[0]
    return None if node.op.axes(x.rank, *node.input_types[1:]) else x


@rule(*_PLAIN, ReduceL1, ReduceL2)
def squeeze_run_time_axes_apart(g: Builder, node: Operation[Reduction]) -> Value | None:
    """The runtime would lose the rank."""
    x, *axes = node.operands
    if node.op.keepdims or all(each.is_constant or each.type.static_shape == (0,) for each in axes):
        return None
    return g.Squeeze(g.apply(node.op.replace(keepdims=1), x, *axes), *axes)


@rule(ReduceMax, ReduceMin)
def reduce_truth_values_as_numbers(g: Builder, node: Operation[Reduction]) -> Value | None:
    """The runtime's logical reductions need constant axes."""
    x, *axes = node.operands
    if x.dtype != BOOL or all(each.is_constant for each in axes):
        return None
    return g.Greater(g.apply(node.op, g.cast(x, FLOAT32), *axes), 0)
