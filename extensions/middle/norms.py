"""Finds normalisations that are spelled out on top of means, moments and sums.

Their parts may have other readers: norms of one tensor share its square or its moments once twins are merged.
"""

from mo.opset import Moments, Reduction
from mo.plugin import Builder, Const, OneOf, Operation, Pattern, Skip, Value, Var, p, rule
from mo.toolkit import MOST_ELEMENTS_READ, filled, holds_floats, is_scalar, number, reduced_axes

from .spellings import inverse_root, negated, over, over_root, product, root, square

_X, _GAIN, _OFFSET = Var("x", holds_floats), Var("gain"), Var("offset")
_EPSILON = Const("epsilon", lambda value: is_scalar(value) and number(value) > 0)
_EPSILON_ADDS_AXES = Skip("its epsilon has more axes than its input")

_MOMENTS = p.Moments(_X, name="moments", keep_dims=True)
_MEAN, _SPREAD = _MOMENTS[0], _MOMENTS[1] + _EPSILON
_PLAIN, _WITH_GAIN = inverse_root(_SPREAD), inverse_root(_SPREAD) * _GAIN | _GAIN / root(_SPREAD)


def _distributed(factor: Pattern) -> Pattern:
    """`tf.nn.batch_normalization` and Keras 3 never form `x - mean`."""
    shift = OneOf(_OFFSET - _MEAN * factor, negated(_MEAN) * factor + _OFFSET, negated(_MEAN) * factor)
    return _X * factor + shift | _X * factor - _MEAN * factor


def _affine(g: Builder, x: Value, gain: Value | None, offset: Value | None = None) -> Value:
    x = x if gain is None else g.Mul(x, gain)
    return x if offset is None else g.Add(x, offset)


@rule(
    (_X - _MEAN) / root(_SPREAD),
    (_X - _MEAN) * (_PLAIN | _WITH_GAIN),
    over_root((_X - _MEAN) * _GAIN, _SPREAD),
    _distributed(_PLAIN),
    _distributed(_WITH_GAIN),
    shared=True,
)
def fuse_standardisation(
    g: Builder, x: Value, moments: Operation[Moments], epsilon: Value, gain: Value | None, offset: Value | None
) -> Value | Skip:
    """(x - mean) / sqrt(variance + epsilon), also as x * s + (offset - mean * s)"""
    if epsilon.rank > x.rank:
        return _EPSILON_ADDS_AXES
    return _affine(g, g.Standardize(x, axes=moments.op.reduced(x.rank), epsilon=number(epsilon)), gain, offset)


_POWER = p.ReduceMean(square(_X), ..., name="mean", keepdims=1) + _EPSILON


@rule(over_root(_X, _POWER), product(_X, inverse_root(_POWER), _GAIN), _X * _GAIN / root(_POWER), shared=True)
def fuse_rms_norm(g: Builder, x: Value, mean: Operation[Reduction], epsilon: Value, gain: Value | None) -> Value | Skip:
    """x / sqrt(mean(x ** 2) + epsilon)"""
    axes = reduced_axes(mean)
    normalised = x.type.with_shape(x.shape[-len(axes) :])
    if epsilon.rank > x.rank:
        return _EPSILON_ADDS_AXES
    if not axes or axes[0] != x.rank - len(axes):
        return Skip("RMSNorm normalises the last axes, and these are others")
    if not isinstance(normalised.size, int) or normalised.size > MOST_ELEMENTS_READ:
        return Skip("the normalised axes are dynamic, or too large to have a scale")
    ones = filled(g, normalised, 1)
    return _affine(g, g.RMSNormalization(x, ones, axis=-len(axes), epsilon=number(epsilon)), gain)


_SQUARES = OneOf(
    p.ReduceSum(square(_X), ..., name="total", keepdims=1), p.ReduceSumSquare(_X, ..., name="total", keepdims=1)
)
_LENGTH = p.ReduceL2(_X, ..., name="total", keepdims=1) | root(_SQUARES)
_SHORTEST, _STEEPEST = (Const(name, _EPSILON.where) for name in ("shortest", "steepest"))


@rule(over_root(_X, p.Max(_SQUARES, _EPSILON) | p.Add(_SQUARES, _EPSILON, name="addition")), shared=True)
def fuse_l2_norm(g: Builder, x: Value, total: Operation, epsilon: Value, addition: Operation | None) -> Value | Skip:
    """x / sqrt(max(sum(x ** 2), epsilon)), or with epsilon added"""
    if epsilon.rank > x.rank:
        return _EPSILON_ADDS_AXES
    return g.L2Normalize(x, axes=reduced_axes(total), epsilon=number(epsilon), adds_epsilon=addition is not None)


@rule(
    over(_X, OneOf(_LENGTH, p.Max(_LENGTH, _SHORTEST), p.Clip(_LENGTH, _SHORTEST))),
    _X * p.Min(inverse_root(_SQUARES), _STEEPEST),
    shared=True,
)
def fuse_division_by_length(
    g: Builder, x: Value, total: Operation, shortest: Value | None, steepest: Value | None
) -> Value | Skip:
    """x / max(norm(x), shortest), or x * min(1 / norm(x), steepest)"""
    if (limit := shortest or steepest) and limit.rank > x.rank:
        return _EPSILON_ADDS_AXES
    least = number(shortest) if shortest else 1 / number(steepest) if steepest else 0.0
    if 0 < least < 1e-18:
        return Skip("the square of its epsilon is too small for float32")
    return g.L2Normalize(x, axes=reduced_axes(total), epsilon=least**2)
