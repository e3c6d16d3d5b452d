"""Activation functions that are spelled out in simpler ops."""

import math

import numpy as np

from mo.opset import Clip, Elementwise, Max, Min, Reduction, Relu
from mo.plugin import Builder, Const, OneOf, Operation, Skip, Value, Var, p, rule
from mo.toolkit import broadcast, feeds_jump, holds_floats, is_scalar, is_small, number, padded, reduced_axes

from .spellings import negated, over, reciprocal, scaled_product, square, times

_X = Var("x", holds_floats)
_SLOPE = Const("slope", is_small)


def _bounds(node: Operation) -> tuple[Value, float, float] | None:
    """The operand and the limits of an op that clips floats to constant ones."""
    if not isinstance(node.op, Relu | Clip | Min | Max) or not holds_floats(node.output):
        return None
    x, *limits = node.inputs
    if isinstance(node.op, Min | Max) and x is not None and is_scalar(x):
        x, limits = limits[0], [x]
    if x is None or not all(limit is None or is_scalar(limit) for limit in limits) or x.rank != node.output.rank:
        return None
    low, high = (None, limits[0]) if isinstance(node.op, Min) else padded(limits, 2)
    floor = 0 if isinstance(node.op, Relu) else -math.inf
    bounds = x, floor if low is None else number(low), math.inf if high is None else number(high)
    return bounds if bounds[1] <= bounds[2] else None


@rule(Relu, Clip, Min, Max)
def fuse_clips(g: Builder, node: Operation) -> Value | None:
    """min(max(x, 0), 6) -> clip(x, 0, 6), and max(x, 0) -> relu(x)"""
    if (outer := _bounds(node)) is None:
        return None
    x, low, high = outer
    if len(x.uses) == 1 and (inner := _bounds(x.producer)):
        g.lineage = (x.producer.lineage, g.lineage)
        x, (low, high) = inner[0], (min(max(bound, low), high) for bound in inner[1:])
    elif isinstance(node.op, Relu) or (low, high) != (0, math.inf):
        return None
    if (low, high) == (0, math.inf):
        return g.Relu(x)
    return g.Clip(x, None if low == -math.inf else low, None if high == math.inf else high)


_ONE_PLUS_DECAY = 1 + p.Exp(negated(_X))


@rule(reciprocal(_ONE_PLUS_DECAY))
def fuse_sigmoid(g: Builder, x: Value) -> Value:
    return g.Sigmoid(x)


@rule(p.Log(1 + p.Exp(_X)))
def fuse_softplus(g: Builder, x: Value) -> Value:
    return g.Softplus(x)


@rule(_X * p.Sigmoid(_X | _X * Const("alpha", is_scalar)), _X / _ONE_PLUS_DECAY)
def fuse_swish(g: Builder, x: Value, alpha: Value | None) -> Value | None:
    if alpha is None:
        return g.Swish(x)
    return g.Swish(x, alpha=number(alpha)) if alpha.rank <= x.rank else None


@rule(_X * p.Tanh(p.Softplus(_X)))
def fuse_mish(g: Builder, x: Value) -> Value:
    return g.Mish(x)


def _hard_sigmoid(g: Builder, x: Value, alpha: float, beta: float) -> Value | Skip:
    if feeds_jump(x, Elementwise):
        return Skip("a comparison or a rounding depends on the last bit of the result")
    return g.HardSigmoid(x, alpha=alpha, beta=beta)


_RELU6_GATE = p.Clip(_X + 3, 0, 6)


@rule(times(_RELU6_GATE, 1 / 6), p.Clip(times(_X + 3, 1 / 6) | times(_X, 1 / 6) + 0.5, 0, 1))
def fuse_hard_sigmoid(g: Builder, x: Value) -> Value | Skip:
    return _hard_sigmoid(g, x, 1 / 6, 0.5)


@rule(p.Clip(_X * Const("alpha", is_scalar) + Const("beta", is_scalar), 0, 1))
def fuse_any_hard_sigmoid(g: Builder, x: Value, alpha: Value, beta: Value) -> Value | Skip | None:
    return _hard_sigmoid(g, x, number(alpha), number(beta)) if max(alpha.rank, beta.rank) <= x.rank else None


