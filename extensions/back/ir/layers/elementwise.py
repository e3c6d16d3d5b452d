"""Elementwise arithmetic, logic and activations."""

import numpy as np

from mo.opset import (
    Cast,
    Clip,
    Div,
    Elu,
    Gelu,
    Identity,
    LogSoftmax,
    Mod,
    Pow,
    PRelu,
    Reciprocal,
    Round,
    Softmax,
    Swish,
    Where,
)
from mo.plugin import Operation, Unsupported, Value
from mo.toolkit import is_float, normal_axis

from ..layer import Layer, element_type, ir
from ..tensor_ops import Copy, FiniteMod, ShiftWithinWord
from ..words import require_words

# IsNaN, IsInf and Softsign are left out: fused with their neighbours, the runtime's overwrite their own operand.
_UNARY = {
    **{name: (name, 1) for name in ("Abs", "Sign", "Floor", "Sqrt", "Exp", "Log", "Erf", "Sigmoid")},
    **{name: (name, 1) for name in ("Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Sinh", "Cosh", "Tanh")},
    **{name: (name, 4) for name in ("Asinh", "Acosh", "Atanh", "Mish")},
    "BitwiseNot": ("BitwiseNot", 13),
    "Neg": ("Negative", 1),
    "Ceil": ("Ceiling", 1),
    "Not": ("LogicalNot", 1),
    "Relu": ("ReLU", 1),
    "HardSwish": ("HSwish", 4),
    "Softplus": ("SoftPlus", 4),
}
_BINARY = {
    **{name: name for name in ("Add", "Equal", "Less")},
    **{name: f"Logical{name}" for name in ("And", "Or", "Xor")},
    "Sub": "Subtract",
    "Mul": "Multiply",
    "Min": "Minimum",
    "Max": "Maximum",
    "LessOrEqual": "LessEqual",
}


@ir.writes(*_UNARY)
def unary(node: Operation, x: Value) -> Layer:
    if node.kind == "Relu" and not is_float(x.dtype):
        raise Unsupported("the runtime would round integers to floats")
    return Layer(*_UNARY[node.kind], x)


@ir.writes(*_BINARY)
def binary(node: Operation, a: Value, b: Value) -> Layer:
    if node.kind in ("Add", "Sub", "Mul"):
        require_words(a, b)
    return Layer(_BINARY[node.kind], 1, a, b, auto_broadcast="numpy")


@ir.writes("Greater", "GreaterOrEqual")
def greater(node: Operation, a: Value, b: Value) -> Layer:
    """With AVX-512 the runtime's own `Greater` and `GreaterEqual` are true for NaN."""
    return Layer("Less" if node.kind == "Greater" else "LessEqual", 1, b, a, auto_broadcast="numpy")


@ir.writes(Div)
def divide(node: Operation[Div], a: Value, b: Value) -> Layer:
    require_words(a, b)
    return Layer("Divide", 1, a, b, auto_broadcast="numpy", m_pythondiv=is_float(a.dtype))


@ir.writes(Mod, FiniteMod)
def remainder(node: Operation[Mod], a: Value, b: Value) -> Layer:
    require_words(a, b)
    return Layer("Mod" if node.op.fmod else "FloorMod", 1, a, b, auto_broadcast="numpy")


@ir.writes(Pow)
def power(node: Operation[Pow], base: Value, exponent: Value) -> Layer:
    return Layer("Power", 1, base, exponent, auto_broadcast="numpy")


@ir.writes(Reciprocal)
def reciprocal(node: Operation[Reciprocal], x: Value) -> Layer:
    # As a power, since that is the spelling in which the runtime recognises an RMS norm.
    return Layer("Power", 1, x, np.array(-1, x.dtype), auto_broadcast="numpy")


@ir.writes(Round)
def round_to_even(node: Operation[Round], x: Value) -> Layer:
    return Layer("Round", 5, x, mode="half_to_even")


@ir.writes(Clip)
def clamp(node: Operation[Clip], x: Value, low: Value | None = None, high: Value | None = None) -> Layer:
    if low is None or high is None or not is_float(x.dtype):
        raise Unsupported("Clamp takes two float bounds")
    least, most = float(low.array.item()), float(high.array.item())
    if not -np.inf < least <= most < np.inf:
        raise Unsupported("Clamp takes finite bounds in order")
    return Layer("Clamp", 1, x, min=least, max=most)


@ir.writes("BitwiseAnd", "BitwiseOr", "BitwiseXor")
def bitwise(node: Operation, a: Value, b: Value) -> Layer:
    require_words(a, b)
    return Layer(node.kind, 13, a, b, auto_broadcast="numpy")


@ir.writes(ShiftWithinWord)
def shift(node: Operation[ShiftWithinWord], x: Value, amount: Value) -> Layer:
    return Layer(f"Bitwise{node.op.direction.title()}Shift", 15, x, amount, auto_broadcast="numpy")


@ir.writes(Where)
def select(node: Operation[Where], condition: Value, a: Value, b: Value) -> Layer:
    return Layer("Select", 1, condition, a, b, auto_broadcast="numpy")


@ir.writes(Cast, Identity)
def convert(node: Operation, x: Value) -> Layer:
    element_type(x.dtype)
    return Layer("Convert", 1, x, destination_type=element_type(node.output.dtype))


@ir.writes(Copy)
def copy(node: Operation[Copy], x: Value) -> Layer:
    extreme, connective = ("Minimum", "And") if node.op.is_second else ("Maximum", "Or")
    if x.dtype.kind in "iu":  # Maximum would round them to floats
        return Layer(f"Bitwise{connective}", 13, x, x, auto_broadcast="numpy")
    return Layer(extreme if is_float(x.dtype) else f"Logical{connective}", 1, x, x, auto_broadcast="numpy")


@ir.writes(PRelu)
def parametric_relu(node: Operation[PRelu], x: Value, slope: Value) -> Layer:
    if slope.rank == 1 and x.rank > 2 and slope.shape != (1,):
        raise Unsupported("the runtime may apply a vector of slopes along axis 1")
    return Layer("PReLU", 1, x, slope)


@ir.writes(Elu)
def elu(node: Operation[Elu], x: Value) -> Layer:
    return Layer("Elu", 1, x, alpha=node.op.alpha)


@ir.writes(Swish)
def swish(node: Operation[Swish], x: Value) -> Layer:
    return Layer("Swish", 4, x, *([] if node.op.alpha == 1 else [np.array(node.op.alpha, x.dtype)]))


@ir.writes(Gelu)
def gelu(node: Operation[Gelu], x: Value) -> Layer:
    return Layer("Gelu", 7, x, approximation_mode="TANH" if node.op.approximate == "tanh" else "ERF")


@ir.writes(Softmax)
def softmax(node: Operation[Softmax], x: Value) -> Layer:
    return Layer("SoftMax", 8, x, axis=normal_axis(node.op.axis, x.rank))


@ir.writes(LogSoftmax)
def log_softmax(node: Operation[LogSoftmax], x: Value) -> Layer:
    return Layer("LogSoftmax", 5, x, axis=node.op.axis)
