"""Finds the mean and the variance of a tensor, on which the norms rest."""

from mo.opset import Div, Moments, Reduction, Squeeze
from mo.plugin import Builder, Const, Dim, OneOf, Operation, Pattern, Skip, Value, Var, p, rule
from mo.toolkit import (
    any_reshape,
    fill_of,
    first_operand,
    holds_floats,
    is_near,
    is_small,
    lowest,
    product,
    reduced_axes,
)

from .spellings import square

_X = Var("x", holds_floats)
_SUM, _COUNT = p.ReduceSum(_X, ..., name="total"), Const("count", is_small)
_COUNTED = p.ReduceSum(Var("ones", lambda value: fill_of(value) == 1), ..., name="counted")


@rule(p.Div(_SUM, _COUNT, name="node"), p.Mul(_SUM, _COUNT, name="node"))
def fuse_mean(g: Builder, x: Value, total: Operation[Reduction], count: Value, node: Operation) -> Value | None:
    """sum(x) / n -> mean(x)"""
    size = _summed_elements(total)
    if not isinstance(size, int) or size < 2 or node.output.shape != total.output.shape:
        return None
    fits = fill_of(count) == size if isinstance(node.op, Div) else is_near(count, 1 / size)
    return g.ReduceMean(x, reduced_axes(total), keepdims=total.op.keepdims) if fits else None


@rule(_SUM / _COUNTED, shared=True)
def fuse_evenly_weighted_mean(g: Builder, x: Value, total: Operation, ones: Value, counted: Operation) -> Value | None:
    """sum(x) / sum(ones_like(x)) -> mean(x), as Keras 2 has it in a group norm without a mask"""
    axes = reduced_axes(total)
    alike = (x.shape, total.output.shape, axes) == (ones.shape, counted.output.shape, reduced_axes(counted))
    return g.ReduceMean(x, axes, keepdims=total.op.keepdims) if axes and alike else None


@rule(p.Where(p.Equal(_COUNTED, 0), 0, Var("mean"), name="node"), shared=True)
def drop_guard_against_no_elements(g: Builder, counted: Operation, mean: Value, node: Operation) -> Value | None:
    return mean if lowest(_summed_elements(counted)) > 0 and mean.shape == node.output.shape else None


def _summed_elements(node: Operation[Reduction]) -> Dim:
    return product(first_operand(node).shape[axis] for axis in reduced_axes(node))


def _mean(of: Pattern, name: str) -> Pattern:
    return p.ReduceMean(of, ..., name=name)


_MEAN = _mean(_X, "mean") | p.Moments(_X, name="mean")
_CENTRE = _MEAN | any_reshape(_MEAN, "restored")


@rule(
    _mean(square(p.Sub(_X, _CENTRE, name="deviation") | p.Sub(_CENTRE, _X, name="deviation")), "spread"),
    _mean(square(_X), "spread") - square(_MEAN),
    shared=True,
)
def find_variance(
    g: Builder, x: Value, mean: Operation, spread: Operation, deviation: Operation | None, restored: Operation | None
) -> Value | Skip:
    """mean((x - mean(x)) ** 2), or mean(x ** 2) - mean(x) ** 2 -> moments(x)[1]"""
    axes = reduced_axes(spread)
    kept = tuple(1 if axis in axes else size for axis, size in enumerate(x.shape))
    mean_axes = mean.op.reduced(x.rank) if isinstance(mean.op, Moments) else reduced_axes(mean)
    if not axes or mean_axes != axes or (restored or mean).output.shape != (kept if deviation else spread.output.shape):
        return Skip("the mean and the variance are not taken over the same axes")
    new_mean, variance = g.Moments(x, axes=axes, keep_dims=True)
    # The mean is no root of the match, so its other readers are moved here.
    g.graph.replace(mean.output, new_mean if mean.output.rank == x.rank else g.Squeeze(new_mean, axes))
    g.graph.remove_unread([mean])
    return variance if spread.op.keepdims else g.Squeeze(variance, axes)


_MOMENTS = p.Moments(_X, name="moments", keep_dims=True)
_VARIANCE = OneOf(_MOMENTS[1], p.Squeeze(_MOMENTS[1], Const()))


@rule(p.Sub(_VARIANCE, square(_mean(_X - _MOMENTS[0], "residue")), name="node"), shared=True)
def drop_correction_of_variance(
    g: Builder, moments: Operation[Moments], residue: Operation[Reduction], node: Operation
) -> Value | None:
    """TensorFlow subtracts the squared mean of the deviations, which is 0 but for rounding."""
    variance = first_operand(node)
    fits = (
        reduced_axes(residue) == moments.op.reduced(first_operand(moments).rank)
        and variance.shape == residue.output.shape
    )
    return variance if fits else None


@rule(p.Relu(_VARIANCE, name="node"), shared=True)
def drop_floor_of_variance(g: Builder, node: Operation) -> Value:
    return first_operand(node)


@rule(p.Squeeze(_MOMENTS[1], Const()), shared=True)
def drop_reduced_axes(g: Builder, x: Value, moments: Operation[Moments]) -> Value | None:
    """Moments whose results are only read without their reduced axes need not keep those."""
    reduced = moments.op.reduced(x.rank)
    readers = [reader for value in moments.outputs for reader in value.consumers]
    shape = tuple(size for axis, size in enumerate(x.shape) if axis not in reduced)
    if not all(isinstance(reader.op, Squeeze) and reader.output.shape == shape for reader in readers):
        return None
    mean, variance = g.Moments(x, axes=reduced)
    for reader in moments.output.consumers:
        g.graph.replace(reader.output, mean)
        g.graph.remove_unread([reader])
    return variance