@rule(
    _X * p.HardSigmoid(_X, alpha=lambda alpha: math.isclose(alpha, 1 / 6, rel_tol=2e-5)),
    scaled_product(_X, _RELU6_GATE, 1 / 6),
)
def fuse_hard_swish(g: Builder, x: Value) -> Value:
    return g.HardSwish(x)


_ROOT_HALF = math.sqrt(0.5)
_ERF = p.Erf(times(_X, _ROOT_HALF))
_MIRRORED = OneOf(times(negated(_X), _ROOT_HALF), negated(times(_X, _ROOT_HALF)), times(_X, -_ROOT_HALF))


@rule(scaled_product(_X, 1 + _ERF | 1 - p.Erf(_MIRRORED) | p.Erfc(_MIRRORED), 0.5), _X * (0.5 + times(_ERF, 0.5)))
def fuse_gelu(g: Builder, x: Value) -> Value:
    return g.Gelu(x)


_CUBIC, _STEEPNESS = 0.044715, math.sqrt(2 / math.pi)
_TANH = p.Tanh(
    times(_X + OneOf((_X**3 | square(_X) * _X) * _CUBIC, _X * _CUBIC * _X * _X), _STEEPNESS)
    | scaled_product(_X, 1 + (square(_X) * _CUBIC | _X * _CUBIC * _X), _STEEPNESS)
)


@rule(scaled_product(_X, 1 + _TANH, 0.5), _X * (0.5 + times(_TANH, 0.5)))
def fuse_tanh_gelu(g: Builder, x: Value) -> Value:
    return g.Gelu(x, approximate="tanh")


def _leaky(g: Builder, x: Value, slope: Value) -> Value | Skip:
    if broadcast(x.shape, slope.shape) != x.shape:
        return Skip("the slope enlarges the result")
    return g.LeakyRelu(x, alpha=number(slope)) if is_scalar(slope) else g.PRelu(x, slope)


@rule(
    p.Relu(_X) + OneOf(_SLOPE * p.Min(_X, 0), scaled_product(_SLOPE, _X - p.Abs(_X), 0.5)),
    p.Relu(_X) - _SLOPE * p.Relu(negated(_X)),
    p.Where(p.Greater(_X, 0) | p.GreaterOrEqual(_X, 0), _X, _X * _SLOPE),
    p.Where(p.Less(_X, 0) | p.LessOrEqual(_X, 0), _X * _SLOPE, _X),
)
def fuse_prelu(g: Builder, x: Value, slope: Value) -> Value | Skip:
    return _leaky(g, x, slope)


@rule(p.Relu(_X) + _SLOPE * p.Relu(negated(_X)))
def fuse_prelu_with_negated_slope(g: Builder, x: Value, slope: Value) -> Value | Skip:
    return _leaky(g, x, g.Neg(slope))


@rule(p.Max(_X, _X * _SLOPE))
def fuse_leaky_maximum(g: Builder, x: Value, slope: Value) -> Value | Skip:
    return _leaky(g, x, slope) if np.all(slope.array <= 1) else Skip("a slope above 1 also changes positive numbers")


@rule(p.PRelu(_X, Const("slope", is_scalar)))
def use_leaky_relu_for_one_slope(g: Builder, x: Value, slope: Value) -> Value | Skip:
    return _leaky(g, x, slope)


_POWERS = p.Exp(_X - p.ReduceMax(_X, ..., name="peak") | _X, name="powers")


@rule(over(_POWERS, p.ReduceSum(_POWERS, ..., name="total")))
def fuse_softmax(g: Builder, x: Value, total: Operation[Reduction], peak: Operation[Reduction] | None) -> Value | Skip:
    reductions = [total] if peak is None else [total, peak]
    axes = set(map(reduced_axes, reductions))
    if len(axes) > 1 or len(along := axes.pop()) != 1 or not all(node.op.keepdims for node in reductions):
        return Skip("it does not reduce one axis, and keep it")
    return g.Softmax(x, axis=along[0])
