"""Takes biases, reshapes and transposes into matrix products."""

import numpy as np

from mo.opset import Transpose
from mo.plugin import Builder, Const, Operation, Value, Var, p, rule
from mo.toolkit import (
    MOST_FOLDED_BYTES,
    Weighted,
    any_reshape,
    broadcast,
    first_operand,
    highest,
    holds_floats,
    order_of,
    reshaped,
)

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


_FLATTENED = any_reshape(p.Transpose(Var("x"), name="transpose"), "flatten")


@rule(p.MatMul(_FLATTENED, _MATRIX, name="product"), p.Gemm(_FLATTENED, _MATRIX, ..., name="product", transA=0))
def fold_transpose_into_weights(
    g: Builder, x: Value, w: Value, transpose: Operation[Transpose], product: Operation
) -> Value | None:
    """A dense layer can take its features in any order."""
    order, rows, layer = order_of(transpose), first_operand(product), Weighted.of(product)
    features = x.type.with_shape(x.shape[1:])
    if layer is None or order[0] != 0 or rows.shape != (x.shape[0], features.size):
        return None
    if (
        len(w.uses) > 1
        or highest(w.type.size) * w.dtype.itemsize > MOST_FOLDED_BYTES
        or (flat := reshaped(g, x, rows.shape)) is None
    ):
        return None
    places = np.arange(rows.type.static_dim(1)).reshape(1, *features.static_shape).transpose(order)
    layer.x = flat
    layer.reorder_inputs(g, np.argsort(places.reshape(-1)))
    return layer.build(g)
