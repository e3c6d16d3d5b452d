"""Turns a standardisation into the layer that its axes and its reshapes make it."""

from __future__ import annotations

import numpy as np

from mo.opset import (
    GroupNormalization,
    InstanceNormalization,
    LayerNormalization,
    Mul,
    Reshaping,
    RMSNormalization,
    Standardize,
)
from mo.plugin import Array, Builder, Const, Maybe, OneOf, Op, Operation, Shape, Skip, Value, Var, p, rule
from mo.toolkit import (
    MOST_ELEMENTS_READ,
    Order,
    any_reshape,
    axis_groups,
    broadcast,
    filled,
    first_operand,
    highest,
    inverse,
    is_small,
    normal_axes,
    reshaped,
    transposed,
    varying_axes,
)

_GROUPED = Var("grouped", lambda value: isinstance(value.producer.op, Reshaping))
_GAIN, _OFFSET = Const("gain", is_small), Const("offset", is_small)
_STANDARD = p.Standardize(_GROUPED, name="norm")


def _final_shape(outer: Operation, x: Value) -> Shape:
    """Sizes that may be 0 are lost in a reshape, so a target that is the shape of `x` says more."""
    target = outer.input(1)
    restores = target is not None and target.type.symbols is not None and target.type.elements == x.shape
    return x.shape if restores else outer.output.shape


@rule(any_reshape(_STANDARD, "outer"))
def standardise_without_reshaping(
    g: Builder, grouped: Value, norm: Operation[Standardize], outer: Operation
) -> Value | None:
    """Keras reshapes for a fused batch norm to do the work of a layer norm."""
    x, axes = first_operand(grouped.producer), set(normal_axes(norm.op.axes, grouped.rank))
    groups = [group for group in axis_groups(x.shape, grouped.shape) if axes.intersection(group.after)]
    if not groups or not all(axes.issuperset(group.after) for group in groups):
        return None
    standard = g.apply(norm.op.replace(axes=[axis for group in groups for axis in group.before]), x)
    return reshaped(g, standard, _final_shape(outer, x))


