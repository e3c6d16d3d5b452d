"""Elementwise arithmetic, logic and activations."""

import numpy as np

from mo.opset import (
    Abs,
    Acos,
    Add,
    And,
    Asin,
    Atan,
    Cast,
    Ceil,
    Celu,
    Clip,
    Cos,
    Div,
    Elu,
    Erf,
    Exp,
    Floor,
    Gelu,
    HardSigmoid,
    HardSwish,
    LeakyRelu,
    Log,
    Max,
    Min,
    Mish,
    Mul,
    Neg,
    Not,
    Or,
    Pow,
    PRelu,
    Reciprocal,
    Relu,
    Round,
    Selu,
    Sigmoid,
    Sin,
    Softplus,
    Sqrt,
    Sub,
    Swish,
    Tan,
    Tanh,
)
from mo.plugin import BOOL, FLOAT32, INT32, INT64, Constant, Op, Operation, Unsupported, Value
from mo.toolkit import is_float

from ..integers import MOST_EXACT_INTEGER
from ..layer import (
    LARGEST_FLOAT,
    Layer,
    Weights,
    alias,
    ncnn,
    number,
    per_channel,
    require_no_wrapping,
    size_of,
    vectors,
)
from ..ops import Decode, Exceeds, RoughDiv

# No code from 20 up, which older releases run as the identity.
UNARY_CODES: dict[type[Op], int] = {
    Abs: 0,
    Neg: 1,
    Floor: 2,
    Ceil: 3,
    Sqrt: 5,
    Exp: 7,
    Sin: 9,
    Cos: 10,
    Tan: 11,
    Asin: 12,
    Acos: 13,
    Atan: 14,
    Reciprocal: 15,
    Round: 18,
}
_SQUARE, _TRUNCATE = 4, 19
# The code of each op, and its code with the operands the other way round.
BINARY_CODES: dict[type[Op], tuple[int, int]] = {
    Add: (0, 0),
    Sub: (1, 7),
    Mul: (2, 2),
    Div: (3, 8),
    RoughDiv: (3, 8),
    Max: (4, 4),
    Min: (5, 5),
    Pow: (6, 9),
    And: (2, 2),
    Or: (4, 4),
}
# The layer of each op, whose parameters are the op's attributes. ncnn's Softplus overflows, and its UnaryOp gives NaN
# for the logarithm of 0.
FUNCTIONS: dict[type[Op], str] = {
    Relu: "ReLU",
    LeakyRelu: "ReLU",
    Elu: "ELU",
    Selu: "SELU",
    Celu: "CELU",
    Sigmoid: "Sigmoid",
    Tanh: "TanH",
    Softplus: "BNLL",
    Mish: "Mish",
    Erf: "Erf",
    Log: "Log",
    Exceeds: "Threshold",
}
HARD_SWISH = (1 / 6, 0.5)


@ncnn.writes(*UNARY_CODES)
def unary(node: Operation, x: Value) -> Layer:
    require_no_wrapping(x)
    return Layer("UnaryOp", [x], {0: UNARY_CODES[type(node.op)]})


@ncnn.writes(*FUNCTIONS)
def function(node: Operation, x: Value) -> Layer:
    return Layer(FUNCTIONS[type(node.op)], [x], dict(enumerate(map(float, node.op.attributes.values()))))


@ncnn.writes(*BINARY_CODES)
def binary(node: Operation, a: Value, b: Value) -> Layer:
    if a.rank != b.rank:  # ncnn would line them up from the front
        raise Unsupported("its operands cannot be seen as blobs that broadcast")
    if isinstance(node.op, Add | Sub | Mul | Pow) and not is_float(a.dtype):
        require_no_wrapping(a)
        if any(x.is_constant and np.abs(x.array).max() > MOST_EXACT_INTEGER for x in (a, b)):
            raise Unsupported(f"ncnn computes with integers as floats, which are exact up to {MOST_EXACT_INTEGER:,}")
    if isinstance(node.op, Pow):
        exponent = number(b)
        if not is_float(a.dtype) and exponent != 2:
            raise Unsupported("ncnn's powers of integers are not exact")
        if exponent is not None:
            return Layer("UnaryOp", [a], {0: _SQUARE}) if exponent == 2 else Layer("Power", [a], {0: exponent})
        if not a.is_constant or not np.all(a.array > 0):
            raise Unsupported("ncnn needs a single constant exponent, or a positive constant base")
    for code, x, scalar in zip(BINARY_CODES[type(node.op)], (a, b), map(number, (b, a))):
        if scalar is not None:
            return Layer("BinaryOp", [x], {0: code, 1: 1, 2: scalar})
    return Layer("BinaryOp", [a, b], {0: BINARY_CODES[type(node.op)][0]})


@ncnn.writes(Not)
def negation(node: Operation, x: Value) -> Layer:
    return Layer("BinaryOp", [x], {0: BINARY_CODES[Sub][1], 1: 1, 2: 1.0})


def clip_bounds(low: Value | None = None, high: Value | None = None) -> tuple[float, float]:
    least, most = -LARGEST_FLOAT if low is None else number(low), LARGEST_FLOAT if high is None else number(high)
    if least is None or most is None or least > most:
        raise Unsupported("its bounds must be finite constants, and in order")
    return least, most


@ncnn.writes(Clip)
def clip(node: Operation, x: Value, *bounds: Value | None) -> Layer:
    return Layer("Clip", [x], dict(enumerate(clip_bounds(*bounds))))


@ncnn.writes(HardSigmoid)
def hard_sigmoid(node: Operation[HardSigmoid], x: Value) -> Layer:
    if node.op.alpha <= 0:
        raise Unsupported("its slope must be positive")
    return Layer("HardSigmoid", [x], {0: float(node.op.alpha), 1: float(node.op.beta)})


@ncnn.writes(HardSwish)
def hard_swish(node: Operation, x: Value) -> Layer:
    return Layer("HardSwish", [x], dict(enumerate(HARD_SWISH)))


@ncnn.writes(Swish)
def swish(node: Operation[Swish], x: Value) -> Layer:
    if node.op.alpha != 1:
        raise Unsupported("ncnn's has no alpha")
    return Layer("Swish", [x])


@ncnn.writes(Gelu)
def gelu(node: Operation[Gelu], x: Value) -> Layer:
    return Layer("GELU", [x], {0: node.op.approximate == "tanh"})


@ncnn.writes(PRelu)
def prelu(node: Operation, x: Value, slope: Value) -> Layer:
    if not per_channel(slope, x) and number(slope) is None:
        raise Unsupported("its slope must be constant within each channel")
    return Layer("PReLU", [x], {0: size_of(slope)}, vectors(slope))


@ncnn.writes(Cast)
def cast(node: Operation[Cast], x: Value) -> Layer:
    to = node.op.to
    if to in (np.float16, np.float32, np.float64) or to.name == "bfloat16" or x.dtype in (to, BOOL):
        return alias(x)
    if to.kind in "iu" and is_float(x.dtype):
        return Layer("UnaryOp", [x], {0: _TRUNCATE})
    if to.kind in "iu" and (np.can_cast(x.dtype, to) or (x.dtype, to) == (INT64, INT32)):
        return alias(x)
    raise Unsupported(f"ncnn cannot round or wrap numbers to {to}")


@ncnn.writes(Decode)
def decode(node: Operation, x: Value) -> Layer:
    return Layer("Dequantize", [x], {0: 1}, [Weights(Constant.of([1], FLOAT32), tagged=False)], checked=False)
