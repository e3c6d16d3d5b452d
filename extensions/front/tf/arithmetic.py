"""Elementwise arithmetic, comparisons and logic."""

import math
from collections.abc import Callable
from functools import reduce

from mo.plugin import FLOAT32, INT32, Builder, DType, Operation, SourceOp, Unsupported, Value
from mo.toolkit import floor_divide, is_float

from ..shared import has_sign_bit, is_finite, truncated
from .dialect import tf

_SAME_UNARY = "Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Floor Log Neg Sign Sin Sinh Sqrt Tan Tanh"
_UNARY = {name: name for name in (*_SAME_UNARY.split(), "Sigmoid", "Relu", "Elu", "Selu", "Softplus", "Softsign")}
_UNARY |= {"Reciprocal": "Reciprocal", "Inv": "Reciprocal", "LogicalNot": "Not", "Invert": "BitwiseNot"}
_UNARY |= {name: name for name in ("Erfc", "Expm1", "Log1p", "IsInf")} | {"IsNan": "IsNaN"}

_BINARY = {name: name for name in ("Add", "Sub", "Mul", "Div", "Pow", "Less", "Greater")}
_BINARY |= {name: name for name in ("BitwiseAnd", "BitwiseOr", "BitwiseXor")}
_BINARY |= {"AddV2": "Add", "RealDiv": "Div", "Maximum": "Max", "Minimum": "Min", "FloorMod": "Mod"}
_BINARY |= {"LessEqual": "LessOrEqual", "GreaterEqual": "GreaterOrEqual", "LogicalAnd": "And", "LogicalOr": "Or"}


def _require_numbers(x: Value) -> None:
    if x.dtype.kind in "Oc":
        raise Unsupported(f"its operands are of type {x.type.dtype_name}")


@tf.translates(*_UNARY)
def unary(g: Builder, x: Value, *, node: Operation[SourceOp]) -> Value:
    _require_numbers(x)
    return g.apply(g.graph.context.registry.op(_UNARY[node.kind])(), x)


@tf.translates(*_BINARY)
def binary(g: Builder, x: Value, y: Value, *, node: Operation[SourceOp]) -> Value:
    _require_numbers(x)
    return g.apply(g.graph.context.registry.op(_BINARY[node.kind])(), x, y)


@tf.translates("AddN", "AccumulateNV2", ignores=("shape",))
def add_all(g: Builder, first: Value, *others: Value) -> Value:
    return reduce(g.Add, others, first)


@tf.translates("Square")
def square(g: Builder, x: Value) -> Value:
    return g.Mul(x, x)


@tf.translates("SquaredDifference")
def squared_difference(g: Builder, x: Value, y: Value) -> Value:
    return square(g, g.Sub(x, y))


@tf.translates("Rsqrt")
def reciprocal_root(g: Builder, x: Value) -> Value:
    return g.Reciprocal(g.Sqrt(x))


# Each gives 0 where that operand is 0, whatever the other holds.
_GUARDED: dict[str, tuple[int, Callable[[Builder, Value, Value], Value]]] = {
    "DivNoNan": (1, lambda g, x, y: g.Div(x, y)),
    "MulNoNan": (1, lambda g, x, y: g.Mul(x, y)),
    "Xdivy": (0, lambda g, x, y: g.Div(x, y)),
    "Xlogy": (0, lambda g, x, y: g.Mul(x, g.Log(y))),
    "Xlog1py": (0, lambda g, x, y: g.Mul(x, g.Log1p(y))),
}


@tf.translates(*_GUARDED)
def guarded(g: Builder, x: Value, y: Value, *, node: Operation[SourceOp]) -> Value:
    port, compute = _GUARDED[node.kind]
    return g.Where(g.Equal((x, y)[port], 0), 0, compute(g, x, y))


@tf.translates("Round", "Rint")
def round_half_to_even(g: Builder, x: Value) -> Value:
    return g.Round(x) if is_float(x.dtype) else x


@tf.translates("FloorDiv")
def floor_div(g: Builder, x: Value, y: Value) -> Value:
    return g.Floor(g.Div(x, y)) if is_float(x.dtype) else floor_divide(g, x, y)


@tf.translates("TruncateDiv")
def truncate_div(g: Builder, x: Value, y: Value) -> Value:
    quotient = g.Div(x, y)
    return truncated(g, quotient) if is_float(x.dtype) else quotient


@tf.translates("Mod", "TruncateMod")
def truncate_mod(g: Builder, x: Value, y: Value) -> Value:
    return g.Mod(x, y, fmod=1)


@tf.translates("Atan2")
def atan2(g: Builder, y: Value, x: Value) -> Value:
    angle = g.Where(g.Equal(y, 0), 0, g.Atan(g.Div(y, x)))
    opposite = g.Where(has_sign_bit(g, y), g.Sub(angle, math.pi), g.Add(angle, math.pi))
    return g.Where(has_sign_bit(g, x), opposite, angle)


@tf.translates("LeftShift", "RightShift")
def shift(g: Builder, x: Value, y: Value, *, node: Operation[SourceOp]) -> Value:
    amount = g.Clip(y, 0, 8 * x.dtype.itemsize - 1)
    return g.BitShift(x, amount, direction=node.kind.removesuffix("Shift").upper())


@tf.translates("Equal", "NotEqual")
def equal(g: Builder, x: Value, y: Value, *, node: Operation[SourceOp], incompatible_shape_error: bool = True) -> Value:
    """Operands that do not broadcast are an error here either way."""
    return g.Equal(x, y) if node.kind == "Equal" else g.Not(g.Equal(x, y))


@tf.translates("ApproximateEqual")
def approximate_equal(g: Builder, x: Value, y: Value, *, tolerance: float = 1e-5) -> Value:
    return g.Less(g.Abs(g.Sub(x, y)), tolerance)


@tf.translates("IsFinite")
def finite(g: Builder, x: Value) -> Value:
    return is_finite(g, x)


@tf.translates("SelectV2")
def select(g: Builder, condition: Value, x: Value, y: Value) -> Value:
    return g.Where(condition, x, y)


@tf.translates("Select")
def select_rows(g: Builder, condition: Value, x: Value, y: Value) -> Value:
    """A vector of conditions chooses along the first axis."""
    if condition.rank == 1 and x.rank > 1:
        condition = g.Unsqueeze(condition, range(1, x.rank))
    return g.Where(condition, x, y)


@tf.translates("ClipByValue")
def clip(g: Builder, x: Value, low: Value, high: Value) -> Value:
    return g.Max(g.Min(x, high), low)


@tf.translates("Relu6")
def relu6(g: Builder, x: Value) -> Value:
    return g.Clip(x, 0, 6)


@tf.translates("LeakyRelu")
def leaky_relu(g: Builder, x: Value, *, alpha: float = 0.2) -> Value:
    return g.LeakyRelu(x, alpha=alpha)


@tf.translates("Cast", ignores=("SrcT",))
def cast(g: Builder, x: Value, *, DstT: DType, Truncate: bool = False) -> Value:
    _require_numbers(x)
    if DstT.kind in "Oc" or (Truncate and is_float(DstT) and DstT.itemsize < x.dtype.itemsize):
        raise Unsupported(f"{'truncating' if Truncate else 'casting'} to {DstT} is not supported")
    return g.cast(x, DstT)


@tf.translates("Bucketize")
def bucketize(g: Builder, x: Value, *, boundaries: tuple[float, ...]) -> Value:
    reached = g.GreaterOrEqual(g.Unsqueeze(g.cast(x, FLOAT32), [-1]), boundaries)
    return g.ReduceSum(g.cast(reached, INT32), [-1], keepdims=0)
