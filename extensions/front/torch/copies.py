"""Ops that give the same elements again, perhaps in another type."""

from mo.plugin import Builder, DType, Unsupported, Value

from .dialect import Operand, aten
from .operands import as_type, full_like, spread
from .views import by_shape, unless_copied, view


@view("alias", "detach", "lift_fresh", "positive", "resolve_conj", "resolve_neg", back=by_shape)
@view("requires_grad", back=by_shape, ignores=["requires_grad"])
@view("contiguous", back=by_shape, when=unless_copied)
@aten("clone", "alias_copy", "detach_copy", "lift_fresh_copy")
def identity(g: Builder, x: Value) -> Value:
    return x


@view("real", "conj", "conj_physical", back=by_shape)
def real_part(g: Builder, x: Value) -> Value:
    if x.dtype.kind == "c":
        raise Unsupported("complex numbers are not supported")
    return x


@view("to", back=by_shape, when=unless_copied, ignores=["copy"])
@view("type_as", back=by_shape, when=unless_copied)
@aten("_to_copy")
def convert(g: Builder, x: Value, *, dtype: DType | None = None, other: Value | None = None) -> Value:
    return g.cast(x, other.dtype if other else dtype or x.dtype)


@aten("copy")
def copy(g: Builder, x: Value, source: Operand) -> Value:
    new = as_type(g, source, x.dtype)
    return spread(g, g.Squeeze(new, range(new.rank - x.rank)) if new.rank > x.rank else new, x)


@aten("fill")
def fill(g: Builder, x: Value, value: Operand) -> Value:
    return full_like(g, x, value)


@aten("zero")
def zero(g: Builder, x: Value) -> Value:
    return full_like(g, x, 0)
