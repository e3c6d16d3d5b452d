"""Whether a tensor may hold NaN although the model's inputs do not, as far as a short look back can tell."""

import numpy as np

from mo.opset import Cast, Elementwise, Movement
from mo.plugin import Value
from mo.toolkit import is_float

from .ops import View

_MOST_STEPS_BACK = 6
_NEVER_NEGATIVE = ("Abs", "Relu", "Sqrt", "Exp", "Sigmoid", "Softplus", "Softmax", "ReduceSumSquare")
_ROUNDING = ("Round", "Floor", "Ceil")
_KEEP_SIGN = ("View", "Transpose", "ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin")


def may_hide_nan(a: Value, b: Value) -> bool:
    """Whether one of the two may be NaN where the other is not."""
    for x, y in ((a, b), (b, a)):
        node = beneath_views(x).producer
        if node.kind in _ROUNDING and beneath_views(node.operands[0]) is beneath_views(y) and x.shape == y.shape:
            return False
    return _may_be_nan(a) or _may_be_nan(b)


def beneath_views(x: Value) -> Value:
    """The same floats, before any views and casts."""
    while isinstance(x.producer.op, View | Cast) and is_float(x.dtype):
        x = x.producer.operands[0]
    return x


def _may_be_nan(x: Value, steps: int = _MOST_STEPS_BACK) -> bool:
    node = x.producer
    if not is_float(x.dtype):
        return False
    if x.is_constant:
        return bool(np.isnan(x.array).any())
    if not _is_defined(node.kind, node.operands):
        return True
    passes_on = isinstance(node.op, Elementwise | Movement)
    return steps > 0 and passes_on and any(_may_be_nan(operand, steps - 1) for operand in node.operands[:3])


def _is_defined(kind: str, operands: list[Value]) -> bool:
    """Whether an op is sure to get operands within its domain."""
    match kind, operands:
        case "Sqrt" | "Log", [x]:
            return _lower_bound(x) >= 0
        case "Div" | "RoughDiv", _:
            return any(x.array.all() if x.is_constant else _lower_bound(x) > 0 for x in operands)
        case "Pow", [base, exponent]:
            return _lower_bound(base) >= 0 or (exponent.is_constant and not np.any(exponent.array % 1))
    return kind not in ("Mod", "Asin", "Acos", "Acosh", "Atanh")


def _lower_bound(x: Value, steps: int = _MOST_STEPS_BACK) -> int:
    """1 if all elements are sure to be positive, 0 if none is negative, and else -1."""
    kind, operands = x.producer.kind, x.producer.operands
    if x.is_constant:
        return int(np.sign(np.nan_to_num(x.array.astype(float), nan=-1).min(initial=1)))
    bounds = [_lower_bound(operand, steps - 1) for operand in operands[:2]] if steps else [-1]
    if kind in _KEEP_SIGN:
        return bounds[0]
    if kind in ("Max", "Add") and (kind == "Max" or min(bounds) >= 0):
        return max(bounds)
    if kind in ("Mul", "Pow") and _is_square(kind, operands):
        return 0
    if kind in _NEVER_NEGATIVE:
        return max(bounds[0], 0) if kind == "Sqrt" else 0
    return min(bounds) if kind in ("Mul", "Div", "Min") else -1


def _is_square(kind: str, operands: list[Value]) -> bool:
    a, b = operands
    return a is b if kind == "Mul" else b.is_constant and not np.any(b.array % 2)
