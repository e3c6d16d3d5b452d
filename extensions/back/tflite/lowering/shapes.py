"""Ops that read shapes, change them, or make tensors from them."""

from mo.opset import (
    Concat,
    ConstantOfShape,
    Expand,
    Identity,
    RandomUniformLike,
    Range,
    Reshape,
    Reshaping,
    Shape,
    Squeeze,
    Transpose,
    Unsqueeze,
)
from mo.plugin import INT32, INT64, Builder, Operation, Value, rule
from mo.toolkit import (
    affine,
    as_reshape,
    broadcast_sizes,
    first_operand,
    holds_floats,
    is_reshape,
    lowest,
    normal_axes,
    reshaped,
)

from ..operators.movement import fixed_target, may_copy_sizes
from ..ops import BroadcastTo, Count, Draw, InWords

_WHOLE_SHAPE = InWords(op=Shape())


@rule(Shape)
def gather_from_whole_shape(g: Builder, node: Operation[Shape]) -> Value:
    [x] = node.operands
    sizes = next((twin.output for twin in x.consumers if twin.op == _WHOLE_SHAPE), None) or g.apply(_WHOLE_SHAPE, x)
    axes = range(x.rank)[node.op.start : node.op.end]
    return g.cast(sizes if len(axes) == x.rank else g.Gather(sizes, axes), INT64)


@rule(Identity, Reshaping)
def drop_idle_reshape(g: Builder, node: Operation) -> Value | None:
    x = first_operand(node)
    return x if x.shape == node.output.shape else None


@rule(Transpose)
def reshape_instead_of_transposing(g: Builder, node: Operation[Transpose]) -> Value | None:
    return reshaped(g, first_operand(node), node.output.shape) if is_reshape(node) else None


@rule(Reshape)
def state_each_size(g: Builder, node: Operation[Reshape]) -> Value | None:
    x, target = node.operands
    if (fixed := fixed_target(node.output)) is not None:
        return None if target.is_constant else g.Reshape(x, fixed, allowzero=1)
    if not may_copy_sizes(node):
        return None
    if target.is_constant:
        return g.Reshape(x, g.vector(*(size or g.dim(x, axis) for axis, size in enumerate(target.ints))), allowzero=1)
    count, target = target.type.static_dim(0), g.cast(target, INT64)
    own = g.vector(g.Shape(x, end=count), *[0] * (count - x.rank))
    return g.Reshape(x, g.Where(g.Equal(target, 0), own, target), allowzero=1)


@rule(Squeeze, Unsqueeze)
def name_each_axis(g: Builder, node: Operation[Squeeze | Unsqueeze]) -> Value | None:
    x, axes = first_operand(node), node.input(1)
    if fixed_target(node.output) is not None:
        return None
    if axes is None:
        return g.Squeeze(x, [axis for axis, size in enumerate(x.shape) if size == 1])
    if not axes.is_constant or isinstance(node.op, Squeeze) or axes.type.size == 1:
        return as_reshape(g, node)
    new, old = normal_axes(axes.ints, node.output.rank), iter(range(x.rank))
    sizes = [1 if axis in new else g.dim(x, next(old)) for axis in range(node.output.rank)]
    return g.Reshape(x, g.vector(*sizes), allowzero=1)


@rule(Concat)
def drop_empty_parts(g: Builder, node: Operation[Concat]) -> Value | None:
    parts = [x for x in node.operands if x.shape[node.op.axis] != 0] or node.operands[:1]
    return parts[0] if len(parts) == 1 else g.apply(node.op, *parts) if parts != node.operands else None


@rule(ConstantOfShape)
def expand_scalar(g: Builder, node: Operation[ConstantOfShape]) -> Value:
    return g.Expand(g.const(node.op.value.read().reshape(())), *node.operands)


@rule(Expand)
def broadcast_to_whole_shape(g: Builder, node: Operation[Expand]) -> Value:
    """GPU delegates tile, but do not broadcast."""
    (x, sizes), y = node.operands, node.output
    if x.shape == y.shape:
        return x
    if not y.type.is_static or not x.type.is_static:
        return g.apply(BroadcastTo(), x, broadcast_sizes(g, g.Shape(x), sizes))
    own = (1,) * (y.rank - x.rank) + x.type.static_shape
    repeats = [size // each for size, each in zip(y.type.static_shape, own)]
    return g.Tile(g.Reshape(x, own), repeats) if max(repeats) > 1 else g.Reshape(x, own)


@rule(Range)
def scale_a_count(g: Builder, node: Operation[Range]) -> Value:
    """The kernel fails on a limit behind the start, and adds up the rounding of a step."""
    start, limit, delta = (g.Reshape(x, []) for x in node.operands)
    from_zero, by_ones = (x.is_constant and x.array == number for x, number in ((start, 0), (delta, 1)))
    span = limit if from_zero else g.Sub(limit, start)
    if holds_floats(span):
        count = g.Ceil(g.Div(span, delta))
    else:
        count = span if by_ones else g.Div(g.Add(span, g.Sub(delta, g.Sign(delta))), delta)
    is_ordered = not holds_floats(count) and lowest(count.type.elements[0]) >= 0
    steps = g.cast(g.apply(Count(), g.cast(count if is_ordered else g.Max(count, 0), INT32)), start.dtype)
    steps = steps if by_ones else g.Mul(steps, delta)
    return steps if from_zero else g.Add(steps, start)


@rule(RandomUniformLike)
def draw_by_shape(g: Builder, node: Operation[RandomUniformLike]) -> Value:
    op = node.op
    numbers = g.apply(Draw(seed=op.whole_seed or 0), g.cast(g.Shape(*node.operands), INT32))
    return g.cast(affine(g, numbers, op.high - op.low, op.low), node.output.dtype)
