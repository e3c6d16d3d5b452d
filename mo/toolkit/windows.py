"""Windows as Caffe and its descendants slide them."""

import math
from itertools import product

import numpy as np

from mo.graph.builder import Builder
from mo.graph.dims import at_most, ceil_div
from mo.graph.operation import Value
from mo.opset import BEYOND_ANY_AXIS, MaxPool, Pool, Windowed
from mo.utils.error import Unsupported

MOST_TAPS = 1024


def pool_keeping_empty_windows(g: Builder, op: Pool, x: Value) -> Value:
    """Rounding up can add windows that hold no element. The op drops those; here they hold the lowest float, or 0."""
    y = g.apply(op, x)
    extra = [0] * x.rank
    for axis, window in enumerate(op.window(x.shape[2:], op.kernel_shape), 2):
        if op.ceil_mode and not at_most(window.after + window.stride, window.extent):
            room = x.type.static_dim(axis) + window.before + window.after - window.extent
            extra[axis] = y.type.with_shape([ceil_div(room, window.stride) + 1 - y.shape[axis]]).static_dim(0)
    fill = np.finfo(x.dtype).min if isinstance(op, MaxPool) else 0
    return g.Pad(y, [0] * x.rank + extra, fill) if any(extra) else y


def window_taps(g: Builder, op: Windowed, x: Value, fill: float = 0) -> list[Value]:
    """For each place within the kernel, the elements of the padded `x` that it meets as the window slides."""
    if math.prod(op.kernel_shape) > MOST_TAPS:
        raise Unsupported(f"its window has more than {MOST_TAPS} elements")
    window = op.window(x.shape[2:], op.kernel_shape)
    pads = [0, 0, *(axis.before for axis in window), 0, 0, *(axis.after for axis in window)]
    padded = g.Pad(x, pads, fill) if any(pads) else x
    taps = []
    for starts in product(*(range(0, axis.extent, axis.dilation) for axis in window)):
        ends = [start + 1 - axis.extent or BEYOND_ANY_AXIS for start, axis in zip(starts, window)]
        taps.append(g.Slice(padded, starts, ends, range(2, x.rank), [axis.stride for axis in window]))
    return taps
