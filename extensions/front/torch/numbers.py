"""Python's own arithmetic, on sizes and on numbers taken out of tensors."""

from mo.plugin import BOOL, FLOAT64, INT64, Builder, Value
from mo.toolkit import is_float

from ..shared import as_scalar
from .arithmetic import whole_quotient
from .dialect import Node, Number, aten, name_of, torch
from .operands import as_type, count_of, result_type, size_of

_BINARY = {
    "operator.add": "Add", "operator.sub": "Sub", "operator.mul": "Mul", "operator.mod": "Mod", "operator.pow": "Pow",
    "operator.eq": "Equal", "operator.lt": "Less", "operator.le": "LessOrEqual", "operator.gt": "Greater",
    "operator.ge": "GreaterOrEqual", "torch.sym_max": "Max", "torch.sym_min": "Min",
}  # fmt: skip
_ROUNDINGS = {"math.floor": "Floor", "math.ceil": "Ceil", "builtins.round": "Round"}


def _alike(g: Builder, *numbers: Value | float) -> list[Value]:
    dtype = FLOAT64 if is_float(result_type(*numbers)) else INT64
    return [as_type(g, number, dtype) for number in numbers]


@aten("sym_size")
def size(g: Builder, x: Value, dim: int) -> Number:
    return Number(size_of(g, x, dim))


@aten("sym_numel")
def element_count(g: Builder, x: Value) -> Number:
    return Number(count_of(g, x, range(x.rank)))


@aten("item", "_local_scalar_dense")
def item(g: Builder, x: Value) -> Number:
    scalar = as_scalar(g, x)
    return Number(scalar if x.dtype == BOOL else _alike(g, scalar)[0])


@torch.translates(*_BINARY)
def binary(g: Builder, a: Value | float, b: Value | float, *, node: Node) -> Number:
    return Number(getattr(g, _BINARY[node.kind])(*_alike(g, a, b)))


@torch.translates("operator.ne")
def unequal(g: Builder, a: Value | float, b: Value | float) -> Number:
    return Number(g.Not(g.Equal(*_alike(g, a, b))))


@torch.translates("operator.floordiv")
def floored_quotient(g: Builder, a: Value | float, b: Value | float) -> Number:
    return Number(whole_quotient(g, *_alike(g, a, b)))


@torch.translates("operator.truediv")
def quotient(g: Builder, a: Value | float, b: Value | float) -> Number:
    return Number(g.Div(as_type(g, a, FLOAT64), as_type(g, b, FLOAT64)))


@torch.translates("operator.and_", "operator.or_")
def connective(g: Builder, a: Value | bool, b: Value | bool, *, node: Node) -> Number:
    is_and = name_of(node) == "and_"
    if result_type(a, b) == BOOL:
        return Number((g.And if is_and else g.Or)(a, b))
    return Number((g.BitwiseAnd if is_and else g.BitwiseOr)(*_alike(g, a, b)))


@torch.translates("operator.neg")
def negative(g: Builder, a: Value) -> Number:
    return Number(g.Neg(a))


@torch.translates("torch.sym_not")
def negation(g: Builder, a: Value) -> Number:
    return Number(g.Not(a))


@torch.translates("torch.sym_float")
def to_float(g: Builder, a: Value) -> Number:
    return Number(g.cast(a, FLOAT64))


@torch.translates("torch.sym_int", "math.trunc")
def to_integer(g: Builder, a: Value) -> Number:
    return Number(g.cast(a, INT64))


@torch.translates(*_ROUNDINGS)
def rounded(g: Builder, a: Value, *, node: Node) -> Number:
    return Number(g.cast(getattr(g, _ROUNDINGS[node.kind])(a), INT64) if is_float(a.dtype) else a)


@torch.translates("torch.sym_sqrt", "torch._sym_sqrt")
def square_root(g: Builder, a: Value) -> Number:
    return Number(g.Sqrt(g.cast(a, FLOAT64)))


@torch.translates("torch.sym_ite")
def choice(g: Builder, condition: Value, a: Value | float, b: Value | float) -> Number:
    return Number(g.Where(condition, a, b))
