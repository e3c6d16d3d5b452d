"""Quantised weights, in the form in which the runtime keeps them narrow."""

from mo.opset import DequantizeLinear, Gemm
from mo.plugin import Builder, Operation, Value, rule


@rule(Gemm)
def store_weights_by_column(g: Builder, node: Operation[Gemm]) -> Value | None:
    """Otherwise it widens all of them in each run. Weights that others share stay as they are, to be stored once."""
    x, weights, *bias = node.operands
    widening, is_asked_for = weights.producer, g.graph.context.options.quantize not in (None, "int8")
    if not is_asked_for or not node.op.transB or not isinstance(widening.op, DequantizeLinear):
        return None
    if not all(each.is_constant for each in widening.operands) or len(widening.operands[0].uses) > 1:
        return None
    operands = (g.Transpose(each) if each.rank == 2 else each for each in widening.operands)
    by_column = g.apply(widening.op.replace(axis=1 - widening.op.axis % 2), *operands)
    return g.apply(node.op.replace(transB=0), x, by_column, *bias)
