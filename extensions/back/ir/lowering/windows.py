"""Matrix products, convolutions and pools."""

import math

import numpy as np

from mo.opset import (
    BEYOND_ANY_AXIS,
    AveragePool,
    Conv,
    ConvTranspose,
    DeformConv,
    Elementwise,
    Gemm,
    MatMul,
    MaxPool,
    Pad,
    along_channels,
)
from mo.plugin import Builder, Operation, Value, Var, p, rule
from mo.toolkit import highest, lowest, walk

from ..ops import GroupedConvolution, TransposingMatMul
from ..tensor_ops import PadSides

_MOST_STEPS_BACK = 64


@rule(Gemm)
def gemm_to_matmul(g: Builder, node: Operation[Gemm]) -> Value:
    a, b, c = node.inputs_at(0, 1, 2)
    if 0 in node.operands[0].shape or node.operands[0].shape[0 if node.op.transA else 1] == 1:
        return node.op.expand(g, *node.operands)
    product = g.apply(TransposingMatMul(transpose_a=bool(node.op.transA), transpose_b=bool(node.op.transB)), a, b)
    return node.op.finish(g, product, c)


@rule(MatMul)
def make_vectors_matrices(g: Builder, node: Operation[MatMul]) -> Value | None:
    """The runtime's fusions take both factors for matrices."""
    a, b = node.operands
    if b.rank == 1:
        return g.Squeeze(g.MatMul(a, g.Unsqueeze(b, [1])), [-1])
    return g.Squeeze(g.MatMul(g.Unsqueeze(a, [0]), b), [-2]) if a.rank == 1 else None


@rule(p.MatMul(Var("a", where=lambda a: a.shape[-1] == 0), Var("b")))
def give_empty_product_a_term(g: Builder, a: Value, b: Value) -> Value:
    """With nothing to add up, the runtime leaves the result unset."""
    return g.MatMul(g.Pad(a, [0, 1], None, [-1]), g.Pad(b, [0, 1], None, [max(b.rank - 2, 0)]))


@rule(p.MatMul(Var("a", where=lambda a: a.rank > 1 and a.shape[-1] == 1), Var("b", where=lambda b: b.rank > 1)))
def multiply_single_terms(g: Builder, a: Value, b: Value) -> Value:
    """The runtime cannot compile some chains of products that have one term each."""
    return g.Mul(a, b)


@rule(Conv)
def take_strides_by_slicing(g: Builder, node: Operation[Conv]) -> Value | None:
    """The runtime moves the strides of a pointwise convolution up the graph.

    On the way it forgets padding, and fails at a layer of several outputs.
    """

    def before(each: Operation) -> list[Operation]:
        passes_on = isinstance(each.op, Elementwise) or _is_pointwise(each)
        return [x.producer for x in each.operands if not x.is_constant] if passes_on else []

    op, (x, *weights) = node.op, node.operands
    if max(op.strides, default=1) == 1 or not _is_pointwise(node):
        return None
    if not any(map(_stops_strides, walk([node], before, _MOST_STEPS_BACK))):
        return None
    count = len(op.strides)
    padded = op.build_padding(g, x, [1] * count, 0)
    picked = g.Slice(padded, [0] * count, [BEYOND_ANY_AXIS] * count, range(2, x.rank), op.strides)
    return g.Conv(picked, *weights, group=op.group)


def _is_pointwise(node: Operation) -> bool:
    return isinstance(node.op, Conv) and set(node.operands[1].shape[2:]) == {1}


def _stops_strides(node: Operation) -> bool:
    if isinstance(node.op, Pad | PadSides) or (_is_pointwise(node) and any(node.op.pads)):
        return True
    return len(node.outputs) > 1 or (isinstance(node.op, MaxPool) and max(node.op.dilations, default=1) > 1)


@rule(Conv)
def give_single_channel_a_second(g: Builder, node: Operation[Conv]) -> Value | None:
    """The runtime's kernels for one channel have faults that the others lack."""
    x, w, *bias = node.operands
    if node.op.group > 1 or w.shape[1] != 1 or x.type.dims is None:
        return None
    if not _fits_its_rows_once(node) and not _may_filter_only_padding(node):
        return None
    return g.apply(node.op, g.Pad(x, [0, 1], None, [1]), g.Pad(w, [0, 1], None, [1]), *bias)


