"""Pooling to a size. Cell `i` of `n` on an axis of `length` spans `i * length / n` to `(i + 1) * length / n`."""

from collections.abc import Callable, Sequence

from mo.graph.builder import Builder
from mo.graph.operation import Value
from mo.opset import positions
from mo.toolkit.permutations import move_axis


def average_to_size(g: Builder, x: Value, sizes: Sequence[Value]) -> Value:
    """`sizes` has an int64 scalar for each axis from 2 on."""

    def along(x: Value, axis: int, starts: Value, ends: Value) -> Value:
        places = positions(g, g.dim(x, axis), trailing=1)
        is_inside = g.And(g.GreaterOrEqual(places, starts), g.Less(places, ends))
        shares = g.Div(g.cast(is_inside, x.dtype), g.cast(g.Sub(ends, starts), x.dtype))
        return move_axis(g, g.MatMul(move_axis(g, x, axis, -1), shares), -1, axis)

    return _to_size(g, x, sizes, g.GlobalAveragePool, g.AveragePool, along)


def max_to_size(g: Builder, x: Value, sizes: Sequence[Value]) -> Value:
    def along(x: Value, axis: int, starts: Value, ends: Value) -> Value:
        """A cell that is shorter than the longest repeats its last element."""
        steps = positions(g, g.ReduceMax(g.Sub(ends, starts)), trailing=1)
        return g.ReduceMax(g.Gather(x, g.Min(g.Add(starts, steps), g.Sub(ends, 1)), axis=axis), [axis], keepdims=0)

    return _to_size(g, x, sizes, g.GlobalMaxPool, g.MaxPool, along)


def _to_size(
    g: Builder,
    x: Value,
    sizes: Sequence[Value],
    whole: Callable[..., Value],
    even: Callable[..., Value],
    along: Callable[..., Value],
) -> Value:
    """Cells of several lengths overlap, and are pooled one axis after another."""
    wanted = g.vector(*sizes).type.elements
    if all(count == 1 for count in wanted):
        return whole(x)
    pairs = list(zip(x.shape[2:], wanted, strict=True))
    if all(isinstance(old, int) and isinstance(new, int) and new and old % new == 0 for old, new in pairs):
        kernel = [old // new for old, new in pairs]
        return even(x, kernel_shape=kernel, strides=kernel) if set(kernel) != {1} else x
    for axis, count in enumerate(sizes, 2):
        cells, length = positions(g, count), g.dim(x, axis)
        ends = g.Div(g.Add(g.Mul(g.Add(cells, 1), length), g.Sub(count, 1)), count)
        x = along(x, axis, g.Div(g.Mul(cells, length), count), ends)
    return x
