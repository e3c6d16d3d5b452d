"""Rules for runtimes whose reductions lose infinities or very small numbers."""

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule
from mo.graph.types import FLOAT32, is_float
from mo.opset import GatherElements, LogSoftmax, Movement, ReduceMax, ReduceMin, Reduction
from mo.toolkit.walks import walk

_MOST_NODES_FOLLOWED = 16


@rule(ReduceMax, ReduceMin)
def reach_infinity(g: Builder, node: Operation[Reduction]) -> Value | None:
    """The runtime starts a maximum from the lowest finite float. The cure is dear, so it is used where that shows."""
    x, *axes = node.operands
    if not is_float(x.dtype):
        return None
    start = -np.inf if node.kind == "ReduceMax" else np.inf
    if 0 in x.shape:
        # In float32, since a runtime may make a float64 constant finite.
        zeros = g.ReduceSum(g.cast(x, FLOAT32), *axes, **node.op.attributes)
        return g.cast(g.Where(g.Equal(zeros, 0), start, zeros), x.dtype)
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
