"""Pooling, by a window or to a size."""

import math
from collections.abc import Callable
from typing import Any

from mo.opset import AveragePool, MaxPool, MaxPoolWithIndices, positions
from mo.plugin import INT64, Builder, Value
from mo.toolkit import move_axis

from .dialect import Ints, Node, aten
from .operands import as_type, count_of, per_axis, size_of
from .windows import axis_count, batched


def _each(form: str) -> list[str]:
    return [form.format(count) for count in (1, 2, 3)]


def _window(count: int, kernel: Ints, stride: Ints, padding: Ints, ceil_mode: bool) -> dict[str, Any]:
    return {
        "kernel_shape": per_axis(kernel, count),
        "strides": per_axis(stride or kernel, count),
        "pads": per_axis(padding, count) * 2,
        "ceil_mode": int(ceil_mode),
    }


@aten(*_each("max_pool{}d"), *_each("max_pool{}d_with_indices"))
def max_pool(
    g: Builder,
    x: Value,
    kernel: Ints,
    *,
    node: Node,
    stride: Ints = (),
    padding: Ints = (0,),
    dilation: Ints = (1,),
    ceil_mode: bool = False,
) -> list[Value]:
    count = axis_count(node)
    window: dict[str, Any] = _window(count, kernel, stride, padding, ceil_mode) | {
        "dilations": per_axis(dilation, count)
    }

    def places(x: Value) -> Value:
        """PyTorch counts within each channel."""
        return g.Mod(g.emit(MaxPoolWithIndices(**window), x)[1], count_of(g, x, range(2, x.rank)))

    maxima = batched(g, x, count, lambda x: g.apply(MaxPool(**window), x))
    return [maxima, *(batched(g, x, count, places) for indices in node.outputs[1:] if indices.uses)]


@aten(*_each("avg_pool{}d"))
def average_pool(
    g: Builder,
    x: Value,
    kernel: Ints,
    *,
    node: Node,
    stride: Ints = (),
    padding: Ints = (0,),
    ceil_mode: bool = False,
    count_include_pad: bool = True,
    divisor_override: int | None = None,
) -> Value:
    count = axis_count(node)
    op = AveragePool(**_window(count, kernel, stride, padding, ceil_mode))
    if divisor_override is None:
        op = op.replace(count_include_pad=int(count_include_pad and any(op.pads)))
        return batched(g, x, count, lambda x: g.apply(op, x))
    means = batched(g, x, count, lambda x: g.apply(op.plain(AveragePool), op.padded(g, x, 0, 0)))
    return g.Mul(means, math.prod(op.kernel_shape) / divisor_override)


@aten(*_each("adaptive_avg_pool{}d"), "_adaptive_avg_pool2d", "_adaptive_avg_pool3d")
def average_to_size(g: Builder, x: Value, size: Ints, *, node: Node) -> Value:
    def along(x: Value, axis: int, starts: Value, ends: Value) -> Value:
        places = positions(g, g.dim(x, axis), trailing=1)
        is_inside = g.And(g.GreaterOrEqual(places, starts), g.Less(places, ends))
        shares = g.Div(g.cast(is_inside, x.dtype), g.cast(g.Sub(ends, starts), x.dtype))
        return move_axis(g, g.MatMul(move_axis(g, x, axis, -1), shares), -1, axis)

    return batched(g, x, axis_count(node), lambda x: _to_size(g, x, size, g.GlobalAveragePool, g.AveragePool, along))


@aten(*_each("adaptive_max_pool{}d"))
def max_to_size(g: Builder, x: Value, size: Ints, *, node: Node) -> Value:
    def along(x: Value, axis: int, starts: Value, ends: Value) -> Value:
        """A cell that is shorter than the longest repeats its last element."""
        steps = positions(g, g.ReduceMax(g.Sub(ends, starts)), trailing=1)
        return g.ReduceMax(g.Gather(x, g.Min(g.Add(starts, steps), g.Sub(ends, 1)), axis=axis), [axis], keepdims=0)

    return batched(g, x, axis_count(node), lambda x: _to_size(g, x, size, g.GlobalMaxPool, g.MaxPool, along))


def _to_size(
    g: Builder,
    x: Value,
    size: Ints,
    whole: Callable[..., Value],
    even: Callable[..., Value],
    along: Callable[..., Value],
) -> Value:
    """Cells of several lengths overlap, and are pooled one axis after another."""
    wanted = g.vector(*size).type.elements
    if all(count == 1 for count in wanted):
        return whole(x)
    pairs = list(zip(x.shape[2:], wanted, strict=True))
    if all(isinstance(old, int) and isinstance(new, int) and new and old % new == 0 for old, new in pairs):
        kernel = [old // new for old, new in pairs]
        return even(x, kernel_shape=kernel, strides=kernel) if set(kernel) != {1} else x
    for axis, count in enumerate((as_type(g, each, INT64) for each in size), 2):
        cells, length = positions(g, count), size_of(g, x, axis)
        ends = g.Div(g.Add(g.Mul(g.Add(cells, 1), length), g.Sub(count, 1)), count)
        x = along(x, axis, g.Div(g.Mul(cells, length), count), ends)
    return x
