"""Normalisations."""

import math

from mo.plugin import Builder, Unsupported, Value
from mo.toolkit import from_axis

from .dialect import Node, protobuf_form, translates
from .operands import as_declared, channel_axis, channels_first, filled


def _affine(g: Builder, x: Value, shape: Value, scale: Value | None, bias: Value | None) -> list[Value]:
    """Both are stored flat, may be omitted, and stay float32 beside narrower floats."""
    return [
        g.Reshape(g.cast(given, x.dtype), shape) if given else filled(g, g.const(neutral, x.dtype), shape)
        for given, neutral in ((scale, 1), (bias, 0))
    ]


@translates("batch_norm", "sync_batch_norm", ignores=["momentum"])
def batch_norm(
    g: Builder,
    x: Value,
    mean: Value,
    variance: Value,
    scale: Value | None = None,
    bias: Value | None = None,
    *,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
    is_test: bool = False,
    use_global_stats: bool = False,
    trainable_statistics: bool = False,
) -> Value:
    if not use_global_stats and (trainable_statistics or not is_test):
        raise Unsupported("it takes the statistics of its batch, as in training. Call model.eval() before exporting")

    def layer(x: Value) -> Value:
        statistics = (g.cast(each, x.dtype) for each in (mean, variance))
        return g.BatchNormalization(x, *_affine(g, x, g.Shape(mean), scale, bias), *statistics, epsilon=epsilon)

    return channels_first(g, x, data_format, layer)


@translates("layer_norm")
def layer_norm(
    g: Builder,
    x: Value,
    scale: Value | None = None,
    bias: Value | None = None,
    *,
    epsilon: float = 1e-5,
    begin_norm_axis: int = 1,
) -> Value:
    vectors = _affine(g, x, g.Shape(x, start=begin_norm_axis), scale, bias)
    return g.LayerNormalization(x, *vectors, axis=begin_norm_axis, epsilon=epsilon)


@translates("group_norm")
def group_norm(
    g: Builder,
    x: Value,
    scale: Value | None = None,
    bias: Value | None = None,
    *,
    groups: int,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
) -> Value:
    def layer(x: Value) -> Value:
        return g.GroupNormalization(x, *_affine(g, x, g.dim(x, 1), scale, bias), num_groups=groups, epsilon=epsilon)

    return channels_first(g, x, data_format, layer)


@translates("instance_norm", ignores=["momentum"])
def instance_norm(
    g: Builder,
    x: Value,
    scale: Value | None = None,
    bias: Value | None = None,
    *,
    epsilon: float = 1e-5,
    data_format: str = "NCHW",
) -> Value:
    if channel_axis(x, data_format) != 1:
        raise Unsupported("Paddle has no kernel for channels that come last")
    return g.InstanceNormalization(x, *_affine(g, x, g.dim(x, 1), scale, bias), epsilon=epsilon)


@protobuf_form.translates("affine_channel")
def scale_channels(g: Builder, x: Value, scale: Value, bias: Value, *, data_layout: str = "NCHW") -> Value:
    scale, bias = (from_axis(g, each, channel_axis(x, data_layout), x.rank) for each in (scale, bias))
    return g.Add(g.Mul(x, scale), bias)


@translates("norm")
def to_unit_length(g: Builder, x: Value, *, axis: int, epsilon: float = 1e-10) -> Value:
    return g.L2Normalize(x, axes=[axis], epsilon=epsilon, adds_epsilon=True)


@translates("p_norm", ignores=["epsilon"])  # only its gradient reads that
def length(
    g: Builder,
    x: Value,
    *,
    node: Node,
    porder: float = 2.0,
    axis: int = -1,
    keepdim: bool = False,
    asvector: bool = False,
) -> Value:
    if porder == 0:
        reduction, x = g.ReduceSum, g.cast(g.Not(g.Equal(x, 0)), x.dtype)
    elif porder in (1, 2):
        reduction = g.ReduceL1 if porder == 1 else g.ReduceL2
    elif math.isinf(porder):
        reduction, x = g.ReduceMax if porder > 0 else g.ReduceMin, g.Abs(x)
    else:
        powers = g.ReduceSum(g.Pow(g.Abs(x), porder), None if asvector else [axis], keepdims=int(keepdim))
        return as_declared(g, g.Pow(powers, 1 / porder), node)
    return as_declared(g, reduction(x, None if asvector else [axis], keepdims=int(keepdim)), node)
