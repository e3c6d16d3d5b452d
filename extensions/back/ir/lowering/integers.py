"""Integer arithmetic."""

import numpy as np

from mo.opset import (
    Abs,
    Add,
    BitwiseAnd,
    BitwiseOr,
    BitwiseXor,
    Div,
    Mod,
    Mul,
    Neg,
    Pow,
    ReduceL1,
    ReduceL2,
    ReduceMax,
    ReduceMean,
    ReduceMin,
    ReduceProd,
    ReduceSum,
    Reduction,
    Sub,
)
from mo.plugin import BOOL, FLOAT32, INT32, Builder, Operation, Value, rule
from mo.toolkit import lowest

from ..words import fits_a_word, is_exact_as_float

_MOST_FACTORS = 32


@rule(Add, Sub, Mul, Div, Mod, Neg, Abs, ReduceSum, ReduceProd, ReduceMean)
def widen_bytes(g: Builder, node: Operation) -> Value | None:
    """The runtime would round and saturate, where integers truncate and wrap around."""
    dtype = node.output.dtype
    if dtype.kind not in "iu" or dtype.itemsize > 1:
        return None
    widened = (g.cast(x, INT32) if x.dtype == dtype else x for x in node.operands)
    return g.cast(g.apply(node.op, *widened), dtype)


@rule(Add, Sub, Mul, BitwiseAnd, BitwiseOr, BitwiseXor)
def wrap_unsigned_constant(g: Builder, node: Operation) -> Value | None:
    """The runtime saturates a constant whose top bit is set. These ops give the same bits for signed words."""
    if node.output.dtype != np.uint32 or all(map(fits_a_word, node.operands)):
        return None
    return g.cast(g.apply(node.op, *(g.cast(x, INT32) for x in node.operands)), np.uint32)


@rule(Div, Mod)
def divide_exactly(g: Builder, node: Operation[Div | Mod]) -> Value | None:
    """Two rounds of float division leave a remainder of about half the divisor at most, of either sign."""
    a, b = node.operands
    if is_exact_as_float(a) or not (fits_a_word(a) and fits_a_word(b)):
        return None
    inverse = g.Reciprocal(g.cast(b, FLOAT32))
    rough = g.cast(g.Mul(g.cast(a, FLOAT32), inverse), INT32)
    a, b = g.cast(a, INT32), g.cast(b, INT32)
    correction = g.Round(g.Mul(g.cast(g.Sub(a, g.Mul(rough, b)), FLOAT32), inverse))
    nearest = g.Add(rough, g.cast(correction, INT32))
    rest = g.Sub(a, g.Mul(nearest, b))
    # The remainder must have the sign of one operand.
    leader = b if isinstance(node.op, Mod) and not node.op.fmod else a
    overshot = g.Less(g.Mul(g.Sign(rest), g.Sign(leader)), 0)
    step = g.Where(overshot, g.Mul(g.Sign(rest), g.Sign(b)), 0)
    result = g.Add(nearest, step) if isinstance(node.op, Div) else g.Sub(rest, g.Mul(step, b))
    return g.cast(result, node.output.dtype)


@rule(ReduceSum, ReduceProd, ReduceMean, ReduceMax, ReduceMin)
def reduce_exactly(g: Builder, node: Operation[Reduction]) -> Value | None:
    """The runtime reduces in float32, but keeps to integers for running sums and for sorting."""
    x = node.operands[0]
    reduced = node.op.axes(x.rank, *node.input_types[1:])
    if is_exact_as_float(x) or _counts_truths(x) or not reduced or min(lowest(x.shape[axis]) for axis in reduced) < 1:
        return None
    if isinstance(node.op, ReduceProd) and x.rank == 1:
        return None  # it multiplies a vector as integers
    result = x
    for axis in reduced:
        if isinstance(node.op, ReduceMax | ReduceMin):
            result, _ = g.TopK(result, [1], axis=axis, largest=int(isinstance(node.op, ReduceMax)))
        else:
            running = g.CumProd if isinstance(node.op, ReduceProd) else g.CumSum
            result = g.Gather(running(result, axis), [-1], axis=axis)
    if isinstance(node.op, ReduceMean):
        result = g.Div(result, g.cast(g.ReduceProd(g.Gather(g.Shape(x), reduced)), x.dtype))
    return result if node.op.keepdims else g.Squeeze(result, reduced)


def _counts_truths(x: Value) -> bool:
    return x.producer.kind == "Cast" and x.producer.operands[0].dtype == BOOL


@rule(ReduceSum, ReduceProd, ReduceMean, ReduceMax, ReduceMin, ReduceL1, ReduceL2)
def reduce_as_floats(g: Builder, node: Operation[Reduction]) -> Value | None:
    """An integer reduction over an outer axis goes wrong when a neighbour is fused with it, as in `sum - 1`."""
    x, *axes = node.operands
    if x.dtype.kind not in "iu" or x.rank < 2:
        return None
    return g.cast(g.cast(g.apply(node.op, g.cast(x, FLOAT32), *axes), INT32), x.dtype)


@rule(Pow)
def multiply_out_integer_power(g: Builder, node: Operation[Pow]) -> Value | None:
    base, exponent = node.operands
    if base.dtype.kind not in "iu" or exponent.type.size != 1 or exponent.rank > base.rank:
        return None
    if (count := exponent.array.item()) not in range(1, _MOST_FACTORS):
        return None
    result = base
    for bit in np.binary_repr(int(count))[1:]:
        result = g.Mul(result, result)
        result = g.Mul(result, base) if bit == "1" else result
    return result
