"""Ops on quantised tensors, as float ops between the standard's quantisation ops."""

import math
from typing import Any

import numpy as np

from mo.opset import AveragePool, DynamicQuantizeLinear
from mo.plugin import FLOAT32, Array, Builder, Operation, ShapeError, SourceOp, TensorType, Unsupported, Value
from mo.toolkit import dtype_named, is_float, normal_axis, padded

from . import microsoft
from .fused import plus


@microsoft.translates("QuantizeLinear", "DequantizeLinear")
def as_in_the_standard(g: Builder, *inputs: Value | None, node: Operation[SourceOp], axis: int = 1) -> Value:
    return (g.QuantizeLinear if node.kind == "QuantizeLinear" else g.DequantizeLinear)(*inputs, axis=axis)


@microsoft.translates("MatMulIntegerToFloat")
def matmul_integer_to_float(
    g: Builder,
    a: Value,
    b: Value,
    a_scale: Value,
    b_scale: Value,
    a_zero: Value | None = None,
    b_zero: Value | None = None,
    bias: Value | None = None,
) -> Value:
    product = g.cast(g.MatMulInteger(a, b, a_zero, b_zero), FLOAT32)
    return plus(g, g.cast(g.Mul(product, g.cast(g.Mul(a_scale, b_scale), FLOAT32)), a_scale.dtype), bias)


@microsoft.translates("DynamicQuantizeMatMul")
def dynamic_quantize_matmul(
    g: Builder, x: Value, b: Value, b_scale: Value, b_zero: Value | None = None, bias: Value | None = None
) -> Value:
    a, a_scale, a_zero = g.emit(DynamicQuantizeLinear(), x)
    return matmul_integer_to_float(g, a, b, a_scale, b_scale, a_zero, b_zero, bias)


@microsoft.translates("QGemm")
def quantized_gemm(g: Builder, *inputs: Value | None, transB: int = 0, **attributes: Any) -> Value:
    a, a_scale, a_zero, b, b_scale, b_zero, c, scale, zero = padded(inputs, 9)
    factors = g.DequantizeLinear(a, a_scale, a_zero), g.DequantizeLinear(b, b_scale, b_zero, axis=1 - transB)
    addend = c and g.Mul(g.cast(c, FLOAT32), g.Mul(a_scale, b_scale))
    y = g.Gemm(*factors, addend, transB=transB, beta=attributes.get("alpha", 1.0), **attributes)
    return y if scale is None else g.QuantizeLinear(y, scale, zero)


def _requantized(g: Builder, y: Value, scale: Value | None, zero: Value | None, like: Value) -> Value:
    return g.QuantizeLinear(y, scale, zero or g.const(0, like.dtype))


@microsoft.translates("QLinearAdd", "QLinearMul")
def quantized_binary(g: Builder, a: Value, *others: Value | None, node: Operation[SourceOp]) -> Value:
    a_scale, a_zero, b, b_scale, b_zero, scale, zero = padded(others, 7)
    combine = g.Add if node.kind == "QLinearAdd" else g.Mul
    y = combine(g.DequantizeLinear(a, a_scale, a_zero), g.DequantizeLinear(b, b_scale, b_zero))
    return _requantized(g, y, scale, zero, a)


@microsoft.translates("QLinearSigmoid", "QLinearLeakyRelu", "QLinearAveragePool", "QLinearGlobalAveragePool")
def quantized_unary(
    g: Builder, x: Value, *others: Value | None, node: Operation[SourceOp], channels_last: int = 0, **attributes: Any
) -> Value:
    if channels_last:
        raise Unsupported("its channels come last")
    op = g.graph.context.registry.op(node.kind.removeprefix("QLinear"))(**attributes)
    x_scale, x_zero, scale, zero = padded(others, 4)
    floats = g.DequantizeLinear(x, x_scale, x_zero)
    if isinstance(op, AveragePool) and op.count_include_pad:  # unlike the standard's, it counts an overhang too
        op, floats = op.plain(AveragePool), op.padded(g, floats, 0, 0)
    return _requantized(g, g.apply(op, floats), scale, zero, x)


@microsoft.translates("QLinearSoftmax")
def quantized_softmax(g: Builder, x: Value, *others: Value | None, opset: int, axis: int = -1) -> Value:
    x_scale, x_zero, scale, zero = padded(others, 4)
    floats = g.DequantizeLinear(x, x_scale, x_zero)
    if opset >= 13:
        y = g.Softmax(floats, axis=axis)
    else:
        y = g.Reshape(g.Softmax(g.Flatten(floats, axis=axis), axis=1), g.Shape(x))
    return _requantized(g, y, scale, zero, x)


