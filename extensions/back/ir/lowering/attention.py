"""Attention and rotary embeddings, in the forms for which the runtime has one kernel each."""

from mo.opset import Attention, RotaryEmbedding, join_heads
from mo.plugin import Builder, Operation, Value, rule
from mo.toolkit import with_rank

from ..ops import ScaledDotProductAttention
from ..tensor_ops import Copy, JoinPairs, SplitPairs


@rule(Attention)
def attention_to_dot_product(g: Builder, node: Operation[Attention]) -> tuple[Value, ...] | None:
    op, (q, k, v) = node.op, node.operands[:3]
    if op.softcap > 0 or node.outputs[3].uses:
        return None
    # The runtime's kernels disagree on which corner a causal mask starts from, so it must be square.
    causal = op.reach == (-1, 0) and len(node.inputs) == 3 and q.shape[-2] == k.shape[-2]
    unmasked = op.replace(is_causal=0, right_window_size=-1)
    query, key, value, bias, blind, *present = (unmasked if causal else op).prepare(g, q, k, v, *node.inputs[3:])
    bias = bias and with_rank(g.sharing(), bias, 4)
    if bias is not None and bias.shape[2] != query.shape[2]:  # older releases need a row for each query
        bias = g.Expand(bias, g.vector(g.dim(query, 2), 1))
    y = g.apply(ScaledDotProductAttention(causal=causal, scale=op.scale), query, key, value, bias)
    y = y if blind is None else g.Where(blind, 0, y)  # the runtime gives NaN
    return y if q.rank == 4 else join_heads(g, y), *present


class _RecognisedRotation(RotaryEmbedding):
    def turned(self, g: Builder, x: Value, pairs: int) -> Value:
        if self.interleaved:
            a, b = g.emit(SplitPairs(axis=-1, num_outputs=2), g.Reshape(x, [0, 0, 0, pairs, 2]))
        else:
            a, b = g.Split(x, [pairs, pairs], axis=3)
        y = g.apply(JoinPairs(axis=-1), g.Mul(b, -1), a)
        return g.Reshape(y, [0, 0, 0, 2 * pairs]) if self.interleaved else y


@rule(RotaryEmbedding)
def rotate_recognisably(g: Builder, node: Operation[RotaryEmbedding]) -> Value:
    x, *others = node.operands
    if node.op.interleaved and x.rank == 4:  # that kernel takes in a transpose before it, and overruns its result
        x = g.apply(Copy(), x)
    return _RecognisedRotation(**node.op.attributes).expand(g, x, *others)
