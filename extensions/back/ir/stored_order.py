"""Writes matrices of weights as the source stores them, since transposing one takes as long as writing it."""

from mo.opset import MatMul
from mo.plugin import BackReplacementPattern, Builder, Operation, Value, rule

from .ops import TransposingMatMul


@rule(MatMul)
def transpose_at_run_time(g: Builder, node: Operation[MatMul]) -> Value | None:
    x, weights = node.operands
    constant = weights.type.constant
    if constant is None or weights.rank != 2 or len(weights.uses) > 1 or not constant.is_stored_transposed:
        return None
    return g.apply(TransposingMatMul(transpose_b=True), x, g.Transpose(weights))


class KeepStoredOrder(BackReplacementPattern):
    """Lets a product transpose the weights that the source stores transposed."""

    rules = (transpose_at_run_time,)
