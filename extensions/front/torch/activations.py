"""Activations, and dropout."""

import math

from mo.plugin import BOOL, FLOAT32, Builder, DType, Unsupported, Value
from mo.toolkit import affine, from_axis, softplus_up_to

from .dialect import Node, aten, name_of
from .operands import as_type, full_like
from .views import by_shape, view

_PLAIN = {"relu": "Relu", "silu": "Swish", "mish": "Mish", "hardswish": "HardSwish", "selu": "Selu"}


def require_evaluation(is_training: object) -> None:
    if is_training:
        raise Unsupported("it is in training mode. Call model.eval() before exporting")


@aten(*_PLAIN)
def activation(g: Builder, x: Value, *, node: Node) -> Value:
    result: Value = getattr(g, _PLAIN[name_of(node)])(x)
    return result


@aten("relu6")
def relu6(g: Builder, x: Value) -> Value:
    return g.Clip(x, 0, 6)


@aten("hardtanh")
def hard_tanh(g: Builder, x: Value, *, min_val: float = -1, max_val: float = 1) -> Value:
    return g.Clip(x, as_type(g, min_val, x.dtype), as_type(g, max_val, x.dtype))


@aten("hardsigmoid")
def hard_sigmoid(g: Builder, x: Value) -> Value:
    return g.HardSigmoid(x, alpha=1 / 6, beta=0.5)


@aten("leaky_relu")
def leaky_relu(g: Builder, x: Value, *, negative_slope: float = 0.01) -> Value:
    return g.LeakyRelu(x, alpha=float(negative_slope))


@aten("rrelu", ignores=["generator"])
def randomised_relu(
    g: Builder, x: Value, *, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False
) -> Value:
    require_evaluation(training)
    return g.LeakyRelu(x, alpha=(lower + upper) / 2)


@aten("prelu")
def prelu(g: Builder, x: Value, weight: Value) -> Value:
    return g.PRelu(x, from_axis(g, weight, 1, x.rank) if x.rank > 1 else g.Reshape(weight, [1] * x.rank))


@aten("elu")
def elu(g: Builder, x: Value, *, alpha: float = 1, scale: float = 1, input_scale: float = 1) -> Value:
    if input_scale == 1:
        return affine(g, g.Elu(x, alpha=float(alpha)), scale)
    return affine(g, g.Where(g.Greater(x, 0), x, g.Mul(g.Expm1(g.Mul(x, input_scale)), alpha)), scale)


@aten("celu")
def celu(g: Builder, x: Value, *, alpha: float = 1) -> Value:
    return elu(g, x, alpha=alpha, input_scale=1 / alpha)


@aten("gelu")
def gelu(g: Builder, x: Value, *, approximate: str = "none") -> Value:
    return g.Gelu(x, approximate=approximate)


@aten("softplus")
def softplus(g: Builder, x: Value, *, beta: float = 1, threshold: float = 20) -> Value:
    return softplus_up_to(g, x, beta, threshold)


@aten("log_sigmoid")
def log_sigmoid(g: Builder, x: Value) -> Value:
    return g.Neg(g.Softplus(g.Neg(x)))


@aten("threshold")
def threshold(g: Builder, x: Value, limit: float, value: float) -> Value:
    return g.Where(g.LessOrEqual(x, as_type(g, limit, x.dtype)), as_type(g, value, x.dtype), x)


@aten("hardshrink")
def hard_shrink(g: Builder, x: Value, *, lambd: float = 0.5) -> Value:
    return g.Where(g.LessOrEqual(g.Abs(x), lambd), 0, x)


@aten("softshrink")
def soft_shrink(g: Builder, x: Value, *, lambd: float = 0.5) -> Value:
    return g.Sub(x, g.Clip(x, -lambd, lambd))


@aten("glu")
def gated(g: Builder, x: Value, *, dim: int = -1) -> Value:
    content, gate = g.Split(x, axis=dim, num_outputs=2)
    return g.Mul(content, g.Sigmoid(gate))


@aten("softmax", "_softmax", "special_softmax", "log_softmax", "_log_softmax", "special_log_softmax")
def softmax(
    g: Builder, x: Value, dim: int, *, node: Node, dtype: DType | None = None, half_to_float: bool = False
) -> Value:
    x = g.cast(x, FLOAT32 if half_to_float else dtype or x.dtype)
    normalise = g.LogSoftmax if "log" in node.kind else g.Softmax
    return normalise(x, axis=dim) if x.rank else g.Squeeze(normalise(g.Unsqueeze(x, [0])), [0])


@aten("_safe_softmax")
def safe_softmax(g: Builder, x: Value, dim: int, *, node: Node, dtype: DType | None = None) -> Value:
    """A row that is -inf throughout gives 0."""
    shares = softmax(g, x, dim, node=node, dtype=dtype)
    return g.Where(g.Equal(g.ReduceMax(x, [dim] if x.rank else None), -math.inf), 0, shares)


@view("dropout", "feature_dropout", "alpha_dropout", "feature_alpha_dropout", back=by_shape)
def dropout(g: Builder, x: Value, p: float, train: bool) -> Value:
    require_evaluation(train and p)
    return x


@aten("native_dropout")
def dropout_with_mask(g: Builder, x: Value, p: float, *, train: bool | None) -> tuple[Value, Value]:
    require_evaluation(train is not False and p)
    return x, full_like(g, g.cast(x, BOOL), True)
