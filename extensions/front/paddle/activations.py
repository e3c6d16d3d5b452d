"""Activations, and dropout."""

from mo.plugin import Builder, Unsupported, Value
from mo.toolkit import affine, from_axis, number, softplus_up_to

from .dialect import Node, name_of, translates
from .operands import channel_axis, choice

_PLAIN = {"relu": "Relu", "sigmoid": "Sigmoid", "silu": "Swish", "softsign": "Softsign"}


@translates(*_PLAIN)
def activation(g: Builder, x: Value, *, node: Node) -> Value:
    result: Value = getattr(g, _PLAIN[node.kind])(x)
    return result


@translates("relu6")
def relu6(g: Builder, x: Value, *, threshold: float = 6.0) -> Value:
    return g.Clip(x, 0, threshold)


@translates("hardtanh")
def hard_tanh(g: Builder, x: Value, *, t_min: float = 0.0, t_max: float = 24.0) -> Value:
    return g.Clip(x, t_min, t_max)


@translates("hardsigmoid")
def hard_sigmoid(g: Builder, x: Value, *, slope: float = 0.2, offset: float = 0.5) -> Value:
    """Paddle writes a sixth as 0.1666667, which the runtimes' own layers would not be taken for."""
    return g.HardSigmoid(x, alpha=1 / 6 if abs(slope - 1 / 6) < 1e-7 else slope, beta=offset)


@translates("hardswish")
def hard_swish(g: Builder, x: Value, *, threshold: float = 6.0, scale: float = 6.0, offset: float = 3.0) -> Value:
    if (threshold, scale, offset) != (6, 6, 3):
        raise Unsupported("Paddle's versions disagree on a threshold, scale or offset that is not the usual one")
    return g.HardSwish(x)


@translates("swish")
def swish(g: Builder, x: Value, *, beta: float = 1.0) -> Value:
    return g.Swish(x, alpha=beta)


@translates("mish", ignores=["lambda"])
def mish(g: Builder, x: Value, *, node: Node) -> Value:
    """Beyond the threshold `lambda`, softplus is taken to be linear. From 20 on, that changes nothing."""
    if node.op.attrs.get("lambda", 20) < 20:
        raise Unsupported("its threshold is below 20")
    return g.Mish(x)


@translates("leaky_relu")
def leaky_relu(g: Builder, x: Value, *, negative_slope: float = 0.02) -> Value:
    return g.LeakyRelu(x, alpha=negative_slope)


@translates("prelu")
def prelu(g: Builder, x: Value, slopes: Value, *, mode: str = "all", data_format: str = "NCHW") -> Value:
    if mode == "channel":
        return g.PRelu(x, from_axis(g, g.Reshape(slopes, [-1]), channel_axis(x, data_format), x.rank))
    is_shared = choice({"all": True, "element": False}, mode, "mode")
    return g.PRelu(x, g.Reshape(slopes, [1] * min(x.rank, 1) if is_shared else g.Shape(x, start=1)))


@translates("elu")
def elu(g: Builder, x: Value, *, alpha: float = 1.0) -> Value:
    return g.Elu(x, alpha=alpha)


@translates("celu")
def celu(g: Builder, x: Value, *, alpha: float = 1.0) -> Value:
    return g.Celu(x, alpha=alpha)


@translates("selu")
def selu(g: Builder, x: Value, *, scale: float, alpha: float) -> Value:
    return g.Selu(x, alpha=alpha, gamma=scale)


@translates("gelu")
def gelu(g: Builder, x: Value, *, approximate: bool = False) -> Value:
    return g.Gelu(x, approximate="tanh" if approximate else "none")


@translates("softplus")
def softplus(g: Builder, x: Value, *, beta: float = 1.0, threshold: float = 20.0) -> Value:
    return softplus_up_to(g, x, beta, threshold)


@translates("logsigmoid")
def log_sigmoid(g: Builder, x: Value) -> Value:
    return g.Neg(g.Softplus(g.Neg(x)))


@translates("tanh_shrink")
def tanh_shrink(g: Builder, x: Value) -> Value:
    return g.Sub(x, g.Tanh(x))


@translates("thresholded_relu")
def thresholded_relu(g: Builder, x: Value, *, threshold: float = 1.0, value: float = 0.0) -> Value:
    return g.Where(g.Greater(x, threshold), x, value)


@translates("hardshrink", "softshrink")
def shrink(g: Builder, x: Value, *, node: Node, threshold: float = 0.5) -> Value:
    if name_of(node) == "softshrink":
        return g.Sub(x, g.Clip(x, -threshold, threshold))
    return g.Where(g.Greater(g.Abs(x), threshold), x, 0)


@translates("softmax", "log_softmax", ignores=["data_format"])
def softmax(g: Builder, x: Value, *, node: Node, axis: int = -1) -> Value:
    return (g.Softmax if node.kind == "softmax" else g.LogSoftmax)(x, axis=axis)


@translates("dropout", ignores=["seed", "fix_seed"])
def dropout(
    g: Builder,
    x: Value,
    seed: Value | None = None,
    rate: Value | None = None,
    *,
    p: float = 0.5,
    is_test: bool = False,
    mode: str = "downgrade_in_infer",
) -> Value:
    p = number(rate) if rate else p
    if p and not is_test:
        raise Unsupported("it is in training mode. Call model.eval() before exporting")
    return affine(g, x, choice({"downgrade_in_infer": 1 - p, "upscale_in_train": 1}, mode, "mode"))
