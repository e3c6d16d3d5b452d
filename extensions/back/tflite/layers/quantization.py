"""Puts quantised ops and weights in the form from which integer layers are made."""

import numpy as np

from mo.opset import (
    Concat,
    DepthToSpace,
    DequantizeLinear,
    Gather,
    MatMul,
    MaxPool,
    QLinearConv,
    QLinearMatMul,
    QuantizeLinear,
    Reshaping,
    Slice,
    SpaceToDepth,
    Transpose,
)
from mo.plugin import FLOAT32, INT32, Builder, Const, Operation, Result, Value, Var, p, rule
from mo.toolkit import PACKED_BITS, Scaling, any_reshape, as_constant, axis_after, name_of

from ..operators.quantization import tensor_scaling


@rule(QLinearConv, QLinearMatMul)
def dequantise_factors(g: Builder, node: Operation[QLinearConv | QLinearMatMul]) -> Value | None:
    """In the form that becomes an integer layer again."""
    op, (a, a_scale, a_zero, b, b_scale, b_zero, scale, zero, *bias) = node.op, node.operands
    if a_scale.type.size != 1 or b_scale.rank > 1 or b.rank < 2:
        return None
    x = g.DequantizeLinear(a, g.cast(a_scale, FLOAT32), a_zero)
    w = g.DequantizeLinear(
        b, g.cast(b_scale, FLOAT32), g.Expand(b_zero, g.Shape(b_scale)), axis=0 if isinstance(op, QLinearConv) else -1
    )
    biases = (g.Mul(g.cast(each, FLOAT32), g.cast(g.Mul(a_scale, b_scale), FLOAT32)) for each in bias)
    return g.QuantizeLinear(g.apply(op.product, x, w, *biases), g.cast(scale, FLOAT32), zero)


@rule(QuantizeLinear)
def store_quantised_weights(g: Builder, node: Operation[QuantizeLinear]) -> Value | None:
    return as_constant(g, node) if all(x.is_constant for x in node.operands) else None


@rule(DequantizeLinear)
def store_in_a_type_of_tflite(g: Builder, node: Operation[DequantizeLinear]) -> Value | None:
    """A bias is quantised again for an integer layer, since its scale follows from the layer's."""
    x, *others = node.operands
    if not all(each.is_constant for each in node.operands):
        return None
    if x.dtype == INT32:
        return as_constant(g, node)
    if name_of(x.dtype) not in PACKED_BITS or x.dtype.kind == "f" or "float" in name_of(x.dtype):
        return None
    x, *zero = (g.computed(each.type.with_dtype(np.int8), np.asarray, each) for each in (x, *others[1:]))
    return g.apply(node.op, x, others[0], *zero)


_WEIGHTS = p.DequantizeLinear(Const("stored"), ..., name="dequantisation")


@rule(p.Transpose(_WEIGHTS, name="view"), any_reshape(_WEIGHTS, "view"))
def rearrange_stored_weights(g: Builder, stored: Value, dequantisation: Operation, view: Operation) -> Value | None:
    # A product takes its weights by row, which undoes a transpose.
    is_undone = isinstance(view.op, Transpose) and stored.rank == 2
    is_undone = is_undone and all(isinstance(reader.op, MatMul) and port for reader, port in view.output.uses)
    if is_undone or (scaling := Scaling.of(dequantisation)) is None:
        return None
    if (axis := 0 if scaling.is_per_tensor else axis_after(view, scaling.axis)) is None:
        return None
    return scaling._replace(axis=axis).dequantize(g, g.apply(view.op, stored, *view.inputs[1:]))


@rule(Reshaping, Transpose, Slice, Gather, Concat, MaxPool, DepthToSpace, SpaceToDepth)
def move_real_numbers(g: Builder, node: Operation) -> Value | None:
    """So that the integers keep their scale on the way. It becomes an op on integers again."""
    parts = node.operands if isinstance(node.op, Concat) else node.operands[:1]
    if node.output.dtype not in (np.int8, np.uint8) or all(x.is_constant for x in parts):
        return None
    if (scaling := _scaling_before(parts[0]) or _scaling_after(node.output)) is None:
        return None
    real = (scaling.dequantize(g, x) for x in parts)
    return scaling.quantize(g, g.apply(node.op, *real, *node.inputs[len(parts) :]))


@rule(p.QuantizeLinear(p.DequantizeLinear(Var("x"), ..., name="first"), ..., name="second"), shared=True)
def drop_round_trip(g: Builder, x: Value, first: Operation, second: Operation) -> Value | None:
    return x if (scaling := Scaling.of(first)) and scaling == Scaling.of(second) else None


def _scaling_before(x: Value) -> Scaling | None:
    return tensor_scaling(x.producer) if isinstance(x.producer.op, QuantizeLinear) else None


def _scaling_after(y: Value) -> Scaling | None:
    readers = [node for node in y.consumers if not isinstance(node.op, Result)]
    found = {tensor_scaling(node) if isinstance(node.op, DequantizeLinear) else None for node in readers}
    return found.pop() if len(found) == 1 else None
