"""Quantisation."""

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule
from mo.graph.types import FLOAT32
from mo.opset.quantization import QuantizeLinear, limits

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
    if not g.graph.context.options.integer_kernels:
        g.graph.context.journal.note("Quantised layers compute in floats. See --integer_kernels for more speed.")
        return None
    least, most = limits(y.dtype)
    bounds = (least - zero) * step, (most - zero) * step
    return g.cast(g.apply(FakeQuantize(least=least, most=most), x, *bounds), y.dtype)
