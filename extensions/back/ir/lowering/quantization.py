"""Quantisation."""

from collections.abc import Iterator

import numpy as np

from mo.opset import Cast, DequantizeLinear, Gemm, MatMul, QuantizeLinear, Transpose, limits
from mo.plugin import FLOAT32, Builder, Operation, Value, rule

from ..ops import FakeQuantize


@rule(QuantizeLinear)
def quantize_for_integer_kernels(g: Builder, node: Operation[QuantizeLinear]) -> Value | None:
    """The runtime picks its integer kernels only after a FakeQuantize. Any other use is expanded into arithmetic."""
    op, (x, scale, *zeros), y = node.op, node.operands, node.output
    if y.dtype not in (np.int8, np.uint8) or op.block_size or {x.dtype, scale.dtype} != {FLOAT32}:
        return None
    step, zero = op.spread(g, scale, x).array, op.spread(g, zeros[0], x).array.astype(FLOAT32) if zeros else 0
    if step.min() <= 0:
        return None
    if not (options := g.graph.context.options).integer_kernels and options.quantize != "int8":
        g.graph.context.journal.note("Quantised layers compute in floats. See --integer_kernels for more speed.")
        return None
    least, most = limits(y.dtype)
    bounds = (least - zero) * step, (most - zero) * step
    return g.cast(g.apply(FakeQuantize(least=least, most=most), x, *bounds), y.dtype)


@rule(DequantizeLinear)
def hide_unusual_weights(g: Builder, node: Operation[DequantizeLinear]) -> Value | None:
    """The runtime fuses this into a matrix product, taking for granted that scales are per column and that blocks lie
    within a column. For other weights, a step that changes nothing keeps the two apart."""
    op, (x, scale, *_) = node.op, node.operands
    if not x.is_constant or scale.type.size == 1:
        return None
    usual = x.rank - 2 if op.block_size else x.rank - 1
    if all(x.rank == 2 and axis == usual for axis in _axes_in_products(node.output, op.axis % x.rank)):
        return None
    return g.Max(op.expand(g, *node.operands), -np.inf)


def _axes_in_products(weights: Value, axis: int) -> Iterator[int]:
    """Which axis of the second factor this one becomes, in each matrix product that reads the weights."""
    pending = [(weights, axis)]
    while pending:
        value, axis = pending.pop()
        for reader, port in value.uses:
            if isinstance(reader.op, Transpose):
                pending.append((reader.output, list(reader.op.order(value.rank)).index(axis)))
            elif isinstance(reader.op, Cast):
                pending.append((reader.output, axis))
            elif isinstance(reader.op, MatMul | Gemm) and port == 1:
                yield 1 - axis if isinstance(reader.op, Gemm) and reader.op.transB else axis
