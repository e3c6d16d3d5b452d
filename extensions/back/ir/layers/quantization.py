"""Quantisation."""

import numpy as np

from mo.opset import DequantizeLinear
from mo.plugin import Operation, Unsupported, Value

from ..layer import Layer, element_type, ir
from ..ops import FakeQuantize


@ir.writes(FakeQuantize)
def fake_quantize(node: Operation[FakeQuantize], x: Value, low: Value, high: Value) -> Layer:
    least, most = (np.full(low.type.static_shape, bound, x.dtype) for bound in (node.op.least, node.op.most))
    return Layer("FakeQuantize", 1, x, low.array, high.array, least, most, levels=256, auto_broadcast="numpy")


@ir.writes(DequantizeLinear)
def widen(node: Operation[DequantizeLinear], x: Value, scale: Value, zero: Value | None = None) -> Layer:
    if not node.op.only_widens(scale, zero) or x.dtype.itemsize > 2:
        raise Unsupported("Convert only widens")
    element_type(x.dtype)
    return Layer("Convert", 1, x, destination_type=element_type(node.output.dtype))
