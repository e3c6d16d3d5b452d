"""States the geometry of convolutions and pools so that the checker and the runtime read it as we do."""

from collections.abc import Sequence
from operator import ge

import numpy as np

from mo.opset import AveragePool, Conv, ConvTranspose, MaxPool, WindowAxis, Windowed, along_channels
from mo.plugin import Builder, Operation, Value, context_of, rule
from mo.toolkit import is_float, minimum

from ..opsets import opset_of


def _pads(window: Sequence[WindowAxis]) -> list[int] | None:
    """The amounts of SAME padding, or None if they depend on a dynamic size."""
    window = [axis._replace(before=0, after=0) if axis.extent == 1 else axis for axis in window]
    pads = [axis.before for axis in window] + [axis.after for axis in window]
    numbers = [pad for pad in pads if isinstance(pad, int)]
    return numbers if len(numbers) == len(pads) else None


@rule(Conv, MaxPool, AveragePool)
def state_padding(g: Builder, node: Operation) -> Value | None:
    """The runtime cannot work out SAME padding for a dilated window, nor for one that is smaller than its stride."""
    op, (x, *others) = node.op, node.operands
    if not op.pads_to_same:
        return None
    window = op.window(x.shape[2:], op.kernel(others[0].type) if others else op.kernel_shape)
    stated = op.replace(auto_pad="NOTSET", pads=()) if others else op.replace(auto_pad="NOTSET", pads=(), ceil_mode=0)
    if (pads := _pads(window)) is not None:
        return g.apply(stated.replace(pads=pads), x, *others)
    if all(axis.dilation == 1 and axis.extent >= axis.stride for axis in window):
        return None
    return _after_padding(g, stated, op.build_pads(g, x, window), x, *others)


@rule(MaxPool, AveragePool)
def pad_separately(g: Builder, node: Operation) -> Value | None:
    """The runtime rejects padding that is as large as the kernel, and miscounts it in a dilated, overhanging window."""
    op, [x], axes = node.op, node.operands, len(node.op.kernel_shape)
    miscounts = isinstance(op, AveragePool) and op.count_include_pad and op.ceil_mode and set(op.dilations) - {1}
    if op.auto_pad != "NOTSET" or not (miscounts or any(map(ge, op.pads, op.kernel_shape * 2))):
        return None
    if not any(op.pads):
        return g.apply(op.replace(count_include_pad=0), x)
    spatial = node.output.type.with_shape(node.output.shape[2:])
    if op.ceil_mode and not spatial.is_static:
        return _rounding_down(g, op, x)
    y = _after_padding(g, op.replace(pads=()), g.const([0, 0, *op.pads[:axes], 0, 0, *op.pads[axes:]]), x)
    if isinstance(op, MaxPool) and is_float(x.dtype):  # the runtime's maximum of padding alone is finite
        y = g.Where(g.Equal(y, g.const(np.finfo(x.dtype).min, x.dtype)), -np.inf, y)
    if not op.ceil_mode:
        return y
    return g.Slice(y, [0] * axes, spatial.static_shape, range(2, 2 + axes))


def _after_padding(g: Builder, op: Windowed, pads: Value, x: Value, *others: Value) -> Value:
    """An op without padding of its own, on an input that a Pad has padded."""
    if isinstance(op, MaxPool):
        return g.apply(op, g.Pad(x, pads, -np.inf if is_float(x.dtype) else np.iinfo(x.dtype).min))
    if not isinstance(op, AveragePool):
        return g.apply(op, g.Pad(x, pads), *others)
    # The runtime would merge a Pad of zeros into the pool again, so the zeros are selected.
    inside = g.Pad(g.Expand(g.const(1, x.dtype), g.vector(1, 1, g.Shape(x, start=2))), pads)
    padded = g.Where(g.Greater(inside, 0), g.Pad(x, pads, 1), 0)
    pool = op.replace(count_include_pad=0)
    return g.apply(pool, padded) if op.count_include_pad else g.Div(g.apply(pool, padded), g.apply(pool, inside))


@rule(MaxPool, AveragePool)
def end_at_last_window(g: Builder, node: Operation) -> Value | None:
    """Before opset 22, the checker and older runtimes also count a window that would start in the padding."""
    op, [x] = node.op, node.operands
    if not op.ceil_mode or op.pads_to_same or opset_of(context_of(g.graph)) >= 22:
        return None
    window, changed = op.window(x.shape[2:], op.kernel_shape), False
    if any(not isinstance(axis.size, int) and axis.after + axis.stride > axis.extent for axis in window):
        return _rounding_down(g, op, x)
    pads = [axis.before for axis in window] + [axis.after for axis in window]
    for index, (axis, count) in enumerate(zip(window, node.output.shape[2:])):
        if not isinstance(axis.size, int):
            continue
        after = (count - 1) * axis.stride + axis.extent - axis.before - axis.size
        if after < axis.after:
            pads[len(window) + index], changed = max(after, 0), True
            x = g.Slice(x, [0], [after], [2 + index]) if after < 0 else x
    return g.apply(op.replace(auto_pad="NOTSET", pads=pads), x) if changed else None


def _rounding_down(g: Builder, op: MaxPool | AveragePool, x: Value) -> Value:
    """The same windows at any size, with padding for what the last one reaches."""
    window, op = op.window(x.shape[2:], op.kernel_shape), op.replace(auto_pad="NOTSET", ceil_mode=0)
    if not op.attributes.get("count_include_pad"):
        return g.apply(op.replace(pads=[axis.before for axis in window] + [axis.reach for axis in window]), x)
    counted = [axis._replace(after=minimum(axis.after, axis.reach)) for axis in window]
    beyond = [axis.reach - part.after for axis, part in zip(window, counted)]
    return _after_padding(g, op.replace(pads=[0] * len(window) + beyond), op.build_pads(g, x, counted), x)


@rule(AveragePool)
def omit_unit_dilations(g: Builder, node: Operation[AveragePool]) -> Value | None:
    """The attribute came with opset 19."""
    return g.apply(node.op.replace(dilations=()), *node.inputs) if set(node.op.dilations) == {1} else None


@rule(ConvTranspose)
def pad_long_output_separately(g: Builder, node: Operation[ConvTranspose]) -> Value | None:
    """The runtime rejects an `output_padding` that reaches the stride, though a larger dilation allows one."""
    op, (x, w, *bias) = node.op, node.operands
    if op.pads_to_same or op.output_shape or not any(map(ge, op.output_padding, op.strides or (1,) * x.rank)):
        return None
    window = op.window(x.shape[2:], op.kernel(w.type))
    amounts = [0, 0, *(-axis.before for axis in window), 0, 0, *(-axis.after for axis in window)]
    y = g.Pad(g.apply(op.replace(pads=(), output_padding=()), x, w), amounts)
    return g.Add(y, along_channels(g, bias[0], y.rank)) if bias else y
