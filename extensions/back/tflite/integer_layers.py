"""Turns dequantise, op, quantise into one operator on integers, where a kernel takes those scales."""

import math
from collections.abc import Sequence

import numpy as np

from mo.opset import DequantizeLinear, Identity, QuantizeLinear, limits
from mo.plugin import INT32, Builder, Graph, Operation, Value, context_of, rule
from mo.toolkit import Scaling, first_operand, holds_floats, is_small

from .kernels import KERNELS
from .operator import Operator, draft_of
from .operators.quantization import tensor_scaling
from .ops import Activated, FullyConnected, Hybrid, Quantized

INT8, UINT8 = np.dtype(np.int8), np.dtype(np.uint8)
# These choose among their operands' elements, and so commute with quantising.
_CHOOSING = """RESHAPE SQUEEZE EXPAND_DIMS TRANSPOSE SLICE STRIDED_SLICE GATHER CONCATENATION TILE BROADCAST_TO PAD
    PADV2 MIRROR_PAD DEPTH_TO_SPACE SPACE_TO_DEPTH RESIZE_NEAREST_NEIGHBOR MAX_POOL_2D MAXIMUM MINIMUM""".split()
_AVERAGING = ("AVERAGE_POOL_2D", "RESIZE_BILINEAR")
# The scale and the int8 zero point of a result that the kernel fixes.
_FIXED = {"LOGISTIC": (1 / 256, -128), "SOFTMAX": (1 / 256, -128), "TANH": (1 / 128, 0)}
# Beyond these ratios of scales, XNNPACK fails or a kernel aborts.
_LEAST_RATIO, _MOST_RATIO = 2.0**-7, 2.0**7
_LEAST_PRODUCT_RATIO = {"MUL": 2.0**-16, "BATCH_MATMUL": 2.0**-31}


def _as_type(scaling: Scaling, dtype: np.dtype) -> Scaling:
    shift = int(limits(dtype)[0] - limits(scaling.dtype)[0])
    return scaling._replace(dtype=dtype, zeros=tuple(zero + shift for zero in scaling.zeros))


def _requantised(g: Builder, x: Value, before: Scaling, after: Scaling) -> Value:
    """For scalings that differ in their types alone."""
    inner = x.producer
    if isinstance(inner.op, Quantized) and inner.op == Quantized(layer=Identity(), operands=(after,), result=before):
        return first_operand(inner)
    if x.is_constant:
        return g.computed(x.type.with_dtype(after.dtype), lambda whole: whole.view(after.dtype) ^ -128, x)
    return g.apply(Quantized(layer=Identity(), operands=(before,), result=after), x)


def has_signed_weights(graph: Graph) -> bool:
    stored = (first_operand(node) for node in graph.operations.values() if isinstance(node.op, DequantizeLinear))
    return any(x.is_constant and x.dtype == INT8 for x in stored)


@rule(QuantizeLinear, DequantizeLinear)
def make_signed(g: Builder, node: Operation) -> Value | None:
    """A layer's activations have the type of its weights."""
    x, scaling = first_operand(node), Scaling.of(node)
    if scaling is None or scaling.dtype != UINT8 or not (scaling.is_per_tensor or x.is_constant):
        return None
    signed = _as_type(scaling, INT8)
    if isinstance(node.op, QuantizeLinear):
        return _requantised(g, signed.quantize(g, x), signed, scaling)
    return signed.dequantize(g, _requantised(g, x, scaling, signed))


def _operator(g: Builder, node: Operation, scaling: Scaling) -> Operator | None:
    operator = None if node.op.bodies or len(node.outputs) > 1 else draft_of(node, context_of(g.graph))
    return operator if operator and KERNELS[operator.name].version_for(scaling.dtype, scaled=True) else None


def _chooses(g: Builder, node: Operation, scaling: Scaling) -> bool:
    operator = _operator(g, node, scaling)
    return operator is not None and operator.name in _CHOOSING


def _on_integers(g: Builder, node: Operation, scaling: Scaling, operands: Sequence[Value | None]) -> Value:
    scalings = tuple(scaling if x and holds_floats(x) else None for x in node.inputs)
    return g.apply(Quantized(layer=node.op, operands=scalings, result=scaling), *operands)


def _integers_of(g: Builder, x: Value, scaling: Scaling) -> Value | None:
    """Those that stand for exactly this tensor."""
    if Scaling.before(x) == scaling:
        return first_operand(x.producer)
    is_exact = is_small(x) and np.array_equal(scaling.dequantized(scaling.quantized(x.array)), x.array)
    return g.const(scaling.quantized(x.array)) if is_exact else None


def choose_before_dequantising(g: Builder, node: Operation) -> Value | None:
    x = first_operand(node)
    scaling = tensor_scaling(x.producer) if isinstance(x.producer.op, DequantizeLinear) else None
    if scaling is None or isinstance(node.op, Activated) or not _chooses(g, node, scaling):
        return None
    operands = [_integers_of(g, x, scaling) if x and holds_floats(x) else x for x in node.inputs]
    if operands.count(None) > node.inputs.count(None):
        return None
    return scaling.dequantize(g, _on_integers(g, node, scaling, operands))


