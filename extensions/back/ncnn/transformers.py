"""Attention and rotary embeddings as one layer each. Any other use of them is expanded."""

from mo.opset import Attention, RotaryEmbedding, join_heads
from mo.plugin import Builder, Operation, Value, rule
from mo.toolkit import aligned

from .blobs import spread
from .ops import Attend, Rotate

_NOTE = "The result needs ncnn 20260113 or later. For an older one, add --disable_pass UseTransformerLayers."


@rule(Attention)
def attend_in_one_layer(g: Builder, node: Operation[Attention]) -> tuple[Value, ...] | None:
    op, (q, k, v) = node.op, node.operands[:3]
    if op.softcap > 0 or op.scale == 0 or node.outputs[3].uses or any(x.shape[0] != 1 for x in (q, k, v)):
        return None
    query, _, _, bias, blind, key, value = op.prepare(g, q, k, v, *node.inputs[3:])
    if bias is not None:
        samples, heads, *_ = aligned(bias.shape, 4)
        if samples != 1 or not isinstance(heads, int):
            return None
        bias = bias if blind is None else g.sharing().Where(blind, 0, bias)  # or the layer gives NaN
        bias = spread(g.sharing(), bias, (1, heads, query.shape[2], key.shape[2]), query, key)
    y = g.apply(Attend(scale=op.scale), query, key, value, bias)
    y = y if blind is None else g.Mul(y, g.sharing().cast(g.sharing().Not(blind), y.dtype))
    g.graph.context.journal.note(_NOTE)
    return y if q.rank == 4 else join_heads(g, y), key, value


@rule(RotaryEmbedding)
def rotate_in_one_layer(g: Builder, node: Operation[RotaryEmbedding]) -> Value | None:
    op, (x, cos, sin, *positions) = node.op, node.operands
    if op.per_element or op.rotary_embedding_dim or positions or x.rank != 4:
        return None
    if not cos.shape[:2] == sin.shape[:2] == (1, x.shape[2]) or x.shape[0] != 1:
        return None
    g.graph.context.journal.note(_NOTE)
    return g.apply(Rotate(interleaved=op.interleaved), x, cos, sin)
