"""Moves transposes across reshapes, to the side with fewer axes, where they can meet and cancel."""

from mo.opset import Transpose
from mo.plugin import Builder, Operation, Shape, Value, Var, p, rule
from mo.toolkit import Order, any_reshape, axis_groups, inverse, order_of, permuted, reshaped, transposed


def _order_across(shape: Shape, other: Shape, order: Order) -> Order | None:
    """The transpose of a tensor in the other shape that moves its elements as `order` does."""
    long = [axis for axis in order if shape[axis] != 1]
    groups = axis_groups(shape, other)
    if not all(before and after for before, after in groups):
        return None
    groups.sort(key=lambda group: long.index(group.before[0]))
    if [axis for group in groups for axis in group.before] != long:
        return None
    moved = (axis for group in groups for axis in group.after)
    return tuple(axis if size == 1 else next(moved) for axis, size in enumerate(other))


def _is_transposed_next(y: Value) -> bool:
    return all(isinstance(reader.op, Transpose) for reader in y.consumers)


@rule(any_reshape(p.Transpose(Var("x"), name="transpose"), "reshape"))
def reshape_before_transposing(
    g: Builder, x: Value, transpose: Operation[Transpose], reshape: Operation
) -> Value | None:
    y = reshape.output
    if y.rank >= x.rank and not _is_transposed_next(y):
        return None
    order = _order_across(transpose.output.shape, y.shape, inverse(order_of(transpose)))
    if order is None or (view := reshaped(g, x, permuted(y.shape, order))) is None:
        return None
    return transposed(g, view, inverse(order))


@rule(p.Transpose(any_reshape(Var("x"), "reshape"), name="transpose"))
def transpose_before_reshaping(
    g: Builder, x: Value, reshape: Operation, transpose: Operation[Transpose]
) -> Value | None:
    if reshape.output.rank <= x.rank or _is_transposed_next(transpose.output):
        return None
    order = _order_across(reshape.output.shape, x.shape, order_of(transpose))
    return None if order is None else reshaped(g, transposed(g, x, order), transpose.output.shape)
