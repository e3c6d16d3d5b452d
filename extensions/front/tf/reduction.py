"""Reductions, running totals and searches."""

from mo.plugin import BOOL, INT32, INT64, Builder, DType, Operation, SourceOp, Value

from .dialect import tf
from .operands import require_rank, single, wide

_REDUCTIONS = {"Sum": "ReduceSum", "Mean": "ReduceMean", "Prod": "ReduceProd", "EuclideanNorm": "ReduceL2"}
_REDUCTIONS |= {"Max": "ReduceMax", "Min": "ReduceMin", "Any": "ReduceMax", "All": "ReduceMin"}


@tf.translates(*_REDUCTIONS)
def reduce(g: Builder, x: Value, axes: Value, *, node: Operation[SourceOp], keep_dims: bool = False) -> Value:
    """No axes means no reduction."""
    if axes.type.dims == (0,):
        return g.Abs(x) if node.kind == "EuclideanNorm" else x
    if node.kind == "Mean" and x.dtype.kind in "iu":  # rounds towards zero
        count = g.ReduceProd(g.Gather(g.Shape(x), g.vector(axes)), keepdims=0)
        return g.cast(g.Div(g.ReduceSum(wide(g, x), g.vector(axes), keepdims=int(keep_dims)), count), x.dtype)
    op = g.graph.context.registry.op(_REDUCTIONS[node.kind])
    return g.apply(op(keepdims=int(keep_dims), noop_with_empty_axes=int(not axes.is_constant)), x, g.vector(axes))


@tf.translates("L2Loss")
def l2_loss(g: Builder, x: Value) -> Value:
    return g.Mul(g.ReduceSumSquare(x, keepdims=0), 0.5)


@tf.translates("Cumsum", "Cumprod")
def running_total(
    g: Builder, x: Value, axis: Value, *, node: Operation[SourceOp], exclusive: bool = False, reverse: bool = False
) -> Value:
    accumulate = g.CumSum if node.kind == "Cumsum" else g.CumProd
    return accumulate(x, axis, exclusive=int(exclusive), reverse=int(reverse))


@tf.translates("ArgMax", "ArgMin")
def extreme_index(g: Builder, x: Value, axis: Value, *, node: Operation[SourceOp], output_type: DType = INT64) -> Value:
    find = g.ArgMax if node.kind == "ArgMax" else g.ArgMin
    return g.cast(find(g.cast(x, INT32) if x.dtype == BOOL else x, axis=single(axis), keepdims=0), output_type)


@tf.translates("TopKV2", ignores=("Tk", "sorted", "is_stable"))
def top_k(g: Builder, x: Value, k: Value, *, index_type: DType = INT32) -> tuple[Value, Value]:
    values, indices = g.TopK(x, g.vector(k))
    return values, g.cast(indices, index_type)


@tf.translates("TopK", ignores=("sorted",))
def top_k_by_attribute(g: Builder, x: Value, *, k: int) -> tuple[Value, Value]:
    return top_k(g, x, g.const(k))


@tf.translates("NthElement")
def nth_element(g: Builder, x: Value, n: Value, *, reverse: bool = False) -> Value:
    return g.Gather(g.TopK(x, g.vector(g.Add(n, 1)), largest=int(reverse))[0], -1, axis=-1)


@tf.translates("InTopKV2")
def in_top_k(g: Builder, scores: Value, targets: Value, k: Value) -> Value:
    own = g.GatherElements(scores, g.Unsqueeze(wide(g, targets), [1]), axis=1)
    return g.Less(g.ReduceSum(g.cast(g.Greater(scores, own), k.dtype), [1], keepdims=0), k)


@tf.translates("LowerBound", "UpperBound")
def search_sorted(g: Builder, rows: Value, x: Value, *, node: Operation[SourceOp], out_type: DType = INT32) -> Value:
    precedes = g.Less if node.kind == "LowerBound" else g.LessOrEqual
    return g.ReduceSum(g.cast(precedes(g.Unsqueeze(rows, [1]), g.Unsqueeze(x, [2])), out_type), [2], keepdims=0)


@tf.translates("Where")
def true_positions(g: Builder, x: Value) -> Value:
    return g.Transpose(g.NonZero(x), perm=(1, 0))


@tf.translates("Unique", "UniqueWithCounts")
def unique(g: Builder, x: Value, *, out_idx: DType = INT32) -> tuple[Value, ...]:
    require_rank(x, 1, 1)
    distinct, _, which, counts = g.emit(g.graph.context.registry.op("Unique")(sorted=0), x)
    return distinct, g.cast(which, out_idx), g.cast(counts, out_idx)


@tf.translates("ListDiff")
def list_difference(g: Builder, x: Value, y: Value, *, out_idx: DType = INT32) -> tuple[Value, Value]:
    matches = g.ReduceSum(g.cast(g.Equal(g.Unsqueeze(x, [1]), y), INT32), [1], keepdims=0)
    kept = g.Squeeze(g.NonZero(g.Equal(matches, 0)), [0])
    return g.Gather(x, kept), g.cast(kept, out_idx)


@tf.translates("Softmax", "LogSoftmax")
def softmax(g: Builder, x: Value, *, node: Operation[SourceOp]) -> Value:
    return g.Softmax(x) if node.kind == "Softmax" else g.LogSoftmax(x)


@tf.translates("SoftmaxCrossEntropyWithLogits")
def cross_entropy(g: Builder, logits: Value, labels: Value) -> tuple[Value, Value]:
    return g.Neg(g.ReduceSum(g.Mul(labels, g.LogSoftmax(logits)), [1], keepdims=0)), g.Sub(g.Softmax(logits), labels)


@tf.translates("SparseSoftmaxCrossEntropyWithLogits", ignores=("Tlabels",))
def sparse_cross_entropy(g: Builder, logits: Value, labels: Value) -> Value:
    chosen = g.GatherElements(g.LogSoftmax(logits), g.Unsqueeze(wide(g, labels), [1]), axis=1)
    return g.Neg(g.Squeeze(chosen, [1]))
