"""Normalisations."""

import numpy as np

from mo.opset import along_channels
from mo.plugin import Builder, Value

from .activations import require_evaluation
from .dialect import Ints, aten
from .operands import widened
from .reductions import vector_norm

_UNUSED = ("momentum", "cudnn_enable*")


def _affine(g: Builder, x: Value, shape: Value, weight: Value | None, bias: Value | None) -> list[Value]:
    return [
        g.cast(given, x.dtype) if given else g.Expand(g.const(fill, x.dtype), shape)
        for given, fill in ((weight, 1), (bias, 0))
    ]


@aten(
    *("batch_norm", "native_batch_norm", "_native_batch_norm_legit", "_native_batch_norm_legit_no_training"),
    ignores=_UNUSED,
)
def batch_norm(
    g: Builder,
    x: Value,
    *,
    weight: Value | None,
    bias: Value | None,
    running_mean: Value | None = None,
    running_var: Value | None = None,
    training: bool = False,
    eps: float,
) -> Value:
    if running_mean is None or running_var is None:  # a layer that keeps no statistics always takes the batch's
        scale, shift = (along_channels(g, each, x.rank) for each in _affine(g, x, g.dim(x, 1), weight, bias))
        return g.Add(g.Mul(g.Standardize(x, axes=[0, *range(2, x.rank)], epsilon=eps), scale), shift)
    require_evaluation(training)
    wide = x if running_var.dtype == x.dtype else widened(g, x)
    vectors = _affine(g, wide, g.dim(x, 1), weight, bias)
    return g.cast(g.BatchNormalization(wide, *vectors, running_mean, running_var, epsilon=eps), x.dtype)


@aten("instance_norm", ignores=_UNUSED)
def instance_norm(
    g: Builder,
    x: Value,
    *,
    weight: Value | None,
    bias: Value | None,
    running_mean: Value | None,
    running_var: Value | None,
    use_input_stats: bool,
    eps: float,
) -> Value:
    if running_mean is None:
        return g.InstanceNormalization(x, *_affine(g, x, g.dim(x, 1), weight, bias), epsilon=eps)
    statistics = {"running_mean": running_mean, "running_var": running_var}
    return batch_norm(g, x, weight=weight, bias=bias, **statistics, training=use_input_stats, eps=eps)


@aten("group_norm", ignores=_UNUSED)
def group_norm(
    g: Builder, x: Value, groups: int, *, weight: Value | None = None, bias: Value | None = None, eps: float = 1e-5
) -> Value:
    return g.GroupNormalization(x, *_affine(g, x, g.dim(x, 1), weight, bias), num_groups=groups, epsilon=eps)


@aten("native_group_norm", ignores=["N", "C", "HxW"])
def native_group_norm(
    g: Builder, x: Value, *, weight: Value | None, bias: Value | None, group: int, eps: float
) -> Value:
    return group_norm(g, x, group, weight=weight, bias=bias, eps=eps)


@aten("layer_norm", ignores=_UNUSED)
def layer_norm(
    g: Builder, x: Value, shape: Ints, *, weight: Value | None = None, bias: Value | None = None, eps: float = 1e-5
) -> Value:
    scale, shift = _affine(g, x, g.vector(*shape), weight, bias)
    return g.LayerNormalization(x, scale, bias and shift, axis=-len(shape), epsilon=eps)


@aten("native_layer_norm")
def native_layer_norm(
    g: Builder, x: Value, shape: Ints, *, weight: Value | None, bias: Value | None, eps: float
) -> list[Value]:
    mean, variance = g.Moments(x, axes=range(x.rank - len(shape), x.rank), keep_dims=True)
    return [
        layer_norm(g, x, shape, weight=weight, bias=bias, eps=eps),
        mean,
        g.Reciprocal(g.Sqrt(g.Add(variance, eps))),
    ]


@aten("rms_norm", "_fused_rms_norm")
def rms_norm(g: Builder, x: Value, shape: Ints, *, weight: Value | None = None, eps: float | None = None) -> Value:
    epsilon = float(np.finfo(widened(g, x).dtype).eps) if eps is None else eps
    return g.RMSNormalization(x, _affine(g, x, g.vector(*shape), weight, None)[0], axis=-len(shape), epsilon=epsilon)


@aten("_weight_norm", "_weight_norm_interface")
def weight_norm(g: Builder, direction: Value, length: Value, *, dim: int = 0) -> Value:
    """A `dim` of -1 means that the whole tensor has one length."""
    others = [axis for axis in range(direction.rank) if dim == -1 or axis != dim % direction.rank]
    norm = vector_norm(g, direction, dim=others, keepdim=True) if others else g.Abs(direction)
    return g.Mul(direction, g.Div(length, norm))
