"""Runs quantised layers on ncnn's integer kernels, which take floats and round them by themselves."""

import numpy as np

from mo.opset import Conv, Gemm, MatMul, QuantizeLinear, Relu
from mo.plugin import Builder, Operation, OpPattern, Value, Var, rule
from mo.toolkit import Scaling, first_operand

from . import has_integer_kernel
from .ops import MOST_STEPS, Activated, MatMulByWeights, OnIntegers, Rounded, View


@rule(Conv, Gemm, MatMul)
def mark_rounded_input(g: Builder, node: Operation) -> Value | None:
    """The weights become floats on the way, and are rounded again when they are written."""
    x, w, *others = node.operands
    scaling, stored = Scaling.before(x), w.producer if Scaling.before(w) else None
    if scaling is None or stored is None or not first_operand(stored).is_constant or not has_integer_kernel(node):
        return None
    rounding = first_operand(x.producer).producer
    is_symmetric = scaling.dtype == np.int8 and scaling.zeros == (0,)
    if not is_symmetric or not isinstance(rounding.op, QuantizeLinear) or Scaling.of(rounding) != scaling:
        return None
    return g.apply(node.op, g.apply(Rounded(scale=scaling.scales[0]), first_operand(rounding)), w, *others)


@rule(OpPattern("View", OpPattern("Rounded", Var("x"), name="rounding"), ..., name="view"))
def round_after_view(g: Builder, x: Value, rounding: Operation, view: Operation[View]) -> Value:
    moved = g.apply(view.op, x, *view.operands[1:])
    moved.type = view.output.type
    return g.apply(rounding.op, moved)


@rule(Conv, MatMulByWeights, Activated)
def round_within_layer(g: Builder, node: Operation) -> Value | None:
    rounding = first_operand(node).producer
    if not isinstance(rounding.op, Rounded):
        return None
    return g.apply(OnIntegers(layer=node.op, scale=rounding.op.scale), first_operand(rounding), *node.operands[1:])


@rule(OnIntegers)
def hand_integers_on(g: Builder, node: Operation[OnIntegers]) -> Value | None:
    """From one convolution to the next, the numbers need not become floats."""
    readers, op = node.output.consumers, node.op
    if op.result_scale or len(readers) > 1 or not all(map(_is_integer_convolution, (node, *readers))):
        return None
    if isinstance(op.layer, Activated) and not isinstance(op.layer.activation, Relu):
        return None
    return g.apply(op.replace(result_scale=readers[0].op.scale), *node.operands)


def _is_integer_convolution(node: Operation) -> bool:
    return isinstance(node.op, OnIntegers) and isinstance(getattr(node.op.layer, "layer", node.op.layer), Conv)


@rule(Rounded)
def spell_rounding(g: Builder, node: Operation[Rounded]) -> Value:
    """For one that something has come between it and its layer."""
    steps = g.Round(g.Div(first_operand(node), node.op.scale))
    return g.Mul(g.Clip(steps, -MOST_STEPS, MOST_STEPS), node.op.scale)
