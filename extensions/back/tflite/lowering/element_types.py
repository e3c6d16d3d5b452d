"""Computes an op in another element type where its kernel lacks its own."""

from collections.abc import Sequence

import numpy as np

from mo.opset import BitCast, Cast, DequantizeLinear, Movement, QuantizeLinear
from mo.plugin import FLOAT32, FLOAT64, INT32, INT64, Builder, DType, Operation, Value, context_of, rule
from mo.toolkit import first_operand, holds_floats, is_float, name_of

from ..kernels import KERNELS
from ..operator import data_ports, draft_of
from ..ops import CastBack

_WIDER = (np.dtype(np.uint8), INT32, INT64, FLOAT32)


def fit_element_types(g: Builder, node: Operation) -> Sequence[Value] | None:
    is_bound = isinstance(node.op, Cast | BitCast | QuantizeLinear | DequantizeLinear) or node.op.bodies
    if is_bound or (operator := draft_of(node, context_of(g.graph))) is None:
        return None
    ports = data_ports(node)
    own = node.operands[ports[0]].dtype
    if (usable := _usable(operator.name, own)) is None:
        return None
    if own == FLOAT64:
        g.graph.context.journal.warn("TFLite has no arithmetic in float64, so the model computes in float32.")

    def fitted(port: int, x: Value) -> Value:
        is_index = x.dtype.kind in "iu" and any(x is each for each in operator.inputs)
        return g.cast(x, usable) if port in ports else g.cast(x, INT32) if is_index else x

    operands = [x and fitted(port, x) for port, x in enumerate(node.inputs)]
    if operands == node.inputs:
        return None
    results = zip(node.outputs, g.emit(node.op, *operands))
    keeps_values = is_float(own) or isinstance(node.op, Movement)
    back = CastBack if keeps_values else Cast
    return [new if new.dtype == old.dtype else g.apply(back(to=old.dtype), new) for old, new in results]


def _usable(name: str, dtype: DType) -> DType | None:
    """The narrowest type that the kernel takes, and that holds every value of this one."""
    if is_float(dtype):
        return FLOAT32
    candidates = (dtype, *(each for each in _WIDER if dtype.kind in "iub" and np.can_cast(dtype, each)))
    return next((each for each in candidates if KERNELS[name].version_for(each)), None)


@rule(Cast, CastBack)
def merge_casts(g: Builder, node: Operation[Cast]) -> Value | None:
    [x] = node.operands
    if x.dtype == node.op.to:
        return x
    if not isinstance(x.producer.op, Cast):
        return None
    source = first_operand(x.producer)
    is_plain = source.dtype.kind in "iubf" and holds_floats(source) == holds_floats(x)
    is_lossless = isinstance(x.producer.op, CastBack) or (is_plain and np.can_cast(source.dtype, x.dtype))
    return g.apply(node.op, source) if is_lossless else None


@rule(Cast)
def round_bits_to_bfloat16(g: Builder, node: Operation[Cast]) -> Value | None:
    """TFLite lacks the type, so its numbers stay in float32. Halves go to the even neighbour."""
    if name_of(node.op.to) != "bfloat16":
        return None
    bits = g.BitCast(g.cast(node.operands[0], FLOAT32), to=INT32)
    is_odd = g.Mod(g.BitShift(bits, 16, direction="RIGHT"), 2)
    upper = g.BitShift(g.Add(g.Add(bits, is_odd), 0x7FFF), 16, direction="RIGHT")
    return g.apply(CastBack(to=node.op.to), g.BitCast(g.Mul(upper, 1 << 16), to=FLOAT32))
