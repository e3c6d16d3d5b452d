"""Reductions."""

import numpy as np

from mo.opset import (
    GatherElements,
    LogSoftmax,
    Movement,
    ReduceL1,
    ReduceL2,
    ReduceMax,
    ReduceMean,
    ReduceMin,
    ReduceProd,
    ReduceSum,
    Reduction,
)
from mo.plugin import BOOL, FLOAT32, Builder, Operation, Value, rule
from mo.toolkit import is_float, walk

_PLAIN = (ReduceSum, ReduceProd, ReduceMean, ReduceMax, ReduceMin)
_MOST_NODES_FOLLOWED = 16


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


@rule(ReduceMax, ReduceMin)
def reach_infinity(g: Builder, node: Operation[Reduction]) -> Value | None:
    """The runtime starts a maximum from the lowest finite float. The cure is dear, so it is used where that shows."""
    x, *axes = node.operands
    if not is_float(x.dtype):
        return None
    start = -np.inf if node.kind == "ReduceMax" else np.inf
    if 0 in x.shape:
        # In float32, since the runtime makes a float64 constant finite.
        return g.cast(g.Add(g.ReduceSum(g.cast(x, FLOAT32), *axes, **node.op.attributes), start), x.dtype)
    if not any(reader.kind in ("IsInf", "Equal") for reader in node.output.consumers):
        return None
    others = g.ReduceSum(g.cast(g.Not(g.Equal(x, start)), FLOAT32), *axes, **node.op.attributes)
    return g.Where(g.Greater(others, 0), g.apply(node.op, x, *axes), start)


@rule(LogSoftmax)
def keep_small_losses(g: Builder, node: Operation[LogSoftmax]) -> Value | None:
    """The runtime rounds a log-probability near 0 away, which shows once a loss picks it out from the large ones."""
    if not _is_picked_from(node):
        return None
    [x], axes = node.operands, [node.op.axis]
    shifted = g.Sub(x, g.ReduceMax(x, axes))
    is_largest = g.Equal(shifted, 0)
    ties = g.Sub(g.ReduceSum(g.cast(is_largest, x.dtype), axes), 1)
    others = g.ReduceSum(g.Where(is_largest, 0, g.Exp(shifted)), axes)
    return g.Sub(shifted, g.Log1p(g.Add(others, ties)))


def _is_picked_from(node: Operation) -> bool:
    def onward(reader: Operation) -> list[Operation]:
        return reader.output.consumers if isinstance(reader.op, Movement) else []

    readers = walk(node.output.consumers, onward, _MOST_NODES_FOLLOWED)
    return any(isinstance(reader.op, GatherElements) for reader in readers)
