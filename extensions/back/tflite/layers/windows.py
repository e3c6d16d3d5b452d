"""Convolutions and pools. TFLite slides windows over two axes, with no padding or with TensorFlow's SAME."""

from collections.abc import Sequence
from functools import reduce
from typing import TypeVar

import numpy as np

from mo.opset import (
    BEYOND_ANY_AXIS,
    AveragePool,
    Conv,
    ConvTranspose,
    MaxPool,
    MaxPoolWithIndices,
    Pool,
    Relu,
    Transpose,
    Unsqueeze,
    Windowed,
    along_channels,
    positions,
)
from mo.plugin import Builder, Operation, Unsupported, Value, rule
from mo.toolkit import Scaling, lowest, window_taps

from ..ops import DEPTHWISE_ORDER, to_channels_last
from .channels import channels_last, rearranged

WindowedT = TypeVar("WindowedT", bound=Windowed)


def _restated(op: WindowedT, x: Value, kernel: Sequence[int], auto_pad: str) -> WindowedT:
    """With every default filled in, and no other padding than this."""
    window = op.stated_window(x.shape[2:], kernel)
    kept = {name: getattr(op, name) for name in ("group",) if name in op.defaults}
    strides, dilations = tuple(axis.stride for axis in window), tuple(axis.dilation for axis in window)
    return type(op)(auto_pad=auto_pad, kernel_shape=tuple(kernel), strides=strides, dilations=dilations, **kept)


def _native(op: WindowedT, x: Value, kernel: Sequence[int], y: Value) -> WindowedT | None:
    """The op with VALID or SAME padding, if either puts its windows in the same places."""
    befores = [axis.before for axis in op.window(x.shape[2:], kernel)]
    for auto_pad in ("VALID", "SAME_UPPER"):
        other = _restated(op, x, kernel, auto_pad)
        window = other.window(x.shape[2:], kernel)
        fits = auto_pad != "VALID" or all(not isinstance(a.size, int) or a.size >= a.extent for a in window)
        if fits and [a.before for a in window] == befores and tuple(map(other.positions, window)) == y.shape[2:]:
            return other
    return None


@rule(Conv, ConvTranspose, MaxPool, AveragePool)
def give_window_a_second_axis(g: Builder, node: Operation[Windowed]) -> Value | None:
    op, (x, *weights) = node.op, node.operands
    if x.rank != 3:
        return None
    firsts = {"kernel_shape": 1, "strides": 1, "dilations": 1, "output_padding": 0, "output_shape": 1}
    changes = {name: (first, getattr(op, name)[-1]) for name, first in firsts.items() if getattr(op, name, ())}
    if op.pads:
        changes["pads"] = (0, op.pads[0], 0, op.pads[1])  # type: ignore[assignment]
    weights[:1] = (rearranged(g, w, Unsqueeze(), (2,)) for w in weights[:1])
    return g.Squeeze(g.apply(op.replace(**changes), g.Unsqueeze(x, [2]), *weights), [2])


def _bias(g: Builder, node: Operation) -> Value:
    return node.input(2) or g.const(np.zeros(node.output.type.static_dim(1), node.output.dtype))


@rule(Conv)
def convolve_channels_last(g: Builder, node: Operation[Conv]) -> Value:
    op, (x, w) = node.op, node.operands[:2]
    kernel, bias = op.kernel(w.type), _bias(g, node)
    if x.rank > 5:
        raise Unsupported("it has more than three axes")
    if x.rank == 5 and op.group > 1:
        parts = (g.Split(each, axis=axis, num_outputs=op.group) for each, axis in ((x, 1), (w, 0), (bias, 0)))
        return g.Concat(*(g.apply(op.replace(group=1), *operands) for operands in zip(*parts)), axis=1)
    if (layer := _native(op, x, kernel, node.output)) is None:
        x, layer = op.build_padding(g, x, kernel, 0), _restated(op, x, kernel, "VALID")
    is_depthwise = op.group > 1 and w.shape[1] == 1
    order = (2, 3, 4, 1, 0) if x.rank == 5 else DEPTHWISE_ORDER if is_depthwise else to_channels_last(4)
    return channels_last(g, layer, x, rearranged(g, w, Transpose(perm=order)), bias, filter_order=order)