@rule(QuantizeLinear)
def quantise_within_layer(g: Builder, node: Operation[QuantizeLinear]) -> Value | None:
    y, result = first_operand(node), tensor_scaling(node)
    if result is None or y.is_constant:
        return None
    layer = y.producer
    if isinstance(layer.op, DequantizeLinear):
        return _rescaled(g, first_operand(layer), tensor_scaling(layer), result)
    if Scaling.after(y) != result or (operator := _operator(g, layer, result)) is None:
        return None
    g.lineage = (layer.lineage, g.lineage)
    if operator.name in _CHOOSING:
        real = [x for x in layer.operands if holds_floats(x)]
        if not all(Scaling.before(x) or is_small(x) or len(x.uses) == 1 for x in real):
            return None
        return _on_integers(g, layer, result, [result.quantize(g, x) if x in real else x for x in layer.inputs])
    return _layer(g, layer, operator, result) if operator.filter_axis is None else _weighted(g, layer, operator, result)


def _is_moderate(ratio: float, least: float = _LEAST_RATIO) -> bool:
    return least <= ratio < _MOST_RATIO


def _rescaled(g: Builder, x: Value, before: Scaling | None, after: Scaling) -> Value | None:
    if before == after:
        return x
    if before is None or not _is_moderate(before.scales[0] / after.scales[0]):
        return None
    return g.apply(Quantized(layer=Identity(), operands=(before,), result=after), x)


def _activation_scaling(x: Value, result: Scaling) -> Scaling | None:
    scaling = Scaling.before(x)
    return scaling if scaling and scaling.is_per_tensor and scaling.dtype == result.dtype else None


def _layer(g: Builder, layer: Operation, operator: Operator, result: Scaling) -> Value | None:
    read = [x for x in operator.inputs if isinstance(x, Value) and holds_floats(x)]
    found = {x: scaling for x in read if (scaling := _activation_scaling(x, result))}
    if not read or len(found) < len(set(read)):
        return None
    name, scales, own = operator.name, [found[x].scales[0] for x in read], result
    if name in _FIXED:
        own = _as_type(Scaling(INT8, _FIXED[name][:1], _FIXED[name][1:]), result.dtype)
        # A finer result would show the rounding to the fixed scale.
        fits = result.scales[0] >= own.scales[0] / 2
    elif name in _AVERAGING:
        fits = found[read[0]] == result
    elif name in _LEAST_PRODUCT_RATIO:
        fits = _is_moderate(math.prod(scales) / result.scales[0], _LEAST_PRODUCT_RATIO[name])
    else:
        fits = all(_is_moderate(scale / result.scales[0]) for scale in scales[: 1 if name == "PRELU" else None])
    if not fits:
        return None
    op = Quantized(layer=layer.op, operands=tuple(found.get(x) if x else None for x in layer.inputs), result=own)
    return _rescaled(
        g, g.apply(op, *(x and first_operand(x.producer) if x in found else x for x in layer.inputs)), own, result
    )


def _weighted(g: Builder, layer: Operation, operator: Operator, result: Scaling) -> Value | None:
    x, w, bias, *others = layer.operands
    activations, weights = _activation_scaling(x, result), Scaling.before(w)
    if activations is None or weights is None or not bias.is_constant:
        return None
    stored = first_operand(w.producer)
    if weights.dtype != result.dtype or not _is_filter(stored, weights, operator):
        return None
    scales = np.float32(activations.scales[0]) * np.array(weights.scales, np.float32)
    steps = np.rint(bias.array.astype(np.float64) / scales)
    if scales.max() / result.scales[0] >= _MOST_RATIO or not np.all(np.abs(steps) < np.iinfo(INT32).max):
        return None
    sums = Scaling(INT32, tuple(scales.tolist()), (0,) * len(scales))
    op = Quantized(layer=layer.op, operands=(activations, weights, sums, *[None] * len(others)), result=result)
    return g.apply(op, first_operand(x.producer), stored, g.const(steps, INT32), *others)


@rule(FullyConnected)
def keep_weights_narrow(g: Builder, node: Operation[FullyConnected]) -> Value | None:
    x, w, bias = node.operands
    scaling = Scaling.before(w)
    if scaling is None or scaling.dtype != INT8 or any(scaling.zeros) or scaling.axis:
        return None
    stored = first_operand(w.producer)
    return g.apply(Hybrid(weights=scaling), x, stored, bias) if stored.is_constant else None


def _is_filter(stored: Value, scaling: Scaling, operator: Operator) -> bool:
    if (constant := stored.type.constant) is None:
        return False
    if scaling.dtype == UINT8:
        return scaling.is_per_tensor
    is_symmetric = not any(scaling.zeros) and all(chunk.min() > -128 for chunk in constant.chunks())
    return is_symmetric and (scaling.is_per_tensor or scaling.axis == operator.filter_axis)