def _fits_its_rows_once(node: Operation[Conv]) -> bool:
    """With AVX-512, a strided window then misreads them."""
    x, w = node.operands[:2]
    has_rows = not {*x.shape[2:-1], *w.shape[2:-1]} <= {1}
    return has_rows and node.op.strides[-1:] not in ((), (1,)) and lowest(node.output.shape[-1]) <= 1


def _may_filter_only_padding(node: Operation[Conv]) -> bool:
    """A single filter then gives garbage there. The runtime adds a Pad before it to its own padding."""
    x, w = node.operands[:2]
    is_wide = any(pad >= lowest(size) for pad, size in zip(node.op.pads, w.shape[2:] * 2))
    return w.shape[0] == 1 and (is_wide or isinstance(x.producer.op, Pad | PadSides))


@rule(Conv, ConvTranspose)
def simplify_convolution(g: Builder, node: Operation[Conv | ConvTranspose]) -> Value | None:
    x, w, *bias = node.operands
    if bias:
        return g.Add(g.apply(node.op, x, w), along_channels(g, bias[0], w.rank))
    if (padded := _separate_padding(g, node.op, x, w)) is not None:
        return padded
    if node.op.group > 1:
        grouped = g.Reshape(w, [node.op.group, -1, *w.type.static_shape[1:]])
        return g.apply(GroupedConvolution(convolution=node.op), x, grouped)
    return None


def _separate_padding(g: Builder, op: Conv | ConvTranspose, x: Value, w: Value) -> Value | None:
    """For padding that the runtime cannot take: what is negative, and what follows from a dynamic output shape."""
    if x.type.dims is None:
        return None
    kernel = op.kernel(w.type)
    window = op.window(x.shape[2:], kernel)
    befores, afters = [axis.before for axis in window], [axis.after for axis in window]
    bare = op.replace(auto_pad="NOTSET", pads=())
    if isinstance(op, Conv):
        negative = min(map(lowest, befores + afters)) < 0
        return g.apply(bare, op.build_padding(g, x, kernel, 0), w) if negative else None
    fixed = all(isinstance(amount, int) for amount in befores + afters)
    if fixed and all(lowest(axis.before) >= 0 and highest(-axis.after) < axis.stride for axis in window):
        return None
    full = g.apply(bare.replace(output_padding=(), output_shape=()), x, w)
    axes = range(2, x.rank)
    if fixed:
        return g.Pad(full, [-amount for amount in befores + afters], None, axes)
    excess = g.Sub(g.Shape(full, start=2), op.output_shape[-len(axes) :])
    total = g.Max(g.Add(excess, op.output_padding or 0), 0)
    before = g.Div(total if op.auto_pad == "SAME_UPPER" else g.Add(total, 1), 2)
    return g.Pad(full, g.vector(g.Neg(before), g.Sub(before, excess)), None, axes)


@rule(AveragePool)
def average_dilated_window_by_convolution(g: Builder, node: Operation[AveragePool]) -> Value | None:
    """Only recent releases can dilate it. One with padding is expanded first."""
    op, [x] = node.op, node.operands
    if (
        max(op.dilations, default=1) == 1
        or op.pads_to_same
        or op.ceil_mode
        or (any(op.pads) and op.auto_pad == "NOTSET")
    ):
        return None
    planes = g.Reshape(x, g.vector(-1, 1, g.Shape(x, start=2)))
    sums = g.Conv(planes, np.ones((1, 1, *op.kernel_shape), x.dtype), strides=op.strides, dilations=op.dilations)
    return g.Reshape(g.Div(sums, math.prod(op.kernel_shape)), g.vector(g.Shape(x, end=2), g.Shape(sums, start=2)))


@rule(DeformConv)
def separate_deformed_bias(g: Builder, node: Operation[DeformConv]) -> Value | None:
    x, w, offsets, bias, mask = node.inputs_at(0, 1, 2, 3, 4)
    return bias and g.Add(g.apply(node.op, x, w, offsets, None, mask), along_channels(g, bias, node.output.rank))
