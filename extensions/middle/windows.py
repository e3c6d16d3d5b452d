"""Takes padding, and axes that were only added for their sake, into convolutions and pools."""

import math

from mo.opset import AveragePool, Conv, MaxPool, Pad, Pool, Relu, WindowAxis
from mo.plugin import Builder, Const, Maybe, OneOf, Operation, OpPattern, Pattern, Skip, Value, Var, p, rule
from mo.toolkit import is_scalar, number, type_of

_Layer = Operation[Conv | MaxPool | AveragePool]


def _layer_on(x: Pattern) -> Pattern:
    return OneOf(*(OpPattern(op.__name__, x, ..., name="layer") for op in (Conv, MaxPool, AveragePool)))


def _window(layer: _Layer) -> list[WindowAxis]:
    x, *weights = layer.operands
    kernel = layer.op.kernel(weights[0].type) if isinstance(layer.op, Conv) else layer.op.kernel_shape
    return layer.op.window(x.shape[2:], kernel)


@rule(_layer_on(p.Pad(Var("x"), Const("pads"), Maybe(Const("fill", is_scalar)), Maybe(Const("axes")))))
def fuse_padding(
    g: Builder, x: Value, pads: Value, fill: Value | None, axes: Value | None, layer: _Layer
) -> Value | Skip:
    op, window, amounts = layer.op, _window(layer), Pad.amounts(x.rank, pads.type, type_of(axes))
    if amounts[:2] != [(0, 0), (0, 0)] or min(pads.ints) < 0:
        return Skip("it crops, or pads the batch or the channels")
    befores = [axis.before + before for axis, (before, _) in zip(window, amounts[2:])]
    afters = [axis.after + after for axis, (_, after) in zip(window, amounts[2:])]
    if len(totals := [total for total in (*befores, *afters) if isinstance(total, int)]) < 2 * len(window):
        return Skip("the layer's own padding depends on a dynamic size")
    if (0 if fill is None else number(fill)) not in _neutral_fills(layer, x):
        return Skip("the layer pads with another value")
    if isinstance(op, Pool):
        if op.ceil_mode or any(total >= axis.kernel or axis.dilation > 1 for total, axis in zip(totals, window * 2)):
            return Skip("a window could come to lie wholly in the padding")
        if isinstance(op, AveragePool):
            if not op.count_include_pad and any(axis.before or axis.after for axis in window):
                return Skip("the pool does not count its own padding")
            op = op.replace(count_include_pad=1)
    return g.apply(op.replace(pads=totals, auto_pad="NOTSET"), x, *layer.inputs[1:])


def _neutral_fills(layer: _Layer, x: Value) -> tuple[float, ...]:
    if isinstance(layer.op, MaxPool):
        return (-math.inf, 0) if isinstance(x.producer.op, Relu) else (-math.inf,)
    return (0,)


@rule(p.Squeeze(_layer_on(p.Unsqueeze(Var("x"), Const("added"))), Const("dropped")), shared=True)
def drop_idle_window_axis(g: Builder, x: Value, added: Value, layer: _Layer, dropped: Value) -> Value | None:
    """TensorFlow convolves and pools a sequence as an image of one row."""
    axes = {axis % layer.output.rank for axis in (*added.ints, *dropped.ints)}
    if x.rank < 3 or len(axes) > 1 or len(layer.output.uses) > 1 or (axis := axes.pop()) < 2:
        return None
    window, weights = _window(layer), layer.operands[1:]
    idle = window.pop(axis - 2)
    if (idle.kernel, idle.before, idle.after) != (1, 0, 0) or (weights and not weights[0].is_constant):
        return None
    op = layer.op.replace(
        kernel_shape=[each.kernel for each in window],
        strides=[each.stride for each in window],
        dilations=[each.dilation for each in window],
        pads=[amount for place, amount in enumerate(layer.op.pads) if place % (len(window) + 1) != axis - 2],
    )
    return g.apply(op, x, *(g.Squeeze(w, [axis]) for w in weights[:1]), *weights[1:])
