"""Reductions."""

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule
from mo.graph.types import BOOL, FLOAT32, is_float
from mo.opset.reduction import ReduceMax, ReduceMin, Reduction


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
        return g.Add(g.ReduceSum(x, *axes, **node.op.attributes), start)
    if not any(reader.kind in ("IsInf", "Equal") for reader in node.output.consumers):
        return None
    others = g.ReduceSum(g.cast(g.Not(g.Equal(x, start)), FLOAT32), *axes, **node.op.attributes)
    return g.Where(g.Greater(others, 0), g.apply(node.op, x, *axes), start)