@rule(ConvTranspose)
def deconvolve_channels_last(g: Builder, node: Operation[ConvTranspose]) -> Value:
    op, (x, w), y = node.op, node.operands[:2], node.output
    kernel, bias = op.kernel(w.type), _bias(g, node)
    window = op.window(x.shape[2:], kernel)
    crops = [*(axis.before for axis in window), *(axis.after for axis in window)]
    if not all(isinstance(amount, int) for amount in crops):
        raise Unsupported("its padding depends on a size that is not known")
    if x.rank != 4 or op.group > 1 or max(axis.dilation for axis in window) > 1:
        return _convolve_spread_input(g, node)
    is_same = all(
        size == axis.size * axis.stride
        and axis.kernel >= axis.stride
        and axis.before == (axis.kernel - axis.stride) // 2
        for axis, size in zip(window, y.shape[2:])
    )
    if not is_same and any(crops):
        # Where the result is extended, it holds the bias alone.
        late = min(map(lowest, crops)) < 0
        full = g.apply(_restated(op, x, kernel, "VALID"), x, w, None if late else bias)
        cropped = g.Pad(full, [-amount for amount in crops], None, [2, 3])
        return g.Add(cropped, along_channels(g, bias, 4)) if late else cropped
    sizes = [
        g.Add(g.Mul(g.dim(x, index), axis.stride), 0 if is_same else axis.kernel - axis.stride)
        for index, axis in enumerate(window, 2)
    ]
    shape = g.vector(g.dim(x, 0), *sizes, y.type.static_dim(1))
    layer, order = _restated(op, x, kernel, "SAME_UPPER" if is_same else "VALID"), (1, 2, 3, 0)
    return channels_last(g, layer, x, rearranged(g, w, Transpose(perm=order)), bias, shape, filter_order=order)


def _convolve_spread_input(g: Builder, node: Operation[ConvTranspose]) -> Value:
    """A plain convolution with the mirrored kernel, over the input with zeros between its elements."""
    op, (x, w, *bias) = node.op, node.operands
    inputs, outputs, *kernel = w.type.static_shape
    window, axes = op.window(x.shape[2:], kernel), range(2, x.rank)
    for index, axis in zip(axes, window):
        if axis.stride > 1:
            size = g.dim(x, index)
            places = positions(g, g.Sub(g.Mul(size, axis.stride), axis.stride - 1))
            picks = g.Where(g.Equal(g.Mod(places, axis.stride), 0), g.Div(places, axis.stride), size)
            x = g.Gather(g.Pad(x, [0, 1], None, [index]), picks, axis=index)
    pads = [
        axis.extent - 1 - amount for side in ("before", "after") for axis in window for amount in [getattr(axis, side)]
    ]
    mirrored = g.Slice(w, [-1] * len(axes), [-BEYOND_ANY_AXIS] * len(axes), axes, [-1] * len(axes))
    by_group = g.Transpose(g.Reshape(mirrored, [op.group, inputs // op.group, outputs, -1]), perm=(0, 2, 1, 3))
    filters = g.Reshape(by_group, [op.group * outputs, inputs // op.group, *kernel])
    return g.Conv(g.Pad(x, pads, None, axes), filters, *bias, group=op.group, dilations=op.dilations)


@rule(MaxPool, AveragePool)
def pool_channels_last(g: Builder, node: Operation[Pool]) -> Value | None:
    """A pool that is left is expanded into one without padding."""
    op, [x] = node.op, node.operands
    layer = _native(op, x, op.kernel_shape, node.output)
    is_plain = x.rank == 4 and max(op.dilations, default=1) == 1
    if layer and not layer.pads_to_same:
        return channels_last(g, layer, x) if is_plain else _pool_by_taps(g, layer, x)
    if layer and is_plain and not getattr(op, "count_include_pad", 0):
        return channels_last(g, layer, x)
    if isinstance(op, MaxPool) and (least := _least(x)) is not None:
        return g.apply(op.plain(MaxPool), op.padded(g, x, least, least))
    return None


def _least(x: Value) -> float | None:
    """A finite number that no element is below. Delegates pad only with zeros, and integers have no infinity."""
    if scaling := Scaling.before(x):
        return scaling.least if scaling.is_per_tensor else None
    return 0 if isinstance(x.producer.op, Relu) else None


def _pool_by_taps(g: Builder, op: Pool, x: Value) -> Value:
    taps = window_taps(g, op, x)
    return reduce(g.Max, taps) if isinstance(op, MaxPool) else g.Div(reduce(g.Add, taps), len(taps))


@rule(MaxPoolWithIndices)
def find_maxima_by_taps(g: Builder, node: Operation[MaxPoolWithIndices]) -> tuple[Value, Value] | None:
    op, [x] = node.op.pool, node.operands
    if (layer := _native(op, x, op.kernel_shape, node.output)) is None or layer.pads_to_same:
        return None
    places = g.Reshape(positions(g, g.ReduceProd(g.Shape(x))), g.Shape(x))
    (best, place), *others = zip(window_taps(g, layer, x), window_taps(g, layer, places))
    for tap, where in others:
        wins = g.Greater(tap, best)
        best, place = g.Where(wins, tap, best), g.Where(wins, where, place)
    return best, place
