"""Ops that work on each element alone."""

import math
from collections.abc import Callable
from functools import reduce
from typing import Any

from mo.opset import round_half_away
from mo.plugin import BOOL, Builder, Operation, SourceOp, Unsupported, Value
from mo.toolkit import affine, from_axis, is_float

from ...formats.mxnet import dtype_of
from ..shared import hypotenuse, truncated
from .dialect import mxnet, weight

_Spelling = Callable[[Builder, Value], Value]

_SAME_NAME = ("Abs", "Sign", "Floor", "Ceil", "Sqrt", "Exp", "Log", "Erf", "Reciprocal", "Relu", "Sigmoid", "Softsign")
_RENAMED = {
    **{name.lower(): name for name in (*_SAME_NAME, "Sin", "Cos", "Tan", "Sinh", "Cosh", "Tanh")},
    **{f"arc{name}": f"A{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    "negative": "Neg",
    "log1p": "Log1p",
    "expm1": "Expm1",
}


def _round_half_down(g: Builder, x: Value) -> Value:
    below, above = g.Floor(x), g.Ceil(x)
    return g.Where(g.Greater(g.Sub(x, below), g.Sub(above, x)), above, below)


_COMPOSED: dict[str, _Spelling] = {
    "square": lambda g, x: g.Mul(x, x),
    "rsqrt": lambda g, x: g.Reciprocal(g.Sqrt(x)),
    "cbrt": lambda g, x: g.Mul(g.Sign(x), g.Pow(g.Abs(x), g.const(1 / 3, x.dtype))),
    "rcbrt": lambda g, x: g.Mul(g.Sign(x), g.Pow(g.Abs(x), g.const(-1 / 3, x.dtype))),
    "log2": lambda g, x: g.Mul(g.Log(x), 1 / math.log(2)),
    "log10": lambda g, x: g.Mul(g.Log(x), 1 / math.log(10)),
    "degrees": lambda g, x: g.Mul(x, 180 / math.pi),
    "radians": lambda g, x: g.Mul(x, math.pi / 180),
    "trunc": truncated,
    "fix": truncated,
    "round": round_half_away,
    "rint": _round_half_down,
    "logical_not": lambda g, x: g.cast(g.Equal(x, 0), x.dtype),
}


@mxnet.translates(*_RENAMED, *_COMPOSED)
def unary(g: Builder, x: Value, *, node: Operation[SourceOp]) -> Value:
    return _COMPOSED[node.kind](g, x) if node.kind in _COMPOSED else getattr(g, _RENAMED[node.kind])(x)


def _modulo(g: Builder, a: Value, b: Value) -> Value:
    """The result has the divisor's sign, and is 0 where that is 0."""
    remainder = g.Mod(a, b, fmod=int(is_float(a.dtype)))
    if is_float(a.dtype):
        remainder = g.Where(g.Less(g.Mul(g.Sign(remainder), b), 0), g.Add(remainder, b), remainder)
    return g.Where(g.Equal(b, 0), 0, remainder)


def _logical(op: str) -> Callable[[Builder, Value, Value], Value]:
    return lambda g, a, b: getattr(g, op)(g.cast(a, BOOL), g.cast(b, BOOL))


_BINARY: dict[str, str | Callable[[Builder, Value, Value], Value]] = {
    **{name: name.title() for name in ("add", "sub", "mul", "div", "equal", "greater")},
    "plus": "Add",
    "minus": "Sub",
    "power": "Pow",
    "maximum": "Max",
    "minimum": "Min",
    "lesser": "Less",
    "greater_equal": "GreaterOrEqual",
    "lesser_equal": "LessOrEqual",
    "mod": _modulo,
    **{f"logical_{op.lower()}": _logical(op) for op in ("And", "Or", "Xor")},
    "not_equal": lambda g, a, b: g.Not(g.Equal(a, b)),
    "hypot": hypotenuse,
}


def _camel(name: str) -> str:
    return name.title().replace("_", "")


# Each op has several names: old files say `_Plus` and `_RMinusScalar` for `elemwise_add` and `_rminus_scalar`.
_ON_TENSORS = {
    spelling: name
    for name in _BINARY
    for spelling in (f"_{name}", f"_{name.title()}", f"broadcast_{name}", f"elemwise_{name}")
    if not spelling.startswith("elemwise") or name in ("add", "sub", "mul", "div")
}
# The ops whose operands all have one shape.
SAME_SHAPE_OPS = (*(name for name in _ON_TENSORS if "broadcast" not in name), "add_n", "ElementWiseSum", "where")
_ON_SCALARS = {
    spelling: (name, bool(side))
    for name in _BINARY
    if name not in ("add", "sub")
    for side in (("", "r") if name in ("minus", "div", "power", "mod") else ("",))
    for spelling in (f"_{side}{name}_scalar", f"_{side.upper()}{_camel(name)}Scalar")
}


def _combine(g: Builder, name: str, a: Value, b: Value) -> Value:
    """A comparison gives 0 or 1 in its operands' type."""
    spelling = _BINARY[name]
    return g.cast(getattr(g, spelling)(a, b) if isinstance(spelling, str) else spelling(g, a, b), a.dtype)


@mxnet.translates(*_ON_TENSORS)
def binary(g: Builder, a: Value, b: Value, *, node: Operation[SourceOp]) -> Value:
    return _combine(g, _ON_TENSORS[node.kind], a, b)


@mxnet.translates(*_ON_SCALARS, ignores=("is_int",))
def with_scalar(g: Builder, x: Value, *, node: Operation[SourceOp], scalar: float) -> Value:
    name, scalar_first = _ON_SCALARS[node.kind]
    number = g.const(scalar, x.dtype)
    return _combine(g, name, number, x) if scalar_first else _combine(g, name, x, number)


@mxnet.translates("add_n", "ElementWiseSum")
def add_n(g: Builder, *terms: Value) -> Value:
    return reduce(g.Add, terms)


@mxnet.translates("clip")
def clip(g: Builder, x: Value, *, a_min: float, a_max: float) -> Value:
    return g.Clip(x, a_min, a_max)


@mxnet.translates("where")
def where(g: Builder, condition: Value, a: Value, b: Value) -> Value:
    """A vector of conditions chooses whole rows."""
    return g.Where(from_axis(g, g.cast(condition, BOOL), 0, a.rank), a, b)


@mxnet.translates("Cast", "cast", "amp_cast")
def cast(g: Builder, x: Value, *, dtype: str) -> Value:
    return g.cast(x, dtype_of(dtype))


@mxnet.translates("amp_multicast", ignores=("num_outputs",))
def multicast(g: Builder, *inputs: Value, cast_narrow: bool = False) -> list[Value]:
    choose: Any = min if cast_narrow else max
    dtype = choose((x.dtype for x in inputs), key=lambda dtype: dtype.itemsize)
    return [g.cast(x, dtype) for x in inputs]


@mxnet.translates("_copy", "identity", "BlockGrad", "stop_gradient", "_CrossDeviceCopy", "make_loss")
@mxnet.translates("MakeLoss", ignores=("grad_scale", "valid_thresh", "normalization"))
def identity(g: Builder, x: Value) -> Value:
    return x


@mxnet.translates("Dropout", ignores=("axes",))
def dropout(g: Builder, x: Value, *, p: float = 0.5, mode: str = "training") -> Value:
    if mode != "training" and p:
        raise Unsupported("it drops elements at random in inference too")
    return x


@mxnet.translates("Activation")
def activation(g: Builder, x: Value, *, act_type: str) -> Value:
    ops = {"relu": g.Relu, "sigmoid": g.Sigmoid, "tanh": g.Tanh, "softrelu": g.Softplus, "softsign": g.Softsign}
    if act_type not in ops:
        raise Unsupported(f"the activation '{act_type}' is not supported")
    return ops[act_type](x)


@mxnet.translates("LeakyReLU")
def leaky_relu(
    g: Builder,
    x: Value,
    gamma: Value | None = None,
    *,
    act_type: str = "leaky",
    slope: float = 0.25,
    lower_bound: float = 0.125,
    upper_bound: float = 0.334,
) -> Value:
    match act_type:
        case "leaky" | "rrelu":
            return g.LeakyRelu(x, alpha=float(slope) if act_type == "leaky" else (lower_bound + upper_bound) / 2)
        case "elu":
            return g.Elu(x, alpha=float(slope))
        case "selu":
            return g.Selu(x)
        case "gelu":
            return g.Gelu(x)
        case "prelu":
            axis = min(1, x.rank - 1)
            count = 1 if gamma and gamma.shape == (1,) else x.shape[axis]
            return g.PRelu(x, from_axis(g, weight(g, gamma, [count], x, "slope"), axis, x.rank))
    raise Unsupported(f"the activation '{act_type}' is not supported")


@mxnet.translates("hard_sigmoid")
def hard_sigmoid(g: Builder, x: Value, *, alpha: float = 0.2, beta: float = 0.5) -> Value:
    return g.HardSigmoid(x, alpha=float(alpha), beta=float(beta))


@mxnet.translates("smooth_l1")
def smooth_l1(g: Builder, x: Value, *, scalar: float = 1) -> Value:
    size, bend = g.Abs(x), 1 / scalar**2
    return g.Where(g.Greater(size, bend), g.Sub(size, bend / 2), affine(g, g.Mul(x, x), 0.5 / bend))
