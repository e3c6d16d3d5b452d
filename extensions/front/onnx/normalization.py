"""Normalisations. Their statistics are always taken in float32 or wider, which is what `stash_type` asks for."""

from mo.plugin import Builder, Operation, SourceOp, Value
from mo.toolkit import normal_axis

from ...formats.onnx import dtype_of, proto
from .dialect import onnx


@onnx.translates("BatchNormalization", ignores=("is_test",))
def batch_normalization(
    g: Builder,
    x: Value,
    scale: Value,
    shift: Value,
    mean: Value,
    variance: Value,
    *,
    node: Operation[SourceOp],
    epsilon: float = 1e-5,
    momentum: float = 0.9,
    spatial: int = 1,
    training_mode: int = 0,
) -> Value | tuple[Value, ...]:
    vectors = [g.cast(vector, x.dtype) for vector in (scale, shift, mean, variance)]
    if not spatial and scale.rank > 1:  # each element of a sample has statistics of its own
        flat = g.BatchNormalization(g.Flatten(x), *(g.Reshape(each, [-1]) for each in vectors), epsilon=epsilon)
        return g.Reshape(flat, g.Shape(x))
    # Before opset 14, asking for the statistics meant training.
    if not training_mode and not any(output.uses for output in node.outputs[1:]):
        return g.BatchNormalization(x, *vectors, epsilon=epsilon)
    moments = g.Moments(x, axes=[0, *range(2, x.rank)])
    running = (
        g.Add(g.Mul(old, momentum), g.Mul(g.cast(new, old.dtype), 1 - momentum))
        for old, new in zip((mean, variance), moments)
    )
    return g.BatchNormalization(x, *vectors[:2], *moments, epsilon=epsilon), *running


@onnx.translates("LayerNormalization")
def layer_normalization(
    g: Builder,
    x: Value,
    scale: Value,
    shift: Value | None = None,
    *,
    node: Operation[SourceOp],
    axis: int = -1,
    epsilon: float = 1e-5,
    stash_type: int = proto.TensorProto.FLOAT,
) -> Value | tuple[Value, ...]:
    y = g.LayerNormalization(x, scale, shift, axis=axis, epsilon=epsilon)
    if len(node.outputs) == 1:
        return y
    axes = range(normal_axis(axis, x.rank), x.rank)
    mean, variance = g.Moments(g.cast(x, dtype_of(stash_type)), axes=axes, keep_dims=True)
    return y, mean, g.Reciprocal(g.Sqrt(g.Add(variance, epsilon)))


# ONNX Runtime had the op under the second name, and in the standard's domain, before the standard did.
@onnx.translates("RMSNormalization", "SimplifiedLayerNormalization", ignores=("stash_type",))
def rms_normalization(g: Builder, x: Value, scale: Value, *, axis: int = -1, epsilon: float = 1e-5) -> Value:
    wide = max(x.dtype, scale.dtype, key=lambda dtype: dtype.itemsize)
    return g.cast(g.RMSNormalization(g.cast(x, wide), g.cast(scale, wide), axis=axis, epsilon=epsilon), scale.dtype)


@onnx.translates("GroupNormalization", ignores=("stash_type",))
def group_normalization(
    g: Builder, x: Value, *vectors: Value, node: Operation[SourceOp], num_groups: int, epsilon: float = 1e-5
) -> Value:
    if node.op.version < 21:  # scale and shift were per group
        repeats = g.vector(1, g.Div(g.dim(x, 1), num_groups))
        vectors = tuple(g.Reshape(g.Expand(g.Reshape(each, [num_groups, 1]), repeats), [-1]) for each in vectors)
    return g.GroupNormalization(x, *vectors, num_groups=num_groups, epsilon=epsilon)
