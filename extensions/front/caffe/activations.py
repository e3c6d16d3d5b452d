"""Layers that work on each element alone."""

import math
from functools import reduce

from mo.plugin import Builder, Error, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import affine, from_axis

from .dialect import caffe, caffe_fork, fit_blobs, is_training, label, require_own_top

_PLAIN = {
    "AbsVal": "Abs",
    "BNLL": "Softplus",
    "Mish": "Mish",
    "Sigmoid": "Sigmoid",
    "SigmoidCrossEntropyLoss": "Sigmoid",
    "TanH": "Tanh",
}


@caffe.translates(*_PLAIN)
def plain(g: Builder, x: Value, *, node: Operation[SourceOp]) -> Value:
    return g.apply(g.graph.context.registry.op(_PLAIN[node.kind])(), x)


@caffe.translates("ReLU")
def relu(g: Builder, x: Value, *, negative_slope: float = 0) -> Value:
    return g.LeakyRelu(x, alpha=float(negative_slope)) if negative_slope else g.Relu(x)


@caffe_fork.translates("ReLU6")
def relu6(g: Builder, x: Value, *, negative_slope: float = 0) -> Value:
    return g.Min(relu(g, x, negative_slope=negative_slope), 6) if negative_slope else g.Clip(x, 0, 6)


@caffe.translates("PReLU")
def prelu(g: Builder, x: Value, *blobs: Value, channel_shared: bool = False) -> Value:
    [slope] = fit_blobs(g, blobs, [1 if channel_shared else x.shape[1]])
    return g.PRelu(x, from_axis(g, slope, 1, x.rank))


@caffe.translates("ELU", ignores=("lambda",))
def elu(g: Builder, x: Value, *, node: Operation[SourceOp], alpha: float = 1) -> Value:
    """NVIDIA's fork has a factor `lambda`, which makes it SELU."""
    return affine(g, g.Elu(x, alpha=float(alpha)), node.op.attrs.get("lambda", 1))


@caffe.translates("Swish")
def swish(g: Builder, x: Value, *, beta: float = 1) -> Value:
    return g.Swish(x, alpha=float(beta))


@caffe.translates("Clip")
def clip(g: Builder, x: Value, *, min: float, max: float) -> Value:
    return g.Clip(x, min, max)


@caffe.translates("Threshold")
def step(g: Builder, x: Value, *, threshold: float = 0) -> Value:
    return g.cast(g.Greater(x, threshold), x.dtype)


@caffe.translates("Power")
def power_of(g: Builder, x: Value, *, power: float = 1, scale: float = 1, shift: float = 0) -> Value:
    base = affine(g, x, scale, shift) if scale else g.Expand(g.const(shift, x.dtype), g.Shape(x))
    return base if power == 1 else g.Pow(base, g.const(power, x.dtype))


def _logarithm(base: float) -> float:
    if base <= 0 and base != -1:
        raise Error("its base must be positive, or -1 for e")
    return 1 if base == -1 else math.log(base)


@caffe.translates("Exp")
def exp(g: Builder, x: Value, *, base: float = -1, scale: float = 1, shift: float = 0) -> Value:
    return g.Exp(affine(g, x, scale * _logarithm(base), shift * _logarithm(base)))


@caffe.translates("Log")
def log(g: Builder, x: Value, *, base: float = -1, scale: float = 1, shift: float = 0) -> Value:
    return affine(g, g.Log(affine(g, x, scale, shift)), 1 / _logarithm(base))


@caffe.translates("Dropout")
def dropout(
    g: Builder,
    x: Value,
    *,
    node: Operation[SourceOp],
    dropout_ratio: float = 0.5,
    scale_train: bool = True,
    sample_weights_test: bool = False,
) -> Value:
    if dropout_ratio and (sample_weights_test or is_training(node)):
        raise Unsupported("it drops elements at random in the TEST phase too")
    return x if scale_train else g.Mul(x, 1 - dropout_ratio)


@caffe.translates("Softmax", "SoftmaxWithLoss", "InfogainLoss", ignores=("source",))
def softmax(g: Builder, x: Value, *, axis: int = 1) -> Value:
    return g.Softmax(x, axis=axis)


@caffe.translates("Eltwise", ignores=("stable_prod_grad",))
def eltwise(
    g: Builder, *parts: Value, node: Operation[SourceOp], operation: str | int = "SUM", coeff: tuple[float, ...] = ()
) -> Value:
    if len(coeff) not in (0, len(parts)):
        raise Error(f"it has {len(coeff)} coefficients for {len(parts)} bottoms")
    if any(part.type.contradicts(parts[0].type) for part in parts):
        raise ShapeError("its bottoms differ in shape")
    if (operation := label(operation, "PROD", "SUM", "MAX")) != "PROD":
        require_own_top(node)
    if operation != "SUM":
        return reduce(g.Mul if operation == "PROD" else g.Max, parts)
    factors = coeff or (1,) * len(parts)
    total = affine(g, parts[0], factors[0])
    for part, factor in zip(parts[1:], factors[1:]):
        total = g.Sub(total, part) if factor == -1 else g.Add(total, affine(g, part, factor))
    return total


@caffe_fork.translates("Axpy")
def axpy(g: Builder, factor: Value, x: Value, y: Value) -> Value:
    return g.Add(g.Mul(x, from_axis(g, factor, 0, x.rank)), y)
