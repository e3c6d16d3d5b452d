"""Pools."""

import math
from typing import NamedTuple

import numpy as np

from mo.opset import AveragePool, MaxPool, Pool
from mo.plugin import Builder, Unsupported, Value
from mo.toolkit import affine, average_to_size, lowest, pool_keeping_empty_windows

from .dialect import Ints, ints, mxnet
from .windows import in_layout

# Uneven adaptive pooling multiplies by a matrix of the axis's old size by its new one.
_MOST_AVERAGING_WEIGHTS = 1 << 24


class _Window(NamedTuple):
    sizes: tuple[int, ...]
    strides: tuple[int, ...]
    pads: tuple[int, ...]
    convention: str

    @classmethod
    def of(cls, kernel: Ints, stride: Ints, pad: Ints, convention: str) -> "_Window":
        if convention not in ("valid", "full", "same"):
            raise Unsupported(f"the pooling convention '{convention}' is not supported")
        count = len(ints(kernel))
        return cls(ints(kernel), ints(stride) or (1,) * count, ints(pad) or (0,) * count, convention)

    @property
    def may_lie_in_padding(self) -> bool:
        return any(pad >= size for pad, size in zip(self.pads, self.sizes))

    def slide(self, g: Builder, op: Pool, x: Value) -> Value:
        op = op.replace(kernel_shape=self.sizes, strides=self.strides, pads=self.pads * 2)
        if self.convention == "same":  # all that is missing is added at the end
            after = (pad + size - 1 for pad, size in zip(self.pads, self.sizes))
            return g.apply(op.replace(pads=(*self.pads, *after)), x)
        return pool_keeping_empty_windows(g, op.replace(ceil_mode=int(self.convention == "full")), x)

    def slide_over_padded(self, g: Builder, op: Pool, x: Value, fill: float, overhang_fill: float) -> Value:
        """With the padding and the overhang spelled out, every window is whole."""
        none = [0] * len(self.sizes)
        if any(self.pads):
            x = g.Pad(x, [0, 0, *self.pads] * 2, fill)
        if self.convention == "full" and max(self.strides) > 1:
            x = g.Pad(x, [0, 0, *none, 0, 0, *(step - 1 for step in self.strides)], overhang_fill)
        return g.apply(op.replace(kernel_shape=self.sizes, strides=self.strides), x)

    def add_up(self, g: Builder, x: Value) -> Value:
        return affine(g, self.slide_over_padded(g, AveragePool(), x, 0, 0), math.prod(self.sizes))


@mxnet.translates("Pooling")
def pooling(
    g: Builder,
    x: Value,
    *,
    kernel: Ints = None,
    pool_type: str = "max",
    global_pool: bool = False,
    pooling_convention: str = "valid",
    stride: Ints = None,
    pad: Ints = None,
    p_value: int | None = None,
    count_include_pad: bool | None = None,
    layout: str | None = None,
) -> Value:
    if pool_type not in ("max", "avg", "sum", "lp") or (pool_type == "lp" and not p_value):
        raise Unsupported(f"the pool type '{pool_type}' is not supported, or lacks its p_value")
    window = None if global_pool else _Window.of(kernel, stride, pad, pooling_convention)
    if window and window.convention == "same" and pool_type != "max":
        raise Unsupported("the pooling convention 'same' is only for max pooling")

    def pool(x: Value) -> Value:
        if pool_type == "max":
            return _largest(g, x, window)
        if pool_type == "avg":
            return _mean(g, x, window, counts_padding=count_include_pad in (None, True))
        power = p_value if pool_type == "lp" and p_value else 1
        terms = x if power == 1 else g.Pow(x, g.const(power, x.dtype))
        total = window.add_up(g, terms) if window else g.ReduceSum(terms, range(2, x.rank))
        return total if power == 1 else g.Mul(g.Sign(total), g.Pow(g.Abs(total), g.const(1 / power, x.dtype)))

    return in_layout(g, x, layout, pool)


def _largest(g: Builder, x: Value, window: _Window | None) -> Value:
    if window is None:
        return g.GlobalMaxPool(x)
    y = window.slide(g, MaxPool(), x)
    return g.Max(y, np.finfo(x.dtype).min) if window.may_lie_in_padding else y


def _mean(g: Builder, x: Value, window: _Window | None, *, counts_padding: bool) -> Value:
    if window is None:
        return g.GlobalAveragePool(x)
    if window.may_lie_in_padding and not counts_padding:
        raise Unsupported("a window that lies wholly in the padding has no mean")
    return window.slide(g, AveragePool(count_include_pad=int(counts_padding and any(window.pads))), x)


@mxnet.translates("Pooling_v1")
def old_pooling(
    g: Builder,
    x: Value,
    *,
    kernel: Ints = None,
    pool_type: str = "max",
    global_pool: bool = False,
    pooling_convention: str = "valid",
    stride: Ints = None,
    pad: Ints = None,
) -> Value:
    """It pads with zeros, also for a maximum, and always divides a sum by the whole kernel."""
    if pool_type not in ("max", "avg", "sum") or pooling_convention == "same":
        raise Unsupported("it knows neither lp pooling nor the convention 'same'")
    if global_pool:
        return pooling(g, x, pool_type=pool_type, global_pool=True)
    window = _Window.of(kernel, stride, pad, pooling_convention)
    if pool_type == "max":
        return window.slide_over_padded(g, MaxPool(), x, 0, -math.inf)
    return window.add_up(g, x) if pool_type == "sum" else window.slide_over_padded(g, AveragePool(), x, 0, 0)


@mxnet.translates("_contrib_AdaptiveAvgPooling2D")
def adaptive_average(g: Builder, x: Value, *, output_size: Ints = None) -> Value:
    counts = ((ints(output_size) or (1,)) * 2)[:2]
    if min(counts) < 1 or max(counts) * max(map(lowest, x.shape[2:])) > _MOST_AVERAGING_WEIGHTS:
        raise Unsupported(f"the output size {list(counts)} is not supported")
    return average_to_size(g, x, [g.const(count) for count in counts])