@microsoft.translates("QLinearWhere")
def quantized_where(g: Builder, condition: Value, *triples: Value) -> Value:
    chosen = g.Where(condition, g.DequantizeLinear(*triples[:3]), g.DequantizeLinear(*triples[3:6]))
    return g.QuantizeLinear(chosen, *triples[6:])


@microsoft.translates("QLinearConcat")
def quantized_concat(g: Builder, scale: Value, zero: Value, *triples: Value, axis: int) -> Value:
    parts = (g.DequantizeLinear(*triples[start : start + 3]) for start in range(0, len(triples), 3))
    return g.QuantizeLinear(g.Concat(*parts, axis=axis), scale, zero)


def _unpacked(g: Builder, packed: Value, bits: int, shape: tuple[int, ...]) -> Value:
    """Rows of numbers that share bytes, the first in the lowest bits. Each row starts a new byte."""
    if bits not in (2, 4, 8):
        raise Unsupported(f"its weights have {bits} bits")
    dtype = dtype_named("uint8" if bits == 8 else "uint4")

    def unpack(array: Array) -> Array:
        fields = array.reshape(*shape[:-1], -1, 1) >> np.arange(0, 8, bits, dtype=np.uint8) & (1 << bits) - 1
        return np.asarray(fields.reshape(*shape[:-1], -1)[..., : shape[-1]].view(dtype))

    if math.prod(packed.type.static_shape) < math.prod(shape[:-1]) * math.ceil(shape[-1] * bits / 8):
        raise ShapeError(f"{packed.type} is too small to hold {list(shape)} numbers of {bits} bits")
    return g.computed(TensorType(dtype, shape), unpack, packed)


def _dequantized_rows(g: Builder, x: Value, scales: Value, zeros: Value | None, bits: int, block_size: int) -> Value:
    """For unpacked numbers in blocks along the last axis. Zero points are packed or floats, by default the middle."""
    if zeros is not None and is_float(zeros.dtype):
        shifts = g.Mul(g.Reshape(zeros, scales.shape), scales)
        spread = g.Gather(shifts, np.arange(x.type.static_dim(-1)) // block_size, axis=-1)
        return g.Sub(g.DequantizeLinear(x, scales, axis=-1, block_size=block_size), spread)
    shape = scales.type.static_shape
    middle = np.broadcast_to(np.array(1 << bits - 1, x.dtype), shape)
    zero = middle if zeros is None else _unpacked(g, zeros, bits, shape)
    return g.DequantizeLinear(x, scales, zero, axis=-1, block_size=block_size)


@microsoft.translates("MatMulNBits", ignores=("accuracy_level",))
def matmul_with_packed_weights(
    g: Builder,
    x: Value,
    packed: Value,
    scales: Value,
    zeros: Value | None = None,
    groups: Value | None = None,
    bias: Value | None = None,
    *,
    K: int,
    N: int,
    block_size: int,
    bits: int = 4,
    weight_prepacked: int = 0,
) -> Value:
    if groups is not None or weight_prepacked:
        raise Unsupported("its weights are reordered")
    w = _dequantized_rows(g, _unpacked(g, packed, bits, (N, K)), g.Reshape(scales, [N, -1]), zeros, bits, block_size)
    return plus(g, g.MatMul(x, g.Transpose(w)), bias)


@microsoft.translates("GatherBlockQuantized")
def gather_from_blocks(
    g: Builder,
    table: Value,
    indices: Value,
    scales: Value,
    zeros: Value | None = None,
    *,
    bits: int = 4,
    block_size: int = 128,
    gather_axis: int = 0,
    quantize_axis: int = 1,
) -> Value:
    if table.dtype != np.uint8:
        rows = g.DequantizeLinear(table, scales, zeros, axis=quantize_axis, block_size=block_size)
    elif normal_axis(quantize_axis, table.rank) == table.rank - 1:
        *outer, width = table.type.static_shape
        numbers = _unpacked(g, table, bits, (*outer, width * 8 // bits))
        rows = _dequantized_rows(g, numbers, scales, zeros, bits, block_size)
    else:
        raise Unsupported("its bytes are not quantised along their last axis")
    return g.Gather(rows, indices, axis=gather_axis)
