"""The geometry of a window that slides over the axes after batch and channels."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, ceil_div, highest, maximum, minimum
from mo.graph.operation import Value
from mo.opset.bases import ChannelsFirst
from mo.utils.error import ShapeError, Unsupported

# Bounds on evaluation, whose memory and time a few attributes could otherwise dictate.
MOST_PADDING = 1 << 27
MOST_TAPS = 1 << 18


class WindowAxis(NamedTuple):
    """A window's geometry along one axis of `size` elements."""

    size: Dim
    kernel: int
    stride: int
    dilation: int
    before: Dim
    after: Dim

    @property
    def extent(self) -> int:
        return (self.kernel - 1) * self.dilation + 1

    @property
    def reach(self) -> Dim:
        """The padding after it with which rounding down gives, at any size, the windows that rounding up does."""
        return minimum(self.after + self.stride - 1, self.extent - 1)  # a last window starts before the padding


class Windowed(ChannelsFirst, abstract=True):
    """Base of convolutions and pools. `pads` holds the amount before each axis, then after each."""

    auto_pad: str = "NOTSET"
    dilations: tuple[int, ...] = ()
    kernel_shape: tuple[int, ...] = ()
    pads: tuple[int, ...] = ()
    strides: tuple[int, ...] = ()

    @property
    def pads_to_same(self) -> bool:
        return self.auto_pad in ("SAME_UPPER", "SAME_LOWER")

    def stated_window(self, sizes: Sequence[Dim], kernel: Sequence[int]) -> list[WindowAxis]:
        """Each axis with its defaults filled in, and the padding that `pads` states."""
        count = len(kernel)
        strides, dilations = self.strides or (1,) * count, self.dilations or (1,) * count
        pads = self.pads if self.pads and self.auto_pad == "NOTSET" else (0,) * 2 * count
        if not count or len(sizes) != count:
            raise ShapeError(f"a window over {count} axes needs an input of rank {count + 2}")
        if {len(strides), len(dilations), len(pads) / 2} != {count} or min(*kernel, *strides, *dilations) < 1:
            raise ShapeError(f"its kernel, strides, dilations or pads do not describe a window over {count} axes")
        if not self.pads_to_same and self.auto_pad not in ("NOTSET", "VALID"):
            raise ShapeError(f"'{self.auto_pad}' is no kind of padding")
        return list(map(WindowAxis, sizes, kernel, strides, dilations, pads, pads[count:]))

    def window(self, sizes: Sequence[Dim], kernel: Sequence[int]) -> list[WindowAxis]:
        """Each axis with the padding that takes effect. That is a number, unless `auto_pad` meets a dynamic size."""
        axes = self.stated_window(sizes, kernel)
        if not self.pads_to_same:
            return axes
        needed = (axis.extent + (ceil_div(axis.size, axis.stride) - 1) * axis.stride - axis.size for axis in axes)
        return [self.share_padding(axis, maximum(total, 0)) for axis, total in zip(axes, needed)]

    def share_padding(self, axis: WindowAxis, total: Dim) -> WindowAxis:
        before = total // 2 if self.auto_pad == "SAME_UPPER" else total - total // 2
        return axis._replace(before=before, after=total - before)

    def positions(self, axis: WindowAxis, round_up: bool = False) -> Dim:
        """How many places the window takes. Rounding up adds an overhanging one, unless it starts in the padding."""
        if self.pads_to_same:
            return ceil_div(axis.size, axis.stride)
        room = axis.size + axis.before + axis.after - axis.extent
        count = room // axis.stride + 1
        if round_up:
            count = minimum(ceil_div(room, axis.stride) + 1, ceil_div(axis.size + axis.before, axis.stride))
        if highest(count) < 1:
            raise ShapeError(f"a window of {axis.extent} does not fit an axis of size {axis.size}")
        return count

    def build_pads(self, g: Builder, x: Value, window: Sequence[WindowAxis]) -> Value:
        """The amounts that Pad takes for this window. They may follow from sizes that are known only at run time."""
        befores: list[Value | int] = [0, 0]
        afters: list[Value | int] = [0, 0]
        for index, axis in enumerate(window, 2):
            if isinstance(axis.before, int) and isinstance(axis.after, int):
                befores.append(axis.before)
                afters.append(axis.after)
            else:
                total = g.Max(g.Sub(axis.extent - 1, g.Mod(g.Sub(g.dim(x, index), 1), axis.stride)), 0)
                befores.append(g.Div(total if self.auto_pad == "SAME_UPPER" else g.Add(total, 1), 2))
                afters.append(g.Sub(total, befores[-1]))
        return g.vector(*befores, *afters)

    def build_padding(self, g: Builder, x: Value, kernel: Sequence[int], fill: float) -> Value:
        window = self.window(x.shape[2:], kernel)
        is_padded = any((axis.before, axis.after) != (0, 0) for axis in window)
        return g.Pad(x, self.build_pads(g, x, window), fill) if is_padded else x


def pad_for_window(x: Array, window: Sequence[WindowAxis], fill: float) -> Array:
    """A negative amount crops."""
    amounts = np.array([(0, 0), (0, 0), *((axis.before, axis.after) for axis in window)], int)
    padded = math.prod(
        size + max(before, 0) + max(after, 0) for size, (before, after) in zip(x.shape, amounts.tolist())
    )
    if padded - x.size > MOST_PADDING:
        raise Unsupported(f"it would pad a tensor by more than {MOST_PADDING:,} elements")
    kept = tuple(slice(before, -after or None) for before, after in np.maximum(-amounts, 0).tolist())
    return np.pad(x, np.maximum(amounts, 0), constant_values=fill)[kept] if amounts.any() else x


def taps(window: Sequence[WindowAxis], counts: Sequence[int]) -> Iterator[tuple[tuple[int, ...], tuple[slice, ...]]]:
    """Each place within the kernel, with the elements of the padded tensor that it meets as the window slides."""
    if math.prod(axis.kernel for axis in window) > MOST_TAPS:
        raise Unsupported(f"its kernel has more than {MOST_TAPS:,} places")
    for place in product(*(range(axis.kernel) for axis in window)):
        starts = (offset * axis.dilation for offset, axis in zip(place, window))
        met = (slice(start, start + (n - 1) * a.stride + 1, a.stride) for start, n, a in zip(starts, counts, window))
        yield place, (slice(None), slice(None), *met)
