"""Rules that merge an elementwise step into the layer before it. All tensors are blobs by now."""

from mo.plugin import Builder, Const, OneOf, Operation, OpPattern, Value, Var, rule
from mo.toolkit import is_float

from .layer import per_channel
from .layers.elementwise import clip_bounds
from .layers.windows import ACTIVATION_CODES
from .ops import Activated, MatMulByWeights, Scale

_LAYER = OneOf(*(OpPattern(kind, ..., name="layer") for kind in ("Conv", "ConvTranspose", "MatMulByWeights")))


@rule(OpPattern("MatMulByWeights", Var("x"), Var("w")) + Const("bias"))
def add_bias_in_inner_product(g: Builder, x: Value, w: Value, bias: Value) -> Value | None:
    if not bias.type.size == bias.shape[-1] == w.shape[0]:
        return None
    return g.apply(MatMulByWeights(), x, w, g.Reshape(bias, [-1]))


@rule(Var("x", lambda x: is_float(x.dtype)) * Const("factor"))
def scale_channels(g: Builder, x: Value, factor: Value) -> Value | None:
    return g.apply(Scale(), x, factor) if factor.type.size != 1 and per_channel(factor, x) else None


@rule(OpPattern("Scale", Var("x"), Var("factor")) + Const("shift"))
def shift_channels(g: Builder, x: Value, factor: Value, shift: Value) -> Value | None:
    return g.apply(Scale(), x, factor, shift) if per_channel(shift, x) else None


@rule(*(OpPattern(op.__name__, _LAYER, ..., name="activation") for op in ACTIVATION_CODES))
def activate_in_layer(g: Builder, layer: Operation, activation: Operation) -> Value:
    bounds = clip_bounds(*activation.inputs[1:]) if activation.kind == "Clip" else ()
    return g.apply(Activated(layer=layer.op, activation=activation.op, bounds=bounds), *layer.inputs)
