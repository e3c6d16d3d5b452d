"""Decides which layers stay in FP32 when ncnn computes in 16 bits, as it does by default on ARM.

Forwards, each tensor gets a `Span`, which says whether 16 bits hold it. A layer needs FP32 if it reads a tensor that
they do not hold, takes a long sum, or has a result that jumps with its operand. Backwards, so does each layer that
feeds one of those. Both directions end at the convolutions and products, for which 16 bits are worth having.
"""

import math
from collections.abc import Iterable, Iterator
from enum import IntEnum

import numpy as np

from mo import opset
from mo.plugin import BOOL, Graph, Operation, Value
from mo.toolkit import highest, is_float, walk

from .integers import holds_int32
from .nans import beneath_views
from .ops import Activated, Attend, Embed, OnIntegers, Recur, RunningSum, Scale, Sized, View

# bfloat16 holds each whole number up to the first. FP16 holds sizes from the second to the third.
_MOST_WHOLE = 256.0
_LEAST_HALF, _MOST_HALF = float(np.finfo(np.float16).smallest_normal), float(np.finfo(np.float16).max)
# Layers add up in FP16, where a longer sum stops growing.
_MOST_TERMS = 256
# A product over a shorter axis only spreads numbers out, and gains nothing from 16 bits.
_LEAST_FAST_AXIS = 5
_MOST_VIEWS_FOLLOWED = 8

_PRODUCTS = opset.Conv | opset.ConvTranspose | Activated | OnIntegers | Recur
_SQUASHING = opset.Sigmoid | opset.HardSigmoid | opset.Tanh | opset.Erf | opset.Sin | opset.Cos | opset.Softmax
_NORMS = opset.LayerNormalization | opset.RMSNormalization | opset.GroupNormalization | opset.InstanceNormalization
_TAMING = _NORMS | opset.Standardize | opset.Log | Embed | Attend
_SUMS = opset.ReduceSum | opset.ReduceSumSquare | RunningSum
_GROWING = _SUMS | opset.ReduceProd | opset.Exp | opset.Pow | opset.Reciprocal


class Span(IntEnum):
    SMALL = 0  # a gate, a truth value or a modest constant: a factor that does no harm
    PLAIN = 1  # what 16 bits are assumed to hold: the model's inputs, and the results of products
    WIDE = 2  # may be too large or too small for them, or must be exact


def full_precision_nodes(graph: Graph) -> set[Operation]:
    spans: dict[Value, Span] = {}
    fast: set[Operation] = set()
    needy: set[Operation] = set()
    for node in (nodes := list(graph.ordered())):
        read = [_span_of_constant(x, node) if x.is_constant else spans[x] for x in numbers_read(node)]
        if _is_product(node) and not _needs_more_bits(node, read):
            fast.add(node)
        if Span.WIDE in read or _terms_summed(node) > _MOST_TERMS:
            needy.add(node)
        spans |= {y: _span(y, read, node in fast) for y in node.outputs}

    def with_feeders(starts: Iterable[Operation], ends: set[Operation]) -> set[Operation]:
        def feeders(node: Operation) -> Iterator[Operation]:
            return (x.producer for x in numbers_read(node) if x.producer not in ends)

        return set(walk(starts, feeders, len(nodes)))

    # An angle or a logarithm may rest on a product, of positions or of squares, which then has to be exact too.
    rough = {node for node in fast - needy if not _is_short(node)}
    sensitive = with_feeders(filter(_is_sensitive, nodes), ends=rough)
    return sensitive | with_feeders(needy - fast, ends=fast)


def numbers_read(node: Operation) -> list[Value]:
    """The operands, without those that serve only by their shapes."""
    if isinstance(node.op, opset.PriorBox):
        return []
    return node.operands[:1] if isinstance(node.op, Sized) else node.operands


def _is_sensitive(node: Operation) -> bool:
    return node.op.is_discontinuous or node.op.magnifies_errors or isinstance(node.op, opset.Log)


def _is_product(node: Operation) -> bool:
    return node.op.multiplies_matrices or isinstance(node.op, _PRODUCTS)


def _is_short(product: Operation) -> bool:
    return product.op.multiplies_matrices and highest(product.operands[0].shape[-1]) < _LEAST_FAST_AXIS


def _terms_summed(node: Operation) -> float:
    if isinstance(node.op, opset.Softmax):
        return highest(node.output.shape[node.op.axis])
    if isinstance(node.op, Attend):
        return highest(node.operands[1].shape[2])
    return math.prod(node.op.kernel_shape) if isinstance(node.op, opset.AveragePool) else 1


def _needs_more_bits(product: Operation, read: list[Span]) -> bool:
    """Whether its weights do not fit, or it counts or selects: it has integers or truth values on either side."""

    def views(y: Value) -> list[Value]:
        return [node.output for node, port in y.uses if isinstance(node.op, View | opset.Cast) and not port]

    if any(x.is_constant and span is Span.WIDE for x, span in zip(product.operands, read)):
        return True
    ends = [*map(beneath_views, product.operands), *walk(product.outputs, views, _MOST_VIEWS_FOLLOWED)]
    return any(_is_count(x) or x.dtype == BOOL for x in ends if not x.is_constant)


def _is_count(x: Value) -> bool:
    """16 bits hold all integers of 8 bits, but not the int32 in which signed ones arrive."""
    return x.dtype.kind in "iu" and (x.dtype.itemsize > 1 or holds_int32(x))


def _span(y: Value, read: list[Span], is_fast: bool) -> Span:
    op, most = y.producer.op, max(read, default=Span.PLAIN)
    if _is_count(y):
        return Span.WIDE
    if not is_float(y.dtype):
        return Span.SMALL if y.dtype == BOOL else Span.PLAIN
    if isinstance(op, Activated) and isinstance(op.activation, _SQUASHING | opset.Clip):
        return Span.SMALL if max(map(abs, op.bounds), default=1) <= _MOST_WHOLE else Span.PLAIN
    if is_fast or isinstance(op, _TAMING):
        return Span.PLAIN
    if isinstance(op, _SQUASHING) or (isinstance(op, opset.Clip) and read[1:] == [Span.SMALL] * 2):
        return Span.SMALL
    multiplies_data = isinstance(op, opset.Mul) and min(read) > Span.SMALL
    divides_by_data = isinstance(op, opset.Div) and not y.producer.operands[1].is_constant
    return Span.WIDE if multiplies_data or divides_by_data or isinstance(op, _GROWING) else most


def _span_of_constant(constant: Value, reader: Operation) -> Span:
    """A number that meets the data one to one may be a position. In a sum or as a statistic, it only has to fit."""
    selects = any(beneath_views(x).dtype == BOOL for x in reader.operands)
    one_to_one = selects or isinstance(reader.op, opset.Elementwise | opset.Movement | Scale)
    size = _largest_finite(constant)
    is_bias = constant in reader.operands[2:]
    vanishes = 0 < size < _LEAST_HALF and not is_bias
    return Span.WIDE if vanishes or size > (_MOST_WHOLE if one_to_one else _MOST_HALF) else Span.SMALL


def _largest_finite(constant: Value) -> float:
    sizes = (np.abs(chunk, dtype=np.float32) for chunk in constant.producer.op.constant.chunks())
    return float(max((each.max(initial=0, where=each < np.inf) for each in sizes), default=0))
