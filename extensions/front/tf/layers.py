"""Biases, normalisation, and the fusions of them that Grappler writes."""

from collections.abc import Sequence
from typing import Any

from mo.plugin import Builder, Operation, SourceOp, Unsupported, Value

from .dialect import tf
from .operands import channels_first, is_channels_last, require_rank
from .products import matmul
from .windows import Ints, convolution


@tf.translates("BiasAdd", "BiasAddV1")
def add_bias(g: Builder, x: Value, bias: Value, *, data_format: str = "NHWC") -> Value:
    require_rank(x, 2)
    return g.Add(x, bias if is_channels_last(data_format) or x.rank == 2 else g.Unsqueeze(bias, range(1, x.rank - 1)))


@tf.translates("FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3", ignores=("U",))
def batch_norm(
    g: Builder,
    x: Value,
    scale: Value,
    offset: Value,
    mean: Value,
    variance: Value,
    *,
    node: Operation[SourceOp],
    epsilon: float = 1e-4,
    exponential_avg_factor: float = 1.0,
    data_format: str = "NHWC",
    is_training: bool = True,
) -> tuple[Value, ...]:
    """In training the statistics are the input's own, and the further outputs are their running averages."""
    if not is_training:
        parameters = [g.cast(value, x.dtype) for value in (scale, offset, mean, variance)]
        y = channels_first(g, x, data_format, lambda x: g.BatchNormalization(x, *parameters, epsilon=epsilon))
        return y, mean, variance
    require_rank(x, len(data_format), len(data_format))
    axes, exact = [axis for axis, letter in enumerate(data_format) if letter != "C"], g.cast(x, scale.dtype)
    if not is_channels_last(data_format):
        scale, offset = (g.Unsqueeze(value, range(1, len(axes))) for value in (scale, offset))
    y = g.cast(g.Add(g.Mul(g.Standardize(exact, axes=axes, epsilon=epsilon), scale), offset), x.dtype)
    if not any(value.uses for value in node.outputs[1:]):
        return (y,)
    own_mean, own_variance = g.Moments(exact, axes=axes)
    count = g.cast(g.ReduceProd(g.Gather(g.Shape(x), axes), keepdims=0), scale.dtype)
    own = own_mean, g.Mul(own_variance, g.Div(count, g.Max(g.Sub(count, 1), 1)))
    if exponential_avg_factor == 1:
        return y, *own
    return y, *(g.Add(old, g.Mul(g.Sub(new, old), exponential_avg_factor)) for old, new in zip((mean, variance), own))


@tf.translates("BatchNormWithGlobalNormalization")
def global_batch_norm(
    g: Builder,
    x: Value,
    mean: Value,
    variance: Value,
    offset: Value,
    scale: Value,
    *,
    variance_epsilon: float,
    scale_after_normalization: bool,
) -> Value:
    factor = scale if scale_after_normalization else g.Expand(g.const(1, x.dtype), g.Shape(mean))
    parameters = factor, offset, mean, variance
    return channels_first(g, x, "NHWC", lambda x: g.BatchNormalization(x, *parameters, epsilon=variance_epsilon))


@tf.translates("LRN")
def local_response_norm(
    g: Builder, x: Value, *, depth_radius: int = 5, bias: float = 1.0, alpha: float = 1.0, beta: float = 0.5
) -> Value:
    """TensorFlow scales the sum of the squares, not their mean."""
    size = 2 * depth_radius + 1
    return channels_first(g, x, "NHWC", lambda x: g.LRN(x, size=size, alpha=alpha * size, beta=beta, bias=bias))


def _apply_fused(
    g: Builder, y: Value, steps: Sequence[str], arguments: Sequence[Value], layout: str, epsilon: float, alpha: float
) -> Value:
    def normalise(x: Value) -> Value:
        return g.BatchNormalization(x, *(next(remaining) for _ in range(4)), epsilon=epsilon)

    remaining = iter(arguments)
    for step in steps:
        match step:
            case "BiasAdd":
                y = add_bias(g, y, next(remaining), data_format=layout)
            case "Add":
                y = g.Add(y, next(remaining))
            case "FusedBatchNorm":
                y = channels_first(g, y, layout, normalise)
            case "Relu" | "Elu" | "Tanh" | "Sigmoid":
                y = getattr(g, step)(y)
            case "Relu6":
                y = g.Clip(y, 0, 6)
            case "LeakyRelu":
                y = g.LeakyRelu(y, alpha=alpha)
            case "GeluExact" | "GeluApproximate":
                y = g.Gelu(y, approximate="none" if step == "GeluExact" else "tanh")
            case _:
                raise Unsupported(f"its fused op {step} is not supported")
    return y


@tf.translates("_FusedConv2D", "_FusedDepthwiseConv2dNative", ignores=("TArgs", "num_args", "num_host_args"))
def fused_convolution(
    g: Builder,
    x: Value,
    w: Value,
    *arguments: Value,
    node: Operation[SourceOp],
    strides: Ints,
    padding: str,
    explicit_paddings: Ints = (),
    data_format: str = "NHWC",
    filter_format: str = "HWIO",
    dilations: Ints = (),
    fused_ops: Sequence[str] = (),
    epsilon: float = 1e-4,
    leakyrelu_alpha: float = 0.2,
) -> Value:
    if filter_format != "HWIO":
        raise Unsupported(f"its filter format {filter_format} is not supported")
    window: dict[str, Any] = {"explicit_paddings": explicit_paddings, "dilations": dilations}
    y = convolution(g, x, w, node=node, strides=strides, padding=padding, data_format=data_format, **window)
    return _apply_fused(g, y, fused_ops, arguments, data_format, epsilon, leakyrelu_alpha)


@tf.translates("_FusedMatMul", ignores=("num_args",))
def fused_matmul(
    g: Builder,
    a: Value,
    b: Value,
    *arguments: Value,
    transpose_a: bool = False,
    transpose_b: bool = False,
    fused_ops: Sequence[str] = (),
    epsilon: float = 1e-4,
    leakyrelu_alpha: float = 0.2,
) -> Value:
    y = matmul(g, a, b, transpose_a=transpose_a, transpose_b=transpose_b)
    return _apply_fused(g, y, fused_ops, arguments, "NHWC", epsilon, leakyrelu_alpha)
