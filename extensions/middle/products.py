"""Takes biases, reshapes and transposes into matrix products."""

from mo.plugin import Builder, Const, Operation, Value, Var, p, rule
from mo.toolkit import any_reshape, broadcast, holds_floats

_MATRIX = Const("w", lambda w: w.rank == 2 and holds_floats(w))


_ROWS = any_reshape(Var("x"), "inner")


@rule(any_reshape(p.MatMul(_ROWS, _MATRIX) | p.Gemm(_ROWS, _MATRIX, Const("bias", lambda b: b.rank == 1)), "outer"))
def multiply_without_flattening(g: Builder, x: Value, w: Value, bias: Value | None, outer: Operation) -> Value | None:
    """`tensordot` and `addmm` make a matrix of their operand, which MatMul does not need."""
    if x.shape[-1:] != w.shape[:1] or outer.output.shape != (*x.shape[:-1], w.shape[1]):
        return None
    return g.MatMul(x, w) if bias is None else g.Add(g.MatMul(x, w), bias)


@rule(p.MatMul(Var("x"), _MATRIX, name="product") + Const("bias"))
def fuse_bias_into_product(g: Builder, x: Value, w: Value, bias: Value, product: Operation) -> Value | None:
    shape = product.output.shape
    return g.Gemm(x, w, bias) if x.rank == 2 and broadcast(shape, bias.shape) == shape else None
