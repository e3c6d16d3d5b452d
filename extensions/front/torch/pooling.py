"""Pooling, by a window or to a size."""

import math
from typing import Any

from mo.opset import AveragePool, MaxPool, MaxPoolWithIndices
from mo.plugin import INT64, Builder, Value
from mo.toolkit import average_to_size, max_to_size

from .dialect import Ints, Node, aten
from .operands import as_type, count_of, per_axis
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
    window = _window(count, kernel, stride, padding, ceil_mode)
    window["dilations"] = per_axis(dilation, count)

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
def adaptive_average(g: Builder, x: Value, size: Ints, *, node: Node) -> Value:
    return batched(g, x, axis_count(node), lambda x: average_to_size(g, x, [as_type(g, n, INT64) for n in size]))


@aten(*_each("adaptive_max_pool{}d"))
def adaptive_max(g: Builder, x: Value, size: Ints, *, node: Node) -> Value:
    return batched(g, x, axis_count(node), lambda x: max_to_size(g, x, [as_type(g, n, INT64) for n in size]))
