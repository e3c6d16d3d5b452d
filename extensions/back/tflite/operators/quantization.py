"""The ways into and out of integers, and the layers between."""

import numpy as np

from mo.opset import DequantizeLinear, Identity, QuantizeLinear
from mo.plugin import FLOAT32, Context, Operation, Unsupported, Value
from mo.toolkit import Scaling

from ..kernels import KERNELS
from ..operator import Operator, Scaled, described, tflite, with_op
from ..ops import Quantized


def tensor_scaling(node: Operation) -> Scaling | None:
    """That of a quantisation or dequantisation, if a tensor that is computed can bear it."""
    scaling = Scaling.of(node)
    return scaling if scaling and scaling.is_per_tensor and scaling.dtype in (np.int8, np.uint8) else None


@tflite.writes(QuantizeLinear)
def quantize(node: Operation[QuantizeLinear], x: Value, *_: Value) -> Operator:
    if (scaling := tensor_scaling(node)) is None:
        raise Unsupported("it is not to 8 bits, by one constant scale")
    return Operator("QUANTIZE", x, scaling=scaling)


@tflite.writes(DequantizeLinear)
def dequantize(node: Operation[DequantizeLinear], x: Value, *_: Value) -> Operator:
    scaling = Scaling.of(node) if x.is_constant else tensor_scaling(node)
    if scaling is None or not KERNELS["DEQUANTIZE"].version_for(x.dtype, scaled=True):
        raise Unsupported("it is not from 8 bits, by constant scales")
    if x.dtype == np.int16 and (any(scaling.zeros) or not scaling.is_per_tensor):
        raise Unsupported("it is from 16 bits, with a zero point or several scales")
    return Operator("DEQUANTIZE", Scaled(x, scaling), version=1 if scaling.is_per_tensor else 5)


@tflite.writes(Quantized)
def quantized(node: Operation[Quantized], *operands: Value, context: Context) -> Operator:
    op = node.op
    if isinstance(op.layer, Identity):
        return Operator("QUANTIZE", Scaled(operands[0], op.operands[0] or op.result), scaling=op.result)
    real = with_op(node, op.layer)
    real.inputs = [_as_real(x) if scaling else x for x, scaling in zip(operands, op.operands)]
    real.outputs = [_as_real(node.output)]
    operator = described(real, context)
    scaled = {twin: Scaled(x, scaling) for twin, x, scaling in zip(real.inputs, operands, op.operands) if scaling}
    operator.inputs = [scaled.get(x, x) if isinstance(x, Value) else x for x in operator.inputs]
    operator.scaling = op.result
    if operator.name == "MUL" and np.prod([x.scales[0] for x in op.operands if x]) >= op.result.scales[0]:
        operator.version = 3
    if operator.name == "FULLY_CONNECTED" and not all(x.is_per_tensor for x in op.operands if x):
        operator.version = 12
    return operator


def _as_real(x: Value) -> Value:
    return Value(x.producer, x.index, x.type.with_dtype(FLOAT32))
