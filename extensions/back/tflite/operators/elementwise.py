"""Elementwise arithmetic, logic and activations."""

import math

from mo.opset import BitCast, BitShift, Cast, Clip, Elu, Gelu, LeakyRelu, Mod, Pow, PRelu, Relu, Where
from mo.plugin import BOOL, FLOAT16, FLOAT32, Operation, Unsupported, Value
from mo.toolkit import holds_floats, is_scalar, number

from ..operator import Operator, tflite
from ..ops import CastBack

_NAMES = {
    **{kind: kind.upper() for kind in "Add Sub Mul Div Neg Abs Sign Exp Log Sqrt Sin Cos Tanh Atan2".split()},
    **{kind: kind.upper() for kind in "Floor Ceil Round Equal Less Greater".split()},
    **{kind: f"LOGICAL_{kind.upper()}" for kind in ("And", "Or", "Not")},
    "Max": "MAXIMUM",
    "Min": "MINIMUM",
    "LessOrEqual": "LESS_EQUAL",
    "GreaterOrEqual": "GREATER_EQUAL",
    "Sigmoid": "LOGISTIC",
    "HardSwish": "HARD_SWISH",
    "BitwiseXor": "BITWISE_XOR",
}
# By their bounds. They are also the activations that a layer can fuse.
CLAMPS: dict[tuple[float, float], str] = {(0, math.inf): "RELU", (0, 6): "RELU6", (-1, 1): "RELU_N1_TO_1"}


@tflite.writes(*_NAMES)
def plain(node: Operation, *operands: Value) -> Operator:
    return Operator(_NAMES[node.kind], *operands)


@tflite.writes(Pow)
def power(node: Operation[Pow], base: Value, exponent: Value) -> Operator:
    if base.dtype != exponent.dtype:
        raise Unsupported("its operands differ in type")
    return Operator("POW", base, exponent)


@tflite.writes(Mod)
def remainder(node: Operation[Mod], a: Value, b: Value) -> Operator:
    if node.op.fmod:
        raise Unsupported("it takes the sign of the dividend")
    return Operator("FLOOR_MOD", a, b)


@tflite.writes(BitShift)
def shift(node: Operation[BitShift], x: Value, amount: Value) -> Operator:
    if node.op.direction != "RIGHT" or not 0 <= amount.array.min() <= amount.array.max() < 8 * x.dtype.itemsize:
        raise Unsupported("only a shift to the right, by less than the width of the type, is supported")
    return Operator("RIGHT_SHIFT", x, amount)


def bounds_of(node: Operation[Relu | Clip]) -> tuple[float, float] | None:
    """None unless they are constant floats."""
    limits = node.inputs_at(1, 2)
    if (
        not isinstance(node.op, Relu | Clip)
        or not holds_floats(node.output)
        or not all(map(is_scalar, filter(None, limits)))
    ):
        return None
    low, high = limits
    return number(low) if low else 0 if isinstance(node.op, Relu) else -math.inf, number(high) if high else math.inf


@tflite.writes(Relu, Clip)
def clamp(node: Operation[Relu | Clip], x: Value, *limits: Value | None) -> Operator:
    if (bounds := bounds_of(node)) is None or bounds not in CLAMPS:
        raise Unsupported("no activation has its bounds")
    return Operator(CLAMPS[bounds], x)


@tflite.writes(LeakyRelu)
def leaky_relu(node: Operation[LeakyRelu], x: Value) -> Operator:
    if not node.op.alpha:  # XNNPACK fails on it, where it should decline
        raise Unsupported("its slope is 0")
    return Operator("LEAKY_RELU", x, alpha=node.op.alpha)


@tflite.writes(PRelu)
def prelu(node: Operation[PRelu], x: Value, slope: Value) -> Operator:
    per_channel = slope.rank and slope.type.size == slope.shape[-1] == x.shape[-1]
    if not holds_floats(x) or (not per_channel and x.rank != 4):
        raise Unsupported("its slope is not one for each channel")
    return Operator("PRELU", x, slope)


@tflite.writes(Elu)
def elu(node: Operation[Elu], x: Value) -> Operator:
    if node.op.alpha != 1:
        raise Unsupported("its alpha is not 1")
    return Operator("ELU", x)


@tflite.writes(Gelu)
def gelu(node: Operation[Gelu], x: Value) -> Operator:
    return Operator("GELU", x, approximate=node.op.approximate == "tanh")


@tflite.writes(Where)
def where(node: Operation[Where], condition: Value, a: Value, b: Value) -> Operator:
    return Operator("SELECT_V2", condition, a, b)


@tflite.writes(Cast, CastBack)
def cast(node: Operation[Cast], x: Value) -> Operator:
    # Delegates take weights as constant only behind this operator.
    return Operator("DEQUANTIZE" if x.is_constant and (x.dtype, node.op.to) == (FLOAT16, FLOAT32) else "CAST", x)


@tflite.writes(BitCast)
def bit_cast(node: Operation[BitCast], x: Value) -> Operator:
    if BOOL in (x.dtype, node.op.to):
        raise Unsupported("a truth value has no fixed bits")
    return Operator("BITCAST", x)
