"""Normalisations, softmax, and the heads that training attaches."""

from collections.abc import Callable

import numpy as np

from mo.opset import positions
from mo.plugin import INT64, Builder, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import affine, normal_axis

from ...formats.mxnet import dtype_of
from ..shared import swap_axes
from .dialect import Ints, at_least_vector, ints, mxnet, weight

_LOSS_SETTINGS = ("grad_scale", "ignore_label", "use_ignore", "normalization", "out_grad", "smooth_alpha")


@mxnet.translates(
    "BatchNorm",
    "BatchNorm_v1",
    "CuDNNBatchNorm",
    "_contrib_SyncBatchNorm",
    ignores=("momentum", "use_global_stats", "output_mean_var", "ndev", "key", "*_calib_range"),
)
def batch_norm(
    g: Builder,
    x: Value,
    gamma: Value | None = None,
    beta: Value | None = None,
    mean: Value | None = None,
    variance: Value | None = None,
    *,
    eps: float = 1e-3,
    fix_gamma: bool = True,
    axis: int = 1,
) -> Value:
    x = swap_axes(g, x, 1, axis)
    roles = {"gamma": gamma, "beta": beta, "mean": mean, "variance": variance}
    vectors = [weight(g, vector, x.shape[1:2], x, role) for role, vector in roles.items()]
    if fix_gamma:
        vectors[0] = g.const(np.ones(vectors[0].type.static_shape, x.dtype))
    return swap_axes(g, g.BatchNormalization(x, *vectors, epsilon=float(eps)), 1, axis)


@mxnet.translates("InstanceNorm")
def instance_norm(
    g: Builder, x: Value, gamma: Value | None = None, beta: Value | None = None, *, eps: float = 1e-3
) -> Value:
    vectors = weight(g, gamma, x.shape[1:2], x, "gamma"), weight(g, beta, x.shape[1:2], x, "beta")
    return g.InstanceNormalization(x, *vectors, epsilon=float(eps))


@mxnet.translates("LayerNorm", ignores=("output_mean_var",))
def layer_norm(
    g: Builder, x: Value, gamma: Value | None = None, beta: Value | None = None, *, axis: int = -1, eps: float = 1e-5
) -> Value:
    x = swap_axes(g, x, axis, -1)
    vectors = weight(g, gamma, x.shape[-1:], x, "gamma"), weight(g, beta, x.shape[-1:], x, "beta")
    return swap_axes(g, g.LayerNormalization(x, *vectors, epsilon=float(eps)), axis, -1)


@mxnet.translates("GroupNorm", ignores=("output_mean_var",))
def group_norm(
    g: Builder,
    x: Value,
    gamma: Value | None = None,
    beta: Value | None = None,
    *,
    num_groups: int = 1,
    eps: float = 1e-5,
) -> Value:
    """Gamma and beta are per group."""
    channels = x.type.static_dim(1)
    if num_groups < 1 or channels % num_groups:
        raise ShapeError(f"{channels} channels cannot be split into {num_groups} groups")
    vectors = (
        g.Reshape(g.Tile(g.Unsqueeze(weight(g, vector, [num_groups], x, role), [1]), [1, channels // num_groups]), [-1])
        for role, vector in (("gamma", gamma), ("beta", beta))
    )
    return g.GroupNormalization(x, *vectors, num_groups=num_groups, epsilon=float(eps))


@mxnet.translates("L2Normalization")
def l2_normalization(g: Builder, x: Value, *, eps: float = 1e-10, mode: str = "instance") -> Value:
    axes = {"instance": range(1, x.rank), "channel": range(1, 2), "spatial": range(2, x.rank)}
    if not axes.get(mode):
        raise ShapeError(f"it has no axes to normalise in the mode '{mode}'")
    return g.L2Normalize(x, axes=axes[mode], epsilon=float(eps), adds_epsilon=True)


@mxnet.translates("LRN")
def lrn(g: Builder, x: Value, *, nsize: int, alpha: float = 1e-4, beta: float = 0.75, knorm: float = 2) -> Value:
    if nsize % 2 == 0:
        raise ShapeError("its nsize must be odd")
    return g.LRN(x, size=nsize, alpha=float(alpha), beta=float(beta), bias=float(knorm))


@mxnet.translates("moments")
def moments(g: Builder, x: Value, *, axes: Ints = None, keepdims: bool = False) -> list[Value]:
    return [at_least_vector(g, moment) for moment in g.Moments(x, axes=ints(axes) or None, keep_dims=bool(keepdims))]


@mxnet.translates("softmax", "log_softmax", "softmin")
def softmax(
    g: Builder,
    x: Value,
    lengths: Value | None = None,
    *,
    node: Operation[SourceOp],
    axis: int = -1,
    temperature: float | None = None,
    dtype: str | None = None,
    use_length: bool | None = None,
) -> Value:
    """`lengths` has the shape of `x` without the axis. What lies beyond a length comes out as 0."""
    x = g.cast(x, dtype_of(dtype)) if dtype else x
    x = affine(g, x, (-1 if node.kind == "softmin" else 1) / (temperature or 1))
    op: Callable[..., Value] = g.LogSoftmax if node.kind == "log_softmax" else g.Softmax
    if lengths is None or not use_length:
        return op(x, axis=axis)
    axis = normal_axis(axis, x.rank)
    limits = g.Reshape(g.cast(lengths, INT64), g.vector(g.Shape(x, end=axis), 1, g.Shape(x, start=axis + 1)))
    inside = g.Less(positions_along(g, x, axis), limits)
    return g.Where(inside, op(g.Where(inside, x, np.finfo(x.dtype).min), axis=axis), 0)


def positions_along(g: Builder, x: Value, axis: int) -> Value:
    """The indices of one axis, shaped to broadcast against `x`."""
    return positions(g, g.dim(x, axis), trailing=x.rank - 1 - axis)


@mxnet.translates("SoftmaxOutput", "Softmax", ignores=_LOSS_SETTINGS)
def softmax_output(
    g: Builder, x: Value, label: Value | None = None, *, multi_output: bool = False, preserve_shape: bool = False
) -> Value:
    if multi_output or preserve_shape or x.rank == 2:
        return g.Softmax(x, axis=1 if multi_output else -1)
    return g.Reshape(g.Softmax(g.Flatten(x), axis=1), g.Shape(x))


@mxnet.translates("SoftmaxActivation")
def softmax_activation(g: Builder, x: Value, label: Value | None = None, *, mode: str = "instance") -> Value:
    if mode not in ("instance", "channel"):
        raise Unsupported(f"the mode '{mode}' is not supported")
    return g.Softmax(x, axis=1 if mode == "channel" else -1)


@mxnet.translates("LinearRegressionOutput", "MAERegressionOutput", "LogisticRegressionOutput", ignores=_LOSS_SETTINGS)
@mxnet.translates("SVMOutput", ignores=("margin", "regularization_coefficient", "use_linear"))
def regression_output(g: Builder, x: Value, label: Value | None = None, *, node: Operation[SourceOp]) -> Value:
    return g.Sigmoid(x) if node.kind == "LogisticRegressionOutput" else x
