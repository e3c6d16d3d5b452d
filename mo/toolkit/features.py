"""Takes a transpose into the weights of the dense layer that follows it."""

import numpy as np

from mo.graph.builder import Builder
from mo.graph.dims import highest
from mo.graph.folding import MOST_FOLDED_BYTES
from mo.graph.operation import Operation, Value
from mo.graph.patterns import Const, Var, p
from mo.graph.rules import rule
from mo.opset import Transpose
from mo.toolkit.constants import holds_floats
from mo.toolkit.views import any_reshape, first_operand, order_of, reshaped
from mo.toolkit.weighted import Weighted

_MATRIX = Const("w", lambda w: w.rank == 2 and holds_floats(w))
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
