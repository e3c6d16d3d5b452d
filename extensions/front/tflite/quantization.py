"""Ops between integers and the real numbers that they stand for, and weights that are stored narrow or sparse."""

from collections.abc import Sequence

import numpy as np

from mo.opset import DequantizeLinear
from mo.plugin import FLOAT32, INT64, Builder, Operation, ShapeError, Unsupported, Value
from mo.toolkit import is_float, normal_axis, transposed

from ...load.tflite.operators import Operator
from ...load.tflite.tensors import Quantization, Tensor
from .dialect import tflite


def _parameters(tensor: Tensor | None) -> Quantization:
    if tensor is None or tensor.quantization is None:
        raise Unsupported("a tensor of integers has no scale")
    return tensor.quantization


def dequantized(g: Builder, x: Value, tensor: Tensor | None) -> Value:
    scale, zero, axis, block_size = _parameters(tensor)
    if x.dtype != zero.dtype:
        raise ShapeError(f"it needs {zero.dtype}, but gets {x.dtype}")
    if x.dtype == INT64:  # the bias of a layer with int16 inputs
        return g.Mul(g.Cast(x, to=FLOAT32), scale)
    if scale.size == 1:
        return g.DequantizeLinear(x, scale, zero)
    return g.DequantizeLinear(x, scale, zero, axis=normal_axis(axis, x.rank), block_size=block_size)


def quantized(g: Builder, x: Value, tensor: Tensor | None) -> Value:
    scale, zero, axis, block_size = _parameters(tensor)
    if zero.dtype.itemsize > 2:
        raise Unsupported(f"quantising to {zero.dtype} is not supported")
    if x.dtype != FLOAT32:
        raise Unsupported("a tensor of integers has no scale")
    if scale.size == 1:
        return g.QuantizeLinear(x, scale, zero)
    return g.QuantizeLinear(x, scale, zero, axis=axis, block_size=block_size)


@tflite.translates("DEQUANTIZE")
def dequantize(g: Builder, x: Value, *, node: Operation[Operator]) -> Value:
    if not is_float(x.dtype):
        return dequantized(g, x, node.op.operands[0])
    # A cast would not be folded, since its result is the larger.
    return g.computed(x.type.with_dtype(FLOAT32), np.asarray, x) if x.is_constant else g.cast(x, FLOAT32)


@tflite.translates("QUANTIZE")
def quantize(g: Builder, x: Value, *, node: Operation[Operator]) -> Value:
    """Integers are given other parameters."""
    return quantized(g, dequantize(g, x, node=node), node.op.results[0])


@tflite.translates("DENSIFY")
def densify(g: Builder, x: Value) -> Value:
    """The loader has done it."""
    return x


def reordered(g: Builder, weights: Value, order: Sequence[int]) -> Value:
    """Transposes weights. Quantised ones are transposed as integers, so that they stay next to their layer."""
    if weights.type.dims is not None and weights.rank != len(order):
        raise ShapeError(f"its weights must have rank {len(order)}")
    node = weights.producer
    if not isinstance(op := node.op, DequantizeLinear) or not node.operands[0].is_constant:
        return transposed(g, weights, order)
    integers, *parameters = (transposed(g, x, order) if x.rank == len(order) else x for x in node.operands)
    is_per_tensor = parameters[0].type.size == 1
    return g.apply(op if is_per_tensor else op.replace(axis=list(order).index(op.axis)), integers, *parameters)
