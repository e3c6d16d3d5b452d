"""Convolutions over any number of axes, channels first."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.graph.axes import Axes
from mo.graph.constants import Array
from mo.graph.dims import Dim, agree, differ, minimum, product, unknown_shape
from mo.graph.op import EVERY_OPERAND, Cost
from mo.graph.types import TensorType
from mo.opset.sampling import linear_taps, sample
from mo.opset.window import WindowAxis, Windowed, pad_for_window, taps
from mo.utils.error import ShapeError

# One product of all the windows is the fastest, and takes memory for each.
_MOST_PATCH_ELEMENTS = 1 << 24


class _Convolution(Windowed, abstract=True):
    group: int = 1
    same_dtype = EVERY_OPERAND
    reads_weights = True
    takes_only_floats = True

    def kernel(self, w: TensorType) -> tuple[int, ...]:
        kernel = self.kernel_shape or w.with_shape(w.shape[2:]).static_shape
        if w.with_shape(w.shape[2:]).contradicts(w.with_shape(kernel)):
            raise ShapeError(f"the weights do not hold a kernel of {list(kernel)}")
        return kernel

    def infer_unranked(self, x: TensorType, w: TensorType, bias: TensorType | None = None) -> TensorType:
        if x.dims is None and w.is_static:
            result: TensorType = self.infer(x.with_shape(unknown_shape(w.rank)), w)
            return result
        return x.with_shape(x.dims and (x.shape[0], *unknown_shape(x.rank - 1)))

    def _by_place(self, w: Array) -> Array:
        """The weights as one matrix per place in the kernel and per group."""
        return np.moveaxis(w.reshape(self.group, -1, *w.shape[1:]), (0, 1, 2), (-3, -2, -1))

    def _check(self, x: TensorType, w: TensorType, bias: TensorType | None, reads: Dim, writes: Dim) -> None:
        if differ(x.shape[1], reads):
            raise ShapeError(f"the input has {x.shape[1]} channels, but the weights expect {reads}")
        if self.group < 1 or differ(w.shape[0] % self.group, 0):
            raise ShapeError(f"the weights cannot be split into {self.group} groups")
        if bias is not None:
            agree(bias.size, writes, "the bias does not have one value per channel")


def _with_bias(y: Array, bias: Array | None) -> Any:
    """Overwrites `y`."""
    return y if bias is None else np.add(y, bias.reshape(-1, *[1] * (y.ndim - 2)), out=y)


def _accumulator(x: Array) -> Any:
    return np.float32 if x.dtype.itemsize < 4 else x.dtype


class Conv(_Convolution):
    """Weights are `[out, in / group, *kernel]`."""

    def infer(self, x: TensorType, w: TensorType, bias: TensorType | None = None) -> TensorType:
        window = self.window(x.shape[2:], self.kernel(w))
        self._check(x, w, bias, w.shape[1] * self.group, w.shape[0])
        return x.with_shape((x.shape[0], w.shape[0], *map(self.positions, window)))

    def evaluate(self, x: Array, w: Array, bias: Array | None = None) -> Any:
        shape = self.infer(TensorType.holding(x), TensorType.holding(w)).static_shape
        window, places = self.window(x.shape[2:], w.shape[2:]), math.prod(shape[2:])
        padded, w = (
            pad_for_window(x.astype(_accumulator(x), copy=False), window, 0),
            w.astype(_accumulator(x), copy=False),
        )
        met = {place: padded[part] for place, part in taps(window, shape[2:])}
        if w.shape[1] > 1 and len(met) * math.prod(x.shape[:2]) * places <= _MOST_PATCH_ELEMENTS:
            patches = np.stack(list(met.values()), 2) if len(met) > 1 else next(iter(met.values()))
            patches = patches.reshape(len(x), self.group, w.shape[1] * len(met), places)
            y = w.reshape(self.group, len(w) // self.group, patches.shape[2]) @ patches
        else:
            grouped, multiply = self._by_place(w), np.multiply if w.shape[1] == 1 else np.matmul
            y = np.zeros((len(x), self.group, len(w) // self.group, places), w.dtype)
            for place, part in met.items():
                y += multiply(grouped[place], part.reshape(len(x), self.group, w.shape[1], places))
        return _with_bias(y.reshape(shape), bias)

    def cost(self, x: TensorType, w: TensorType, bias: TensorType | None = None) -> Cost:
        return Cost(macs=self.infer(x, w).size * product(w.shape[1:]))

    def contracted_dims(self, x: TensorType, w: TensorType, bias: TensorType | None = None) -> list[tuple[Dim, Dim]]:
        return [(x.shape[1], w.shape[1] * self.group)]


class ConvTranspose(_Convolution):
    """The gradient of Conv. Weights are `[in, out / group, *kernel]`, and padding crops the result."""

    output_padding: tuple[int, ...] = ()
    output_shape: tuple[int, ...] = ()

    def window(self, sizes: Sequence[Dim], kernel: Sequence[int]) -> list[WindowAxis]:
        """Each axis with what is cropped from the full result. `output_padding` is in it, so it may be negative."""
        axes = self.stated_window(sizes, kernel)
        extras = self.output_padding or (0,) * len(axes)
        if len(extras) != len(axes) or 0 < len(self.output_shape) < len(axes):
            raise ShapeError(f"its output padding or shape does not have {len(axes)} axes")
        if self.output_shape or self.pads_to_same:
            # As in ONNX's shape inference and runtime, `auto_pad` only crops: it never adds to a result that is short.
            same = [minimum(axis.size * axis.stride, _full_size(axis) + extra) for axis, extra in zip(axes, extras)]
            wanted = self.output_shape[-len(axes) :] or same
            totals = (_full_size(axis) + extra - size for axis, extra, size in zip(axes, extras, wanted))
            axes = [self._share_crop(axis, total) for axis, total in zip(axes, totals)]
        return [axis._replace(after=axis.after - extra) for axis, extra in zip(axes, extras)]

    def _share_crop(self, axis: WindowAxis, total: Dim) -> WindowAxis:
        grows = isinstance(total, int) and total < 0
        return axis._replace(before=0, after=total) if grows else self.share_padding(axis, total)

    def infer(self, x: TensorType, w: TensorType, bias: TensorType | None = None) -> TensorType:
        window, channels = self.window(x.shape[2:], self.kernel(w)), w.shape[1] * self.group
        self._check(x, w, bias, w.shape[0], channels)
        return x.with_shape((x.shape[0], channels, *(_full_size(axis) - axis.before - axis.after for axis in window)))

    def evaluate(self, x: Array, w: Array, bias: Array | None = None) -> Any:
        window, channels = self.window(x.shape[2:], w.shape[2:]), w.shape[1] * self.group
        grouped_x = x.astype(_accumulator(x)).reshape(len(x), self.group, len(w) // self.group, math.prod(x.shape[2:]))
        grouped_w = self._by_place(w.astype(grouped_x.dtype)).mT
        y = np.zeros(np.array([len(x), channels, *map(_full_size, window)]), grouped_x.dtype)
        for place, met in taps(window, x.shape[2:]):
            y[met] += (grouped_w[place] @ grouped_x).reshape(len(x), channels, *x.shape[2:])
        crops = [axis._replace(before=-axis.before, after=-axis.after) for axis in window]
        return _with_bias(pad_for_window(y, crops, 0), bias)

    def cost(self, x: TensorType, w: TensorType, bias: TensorType | None = None) -> Cost:
        return Cost(macs=x.size * product(w.shape[1:]))

    def contracted_dims(self, x: TensorType, w: TensorType, bias: TensorType | None = None) -> list[tuple[Dim, Dim]]:
        return [(x.shape[1], w.shape[0])]


class DeformConv(_Convolution):
    """A convolution that reads each tap at an offset, interpolating linearly, with zeros outside the input.

    Operands: x, weights, offsets `[batch, offset_group * taps * axes, *result]`, a bias, and a factor for each tap.
    """

    offset_group: int = 1

    @property
    def plain(self) -> Conv:
        return Conv(**{name: getattr(self, name) for name in Conv.defaults})

    def infer(self, x: TensorType, w: TensorType, offsets: TensorType, *others: TensorType | None) -> TensorType:
        y = self.plain.infer(x, w, *others[:1])
        wanted = y.with_shape((y.shape[0], self.offset_group * product(w.shape[2:]) * (x.rank - 2), *y.shape[2:]))
        if offsets.contradicts(wanted):
            raise ShapeError(f"its offsets should be {wanted}")
        return y

    def infer_unranked(self, x: TensorType, w: TensorType, *others: TensorType | None) -> TensorType:
        return self.plain.infer_unranked(x, w)

    def evaluate(self, x: Array, w: Array, offsets: Array, bias: Array | None = None, mask: Array | None = None) -> Any:
        window, sizes, samples = self.window(x.shape[2:], w.shape[2:]), offsets.shape[2:], len(x) * self.offset_group
        moves = offsets.reshape(samples, -1, len(window), math.prod(sizes)).astype(np.float64)
        places, steps = (np.indices(shape).reshape(len(window), -1) for shape in (w.shape[2:], sizes))
        positions = [
            moves[:, :, index] + places[index, :, None] * axis.dilation + steps[index] * axis.stride - axis.before
            for index, axis in enumerate(window)
        ]
        axes = [linear_taps(at.reshape(samples, -1)) for at in positions]
        read = sample(x.reshape(samples, -1, *x.shape[2:]), axes) * (
            1 if mask is None else mask.reshape(samples, 1, -1)
        )
        y = w.reshape(self.group, len(w) // self.group, -1) @ read.reshape(len(x), self.group, -1, math.prod(sizes))
        return _with_bias(y.reshape(len(x), len(w), *sizes), bias)

    def cost(self, x: TensorType, w: TensorType, *others: TensorType | None) -> Cost:
        return self.plain.cost(x, w)

    def label_axes(self, x: TensorType, *others: TensorType | None) -> Axes:
        [labels] = super().label_axes(x).results
        return Axes([labels, (), labels, (), labels], [labels])


def _full_size(axis: WindowAxis) -> Dim:
    return (axis.size - 1) * axis.stride + axis.extent
