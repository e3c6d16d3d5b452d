"""Matrix products, convolutions and pools."""

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule
from mo.opset.convolution import Conv, ConvTranspose, DeformConv
from mo.opset.linear import Gemm
from mo.opset.normalization import along_channels

from ..ops import GroupedConvolution, TransposingMatMul


@rule(Gemm)
def gemm_to_matmul(g: Builder, node: Operation[Gemm]) -> Value:
    a, b, c = (*node.inputs, None)[:3]
    product = g.apply(TransposingMatMul(transpose_a=bool(node.op.transA), transpose_b=bool(node.op.transB)), a, b)
    return node.op.finish(g, product, c)


@rule(Conv, ConvTranspose)
def separate_bias_and_groups(g: Builder, node: Operation[Conv | ConvTranspose]) -> Value | None:
    x, w, *bias = node.operands
    if bias:
        return g.Add(g.apply(node.op, x, w), along_channels(g, bias[0], w.rank))
    if node.op.group > 1:
        grouped = g.Reshape(w, [node.op.group, -1, *w.type.static_shape[1:]])
        return g.apply(GroupedConvolution(convolution=node.op), x, grouped)
    return None


@rule(DeformConv)
def separate_deformed_bias(g: Builder, node: Operation[DeformConv]) -> Value | None:
    x, w, offsets, bias, mask = (*node.inputs, None, None)[:5]
    return bias and g.Add(g.apply(node.op, x, w, offsets, None, mask), along_channels(g, bias, node.output.rank))