@rule(any_reshape(OneOf(_STANDARD, _STANDARD * _GAIN, (_STANDARD | _STANDARD * _GAIN) + _OFFSET), "outer"))
def fuse_group_norm(
    g: Builder, grouped: Value, norm: Operation[Standardize], gain: Value | None, offset: Value | None, outer: Operation
) -> Value | Skip | None:
    """reshape(standardise(reshape(x, [batch, ..., groups, channels / groups])) * gain + offset), or channels first"""
    x, rank = first_operand(grouped.producer), grouped.rank
    kept = [axis for axis in range(rank) if axis not in normal_axes(norm.op.axes, rank)]
    if len(kept) != 2 or kept[0] != 0 or x.rank < 2 or x.shape[0] != grouped.shape[0]:
        return None
    axis = kept[1]
    groups, members = grouped.type.static_dim(axis), grouped.shape[axis + 1] if axis + 1 < rank else 1
    last = axis == rank - 2 and x.shape[-1] == groups * members and (axis != 1 or x.rank == 2)
    channels = x.type.static_dim(-1 if last else 1)
    if not (last or axis == 1) or channels % groups:
        return None
    by_channel = {axis, axis + 1} if groups * members == channels else {axis}
    vectors = []
    for vector, neutral in (gain, 1), (offset, 0):
        if vector and not (_fits(vector, grouped) and by_channel.issuperset(varying_axes(vector, rank))):
            return Skip("its scale or shift varies along more than the channels")
        numbers = vector.array if vector else np.array(neutral, x.dtype)
        rows = ((1,) * rank + numbers.shape)[-rank + axis]
        vectors.append(np.broadcast_to(numbers.reshape(rows, -1), (groups, channels // groups)).reshape(-1))
    order = _channels_first(x.rank) if last else range(x.rank)
    y = g.GroupNormalization(transposed(g, x, order), *vectors, num_groups=groups, epsilon=norm.op.epsilon)
    return reshaped(g, transposed(g, y, inverse(order)), _final_shape(outer, x))


@rule(any_reshape(p.InstanceNormalization(_GROUPED, _GAIN, _OFFSET, name="norm"), "outer"))
def fuse_group_norm_on_instance_norm(
    g: Builder, grouped: Value, gain: Value, offset: Value, norm: Operation[InstanceNormalization], outer: Operation
) -> Value | None:
    """PyTorch makes each group a channel."""
    x, groups = first_operand(grouped.producer), gain.array.size
    shape = _final_shape(outer, x)
    if min(x.rank, len(shape)) < 2 or x.shape[0] != grouped.shape[0] or x.shape[:2] != shape[:2]:
        return None
    members, left_over = divmod(x.type.static_dim(1), groups)
    if left_over:
        return None
    vectors = (vector.array.repeat(members) for vector in (gain, offset))
    return reshaped(g, g.GroupNormalization(x, *vectors, num_groups=groups, epsilon=norm.op.epsilon), shape)


def _channels_first(rank: int) -> Order:
    return 0, rank - 1, *range(1, rank - 1)


def _fits(operand: Value, x: Value) -> bool:
    return broadcast(x.shape, operand.shape) == x.shape


def _axes_of_gain(y: Value) -> list[int]:
    """The axes along which a constant that multiplies `y` varies. They tell which norm its author meant."""
    (reader, port), *_ = y.uses
    gain = reader.operands[1 - port] if isinstance(reader.op, Mul) else None
    return varying_axes(gain, y.rank) if gain and gain.is_constant else []


@rule(Standardize)
def choose_norm_layer(g: Builder, node: Operation[Standardize]) -> Value | None:
    """One over other axes stays as it is. Scales and shifts start as ones and zeros, for later passes to fold into."""
    x, gain_axes = first_operand(node), _axes_of_gain(node.output)
    if not (axes := sorted(normal_axes(node.op.axes, x.rank))):
        return None
    trailing = x.type.with_shape(x.shape[axes[0] :])
    fits_layer_norm = trailing.rank == len(axes) and trailing.is_static and highest(trailing.size) <= MOST_ELEMENTS_READ
    for order in (tuple(range(x.rank)), _channels_first(x.rank)) if x.rank > 2 else ():
        # Without a gain, one axis of a sequence is more likely a layer norm's.
        is_likely = gain_axes == [order[1]] if gain_axes else x.rank > 3 or (order[1] == 1 and not fits_layer_norm)
        if is_likely and isinstance(x.shape[order[1]], int):
            if axes == sorted(order[2:]):
                return _by_channel(g, InstanceNormalization(epsilon=node.op.epsilon), x, order)
            if axes == sorted(order[1:]) and gain_axes:
                return _by_channel(g, GroupNormalization(epsilon=node.op.epsilon, num_groups=1), x, order)
    if not fits_layer_norm:
        return None
    return g.LayerNormalization(x, filled(g, trailing, 1), axis=-len(axes), epsilon=node.op.epsilon)


def _by_channel(g: Builder, norm: Op, x: Value, order: Order) -> Value:
    channels = x.type.with_shape([x.shape[order[1]]])
    y = g.apply(norm, transposed(g, x, order), filled(g, channels, 1), filled(g, channels, 0))
    return transposed(g, y, inverse(order))


_X, _SCALE, _SHIFT = Var("x"), Const("scale", is_small), Maybe(Const("shift", is_small))
_LAYER_NORM = p.LayerNormalization(_X, _SCALE, _SHIFT, name="norm")


@rule((_LAYER_NORM | p.RMSNormalization(_X, _SCALE, name="norm")) * _GAIN, _LAYER_NORM + _OFFSET)
def fold_into_layer_norm(
    g: Builder,
    x: Value,
    scale: Value,
    shift: Value | None,
    norm: Operation[LayerNormalization | RMSNormalization],
    gain: Value | None,
    offset: Value | None,
) -> Value | Skip:
    axes = norm.op.axes(x.rank)
    operands = [operand for operand in (scale, shift, gain, offset) if operand]
    if not all(_fits(each, x) and set(varying_axes(each, x.rank)).issubset(axes) for each in operands):
        return Skip("the constant varies along axes that are not normalised")
    shape = x.type.with_shape(x.shape[axes[0] :]).static_shape

    def spread(vector: Value | None, neutral: float) -> Array:
        numbers = vector.array.reshape(vector.array.shape[-len(shape) :]) if vector else neutral
        return np.broadcast_to(numbers, shape).astype(np.float64)

    new_shift = spread(shift, 0) * spread(gain, 1) + spread(offset, 0) if shift or offset else None
    return g.apply(norm.op, x, spread(scale, 1) * spread(gain, 1), new_shift)
