"""Shortens chains of reshapes and transposes, and makes computed targets constant."""

from mo.opset import Reshape, Transpose
from mo.plugin import Builder, Const, Expr, Operation, Value, Var, p, rule
from mo.toolkit import (
    any_reshape,
    axis_groups,
    constant_target,
    first_operand,
    lowest,
    normal_axes,
    order_of,
    permuted,
    reshaped,
    transposed,
    without,
)


@rule(p.Reshape(Var("x"), Var("target", lambda target: not target.is_constant), name="node"))
def make_target_constant(g: Builder, x: Value, target: Value, node: Operation[Reshape]) -> Value | None:
    """reshape(x, [shape(x)[0], -1, 4]) -> reshape(x, [0, -1, 4])"""
    if (constant := constant_target(x.shape, node.output.shape)) is not None:
        return g.Reshape(x, constant)
    # Sizes that may be 0 rule out a new -1, but not the one that the target has already.
    sizes = target.type.elements
    copied = [0 if isinstance(size, Expr) and size in x.shape[i : i + 1] else size for i, size in enumerate(sizes)]
    return None if 0 in sizes or any(isinstance(size, Expr) for size in copied) else g.Reshape(x, copied)


@rule(p.Squeeze(p.Transpose(Var("x"), name="transpose"), Const("axes")))
def squeeze_before_transposing(g: Builder, x: Value, transpose: Operation[Transpose], axes: Value) -> Value:
    """Transposes meet and cancel on the side with fewer axes."""
    order = order_of(transpose)
    dropped = sorted(order[axis] for axis in axes.ints)
    return transposed(g, g.Squeeze(x, dropped), without(order, dropped))


@rule(p.Transpose(p.Unsqueeze(Var("x"), Const("axes")), name="transpose"), shared=True)
def transpose_before_unsqueezing(g: Builder, x: Value, axes: Value, transpose: Operation[Transpose]) -> Value:
    order = order_of(transpose)
    added = normal_axes(axes.ints, len(order))
    return g.Unsqueeze(transposed(g, x, without(order, added)), sorted(map(order.index, added)))


@rule(p.Reshape(any_reshape(Var("x"), "inner"), Var("target"), name="node"), shared=True)
def skip_reshape_before_reshape(g: Builder, x: Value, target: Value, node: Operation[Reshape]) -> Value | None:
    """The first of two reshapes does not matter unless the second copies sizes from it."""
    may_copy = not node.op.allowzero and any(size != -1 and lowest(size) < 1 for size in target.type.elements)
    return None if may_copy else g.apply(node.op, x, target)


@rule(any_reshape(p.Transpose(any_reshape(Var("x"), "inner"), name="transpose"), "outer"))
def transpose_without_merging_axes(
    g: Builder, x: Value, transpose: Operation[Transpose], outer: Operation
) -> Value | None:
    """Axes that are merged only for a transpose, and parted again after it, can be transposed as they are."""
    groups = axis_groups(x.shape, first_operand(transpose).shape)
    if any(len(group.after) != 1 for group in groups) or outer.output.rank != x.rank:
        return None
    merged = {after[0]: before for before, after in groups}
    long = iter([axis for moved in order_of(transpose) for axis in merged.get(moved, ())])
    ones = iter([axis for axis, size in enumerate(x.shape) if size == 1])
    order = [next(ones if size == 1 else long, -1) for size in outer.output.shape]
    return transposed(g, x, order) if -1 not in order and permuted(x.shape, order) == outer.output.shape else None


@rule(any_reshape(p.Transpose(any_reshape(Var("x"), "inner"), name="transpose"), "outer"))
def regroup_before_transposing(g: Builder, x: Value, transpose: Operation[Transpose], outer: Operation) -> Value | None:
    """The two reshapes around a transpose of matrices make one. PyTorch's exporter so transposes attention's keys."""
    order, shape = order_of(transpose), outer.output.shape
    if len(order) < 2 or order != _swapping(len(order)) or transpose.output.shape[-2:] != shape[-2:]:
        return None
    regrouped = reshaped(g, x, permuted(shape, _swapping(len(shape))))
    return regrouped and transposed(g, regrouped, _swapping(len(shape)))


def _swapping(rank: int) -> tuple[int, ...]:
    return *range(rank - 2), rank - 1, rank - 2
