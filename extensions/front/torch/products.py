"""Products of matrices and vectors."""

import string
from collections.abc import Sequence
from functools import reduce

from mo.plugin import Builder, Value
from mo.toolkit import dense, is_float, normal_axes

from .arithmetic import add, multiply, scaled
from .dialect import Node, aten, name_of
from .operands import promoted
from .views import view


@aten("linear")
def linear(g: Builder, x: Value, weight: Value, *, bias: Value | None = None) -> Value:
    if weight.rank == 2:
        return dense(g, x, weight, bias)
    return g.Add(g.MatMul(x, weight), bias) if bias else g.MatMul(x, weight)


@aten("matmul", "mm", "bmm", "mv", "dot", "vdot", "linalg_matmul")
def matmul(g: Builder, a: Value, b: Value) -> Value:
    return g.MatMul(a, b)


@aten("linalg_multi_dot")
def chained(g: Builder, tensors: list[Value]) -> Value:
    return reduce(g.MatMul, tensors)


@aten("addmm", "addmv", "baddbmm", "addbmm", "addr")
def add_product(g: Builder, x: Value, a: Value, b: Value, *, node: Node, beta: float = 1, alpha: float = 1) -> Value:
    """With a `beta` of 0, not even a NaN in `x` counts."""
    if (name := name_of(node)) == "addmm" and alpha == beta == 1:
        return g.Gemm(a, b, x)
    if not is_float(x.dtype):  # the factors take the type of the tensors
        beta, alpha = (x.dtype.type(factor).item() for factor in (beta, alpha))
    y = outer(g, a, b) if name == "addr" else g.MatMul(a, b)
    y = scaled(g, g.ReduceSum(y, [0], keepdims=0) if name == "addbmm" else y, alpha)
    return add(g, y, x, alpha=beta) if beta else y


@aten("outer", "ger")
def outer(g: Builder, a: Value, b: Value) -> Value:
    return multiply(g, g.Unsqueeze(a, [1]), b)


@aten("inner")
def inner(g: Builder, a: Value, b: Value) -> Value:
    return tensordot(g, a, b, [-1], [-1]) if a.rank and b.rank else multiply(g, a, b)


@aten("linalg_vecdot")
def dot_along(g: Builder, a: Value, b: Value, *, dim: int = -1) -> Value:
    return g.ReduceSum(g.Mul(a, b), [dim], keepdims=0)


def _only_rearranges(node: Node) -> bool:
    left, arrow, right = node.op.attrs["equation"].partition("->")
    letters = [letter for letter in left if letter.isalpha()]
    return len(node.inputs) == 1 and (set(letters) <= set(right) if arrow else len(set(letters)) == len(letters))


@view("einsum", when=_only_rearranges, ignores=["path"])
def einsum(g: Builder, equation: str, tensors: list[Value]) -> Value:
    return g.Einsum(*promoted(g, *tensors), equation=equation.replace(" ", ""))


@aten("tensordot")
def tensordot(g: Builder, a: Value, b: Value, a_dims: Sequence[int], b_dims: Sequence[int]) -> Value:
    left, right = string.ascii_lowercase[: a.rank], list(string.ascii_uppercase[: b.rank])
    for one, other in zip(normal_axes(a_dims, a.rank), normal_axes(b_dims, b.rank), strict=True):
        right[other] = left[one]
    kept = (letter for letter in (*left, *right) if (letter in left) != (letter in right))
    return g.Einsum(a, b, equation=f"{left},{''.join(right)}->{''.join(kept)}")


@aten("bilinear")
def bilinear(g: Builder, a: Value, b: Value, weight: Value, *, bias: Value | None = None) -> Value:
    y = g.Einsum(a, weight, b, equation="...i,oij,...j->...o")
    return g.Add(y, bias) if bias else y


@aten("linalg_cross", "cross")
def cross(g: Builder, a: Value, b: Value, *, node: Node, dim: int | None = None) -> Value:
    if dim is None:
        dim = -1 if name_of(node) == "linalg_cross" else a.type.static_shape.index(3)
    ahead, behind = ([g.Gather(x, order, axis=dim) for x in (a, b)] for order in ([1, 2, 0], [2, 0, 1]))
    return g.Sub(g.Mul(ahead[0], behind[1]), g.Mul(behind[0], ahead[1]))


@aten("linalg_det", "det")
def determinant(g: Builder, x: Value) -> Value:
    return g.Det(x)
