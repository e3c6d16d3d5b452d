"""What the translators of several sources have in common."""

from collections.abc import Callable, Sequence
from typing import Any

from mo.opset import BEYOND_ANY_AXIS, Loop, Windowed, build_body
from mo.plugin import Builder, Graph, TensorType, Value, inline
from mo.toolkit import merge_axes, move_axis, normal_axis, transposed, type_of, window_taps


def as_scalar(g: Builder, x: Value) -> Value:
    """A tensor of one element, without its axes."""
    return x if x.type.dims == () else g.Reshape(x, g.const([]))


def flipped(g: Builder, x: Value, axes: Sequence[int]) -> Value:
    count = len(axes)
    return g.Slice(x, [-1] * count, [-BEYOND_ANY_AXIS] * count, axes, [-1] * count) if count else x


def swap_axes(g: Builder, x: Value, one: int, other: int) -> Value:
    order, (one, other) = list(range(x.rank)), (normal_axis(axis, x.rank) for axis in (one, other))
    order[one], order[other] = other, one
    return transposed(g, x, order)


def joined(g: Builder, parts: Sequence[Value], axis: int) -> Value:
    """An empty vector fits beside tensors of any rank."""
    parts = [x for x in parts if x.type.dims != (0,)] or parts[:1]
    return parts[0] if len(parts) == 1 else g.Concat(*parts, axis=axis)


def with_channels_first(
    g: Builder, x: Value, axis: int, layer: Callable[[Value], Value], rank: int | None = None
) -> Value:
    """Applies a layer to a tensor that has its channels on `axis`. `rank` stands in for one that is not known."""
    return move_axis(g, layer(move_axis(g, x, axis, 1, rank)), 1, axis, rank)


def shuffled_channels(g: Builder, x: Value, groups: int) -> Value:
    channels, rest = g.dim(x, 1), g.Shape(x, start=2)
    grouped = g.Reshape(x, g.vector(0, groups, g.Div(channels, groups), rest))
    return g.Reshape(swap_axes(g, grouped, 1, 2), g.vector(0, channels, rest))


def patches_as_channels(g: Builder, op: Windowed, x: Value) -> Value:
    """Each channel becomes one channel per place in the kernel."""
    return merge_axes(g, g.Concat(*(g.Unsqueeze(tap, [2]) for tap in window_taps(g, op, x)), axis=2), 1, 2)


def distinct_ratios(ratios: Sequence[float], *, flip: bool) -> list[float]:
    """The aspect ratios of SSD's default boxes, starting with 1."""
    found = [1.0]
    for ratio in ratios:
        if all(abs(ratio - known) >= 1e-6 for known in found):
            found += [ratio, 1 / ratio] if flip and ratio else [ratio]
    return found


def is_finite(g: Builder, x: Value) -> Value:
    return g.Not(g.Or(g.IsNaN(x), g.IsInf(x)))


def has_sign_bit(g: Builder, x: Value) -> Value:
    """Whether a float is negative, or -0."""
    return g.Less(g.Add(x, g.Reciprocal(x)), 0)


def truncated(g: Builder, x: Value) -> Value:
    return g.Mul(g.Sign(x), g.Floor(g.Abs(x)))


def hypotenuse(g: Builder, a: Value, b: Value) -> Value:
    """From the ratio of the sides, since their squares may overflow or vanish."""
    a, b = g.Abs(a), g.Abs(b)
    longer = g.Max(a, b)
    ratio = g.Where(g.Equal(a, b), 1, g.Div(g.Min(a, b), longer))
    return g.Mul(longer, g.Sqrt(g.Add(g.Mul(ratio, ratio), 1)))


def inline_body(g: Builder, body: Graph, arguments: Sequence[Any]) -> list[Any]:
    """Unlike a function's, a body's nodes appear once, so they keep their own names."""
    return inline(g.derived(g.graph), body, arguments)


def loop_of(g: Builder, step: Callable[..., Sequence[Value]], carried: int, operands: Sequence[Value | None]) -> Loop:
    """The op for these operands whose body is `step(g, *inputs)`."""

    def typed(_: Graph, types: Sequence[TensorType]) -> Graph:
        return build_body(g, types, step)

    return Loop(body=Graph(), carried=carried).fit_bodies(typed, list(map(type_of, operands)))
