"""Quantisation."""

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule
from mo.graph.types import FLOAT32
from mo.opset.quantization import QuantizeLinear, limits

from ..ops import FakeQuantize

_PRODUCTS = ("Conv", "ConvTranspose", "MatMul", "Gemm")
_QUANTIZED_PRODUCTS = ("QLinearConv", "QLinearMatMul")


@rule(QuantizeLinear)
def quantize_for_integer_kernels(g: Builder, node: Operation[QuantizeLinear]) -> Value | None:
    """The runtime picks its integer kernels only after a FakeQuantize. Any other use is expanded into arithmetic.

    FakeQuantize rounds after adding the zero point, so an odd one sends exact halves the other way. That is accepted
    only before a product, where the kernels gain.
    """
    op, (x, scale, *zeros), y = node.op, node.operands, node.output
    if y.dtype.kind not in "iu" or y.dtype.itemsize > 1 or op.block_size or {x.dtype, scale.dtype} != {FLOAT32}:
        return None
    if x.is_constant or not all(reader.kind in ("DequantizeLinear", *_QUANTIZED_PRODUCTS) for reader in y.consumers):
        return None
    step, zero = op.spread(g, scale, x).array, op.spread(g, zeros[0], x).array.astype(FLOAT32) if zeros else 0
    if step.min() <= 0 or (np.any(zero % 2) and not _feeds_product(y)):
        return None
    least, most = limits(y.dtype)
    return g.cast(
        g.apply(FakeQuantize(least=least, most=most), x, (least - zero) * step, (most - zero) * step), y.dtype
    )


def _feeds_product(y: Value) -> bool:
    beyond = (node for reader in y.consumers for node in (reader, *reader.output.consumers))
    return any(node.kind in (*_PRODUCTS, *_QUANTIZED_PRODUCTS) for node in beyond)
