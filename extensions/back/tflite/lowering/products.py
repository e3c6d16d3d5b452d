"""Products with weights, which have a layer of their own."""

import numpy as np

from mo.opset import MatMul, Transpose
from mo.plugin import Builder, Const, Operation, OpPattern, Value, Var, rule
from mo.toolkit import first_operand, holds_floats, is_ascending, order_of, varying_axes

from ..layers.channels import is_weight, rearranged
from ..ops import FullyConnected


@rule(MatMul)
def connect_fully(g: Builder, node: Operation[MatMul]) -> Value | None:
    x, w = node.operands
    if w.rank != 2 or not is_weight(w) or not holds_floats(w) or not w.type.size:
        return None
    is_transposed = isinstance(w.producer.op, Transpose) and not is_ascending(order_of(w.producer))
    rows = first_operand(w.producer) if is_transposed else rearranged(g, w, Transpose(perm=(1, 0)))
    return g.apply(FullyConnected(), x, rows, g.const(np.zeros(w.type.static_dim(1), w.dtype)))


@rule(OpPattern("FullyConnected", Var("x"), Var("rows"), Const("zeros")) + Const("bias"))
def take_bias(g: Builder, x: Value, rows: Value, zeros: Value, bias: Value) -> Value | None:
    fits = bias.rank <= x.rank and varying_axes(bias, x.rank) in ([], [x.rank - 1])
    if not fits or bias.type.size != rows.shape[0] or zeros.array.any():
        return None
    return g.apply(FullyConnected(), x, rows, g.Reshape(bias, [-1]))
