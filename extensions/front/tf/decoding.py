"""Decoding the labels of a sequence."""

from mo.plugin import INT64, Builder, Value

from .dialect import tf


@tf.translates("CTCGreedyDecoder")
def greedy_decoder(
    g: Builder, scores: Value, lengths: Value, *, merge_repeated: bool = False, blank_index: int = -1
) -> tuple[Value, Value, Value, Value]:
    """The labels are a sparse matrix, which is as wide as the longest of their sequences."""
    labels, costs = g.CTCGreedyDecoder(scores, lengths, blank=blank_index, merge_repeated=merge_repeated)
    is_label = g.GreaterOrEqual(labels, 0)
    places = g.Transpose(g.NonZero(is_label))
    longest = g.ReduceMax(g.ReduceSum(g.cast(is_label, INT64), [1], keepdims=0), [0])
    return places, g.GatherND(labels, places), g.vector(g.dim(labels, 0), longest), costs
