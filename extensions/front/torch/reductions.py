"""Reductions, running ones, and norms."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

from mo.opset import positions
from mo.plugin import BOOL, INT32, INT64, Builder, DType, Unsupported, Value
from mo.toolkit import differ, is_float

from .dialect import Ints, Node, aten, name_of
from .operands import as_float, as_floats, axes_of, count_of, reshape, widened
from .picking import nonzero_by_axis
from .shapes import broadcast_together
from .slicing import diagonal
from .views import unless_copied, view

Dims: TypeAlias = int | Sequence[int] | None


def reduced(reduce: Callable[..., Value], x: Value, dim: Dims, keepdim: bool = False) -> Value:
    return reduce(x, axes_of(x, dim), keepdims=int(keepdim)) if x.rank else x


def _accumulated(g: Builder, x: Value, dtype: DType | None) -> Value:
    return g.cast(x, dtype or (x.dtype if is_float(x.dtype) else INT64))


@aten("sum")
def total(g: Builder, x: Value, *, dim: Dims = None, keepdim: bool = False, dtype: DType | None = None) -> Value:
    return reduced(g.ReduceSum, _accumulated(g, x, dtype), dim, keepdim)


@aten("prod")
def product(g: Builder, x: Value, *, dim: Dims = None, keepdim: bool = False, dtype: DType | None = None) -> Value:
    return reduced(g.ReduceProd, _accumulated(g, x, dtype), dim, keepdim)


@aten("mean")
def mean(g: Builder, x: Value, *, dim: Dims = None, keepdim: bool = False, dtype: DType | None = None) -> Value:
    x, axes = g.cast(x, dtype or x.dtype), axes_of(x, dim)
    if all(differ(x.shape[axis], 0) for axis in axes):
        return reduced(g.ReduceMean, x, dim, keepdim)
    return g.Div(total(g, x, dim=dim, keepdim=keepdim), g.cast(count_of(g, x, axes), x.dtype))  # NaN, of nothing


@aten("nansum", "nanmean")
def without_nan(
    g: Builder, x: Value, *, node: Node, dim: Dims = None, keepdim: bool = False, dtype: DType | None = None
) -> Value:
    is_nan = g.IsNaN(as_float(g, x))
    y = total(g, g.Where(is_nan, 0, x), dim=dim, keepdim=keepdim, dtype=dtype)
    return g.Div(y, total(g, g.Not(is_nan), dim=dim, keepdim=keepdim, dtype=y.dtype)) if "mean" in node.kind else y


@view("sum_to_size", when=unless_copied)
def sum_to_size(g: Builder, x: Value, size: Ints) -> Value:
    extra = x.rank - len(size)
    axes = [axis for axis in range(x.rank) if axis < extra or size[axis - extra] == 1]
    return reshape(g, total(g, x, dim=axes, keepdim=True) if axes else x, *size)


@aten("trace")
def trace(g: Builder, x: Value) -> Value:
    return total(g, diagonal(g, x))


@aten("count_nonzero")
def count_nonzero(g: Builder, x: Value, *, dim: Dims = None) -> Value:
    return total(g, g.cast(x, BOOL), dim=dim)


@aten("any", "all")
def quantify(g: Builder, x: Value, *, node: Node, dim: Dims = None, keepdim: bool = False) -> Value:
    truths, is_any = g.cast(x, BOOL), name_of(node) == "any"
    if dim != ():
        counts = reduced(g.ReduceSum, g.cast(truths if is_any else g.Not(truths), INT32), dim, keepdim)
        truths = g.Greater(counts, 0) if is_any else g.Equal(counts, 0)
    return g.cast(truths, x.dtype) if x.dtype == "uint8" else truths


@aten("logsumexp", "special_logsumexp")
def log_sum_exp(g: Builder, x: Value, dim: Dims, *, keepdim: bool = False) -> Value:
    return reduced(g.ReduceLogSumExp, as_float(g, x), dim, keepdim)


@aten("var", "std", "var_mean", "std_mean")
def variance(
    g: Builder,
    x: Value,
    *,
    node: Node,
    dim: Dims = None,
    unbiased: bool = True,
    correction: float | None = None,
    keepdim: bool = False,
) -> tuple[Value, Value]:
    wide, lost = widened(g, x), int(unbiased) if correction is None else correction
    centred = g.Sub(wide, mean(g, wide, dim=dim, keepdim=True))
    spread = mean(g, g.Mul(centred, centred), dim=dim, keepdim=keepdim)
    if lost:
        count = g.cast(count_of(g, x, axes_of(x, dim)), wide.dtype)
        spread = g.Mul(spread, g.Div(count, g.Max(g.Sub(count, lost), 0)))
    return g.cast(g.Sqrt(spread) if "std" in node.kind else spread, x.dtype), mean(g, x, dim=dim, keepdim=keepdim)


@aten("cumsum", "cumprod")
def running(g: Builder, x: Value, dim: int, *, node: Node, dtype: DType | None = None) -> Value:
    x = _accumulated(g, x, dtype)
    return (g.CumSum if name_of(node) == "cumsum" else g.CumProd)(x, axes_of(x, dim)[0]) if x.rank else x


@aten("linalg_vector_norm")
def vector_norm(
    g: Builder, x: Value, *, ord: float = 2, dim: Dims = None, keepdim: bool = False, dtype: DType | None = None
) -> Value:
    dtype = dtype or x.dtype
    wide = widened(g, g.cast(x, dtype))
    if ord == 0:
        y = total(g, g.cast(wide, BOOL), dim=dim, keepdim=keepdim)
    elif ord in (1, 2) and x.rank:
        y = reduced(g.ReduceL1 if ord == 1 else g.ReduceL2, wide, dim, keepdim)
    elif math.isinf(ord):
        y = reduced(g.ReduceMax if ord > 0 else g.ReduceMin, g.Abs(wide), dim, keepdim)
    else:
        powers = g.Pow(g.Abs(wide), g.const(ord, wide.dtype))
        y = g.Pow(total(g, powers, dim=dim, keepdim=keepdim), g.const(1 / ord, wide.dtype))
    return g.cast(y, dtype)


@aten("norm")
def norm(
    g: Builder, x: Value, *, p: float | None = 2, dim: Dims = None, keepdim: bool = False, dtype: DType | None = None
) -> Value:
    return vector_norm(g, x, ord=2 if p is None else p, dim=dim, keepdim=keepdim, dtype=dtype)


@aten("linalg_norm", "linalg_matrix_norm")
def vector_or_matrix_norm(
    g: Builder,
    x: Value,
    *,
    node: Node,
    ord: float | str | None = None,
    dim: Dims = None,
    keepdim: bool = False,
    dtype: DType | None = None,
) -> Value:
    dim = dim or ((-2, -1) if "matrix" in node.kind else None)
    if ord in (None, "fro"):
        return vector_norm(g, x, dim=dim, keepdim=keepdim, dtype=dtype)
    if isinstance(ord, str | None) or len(axes_of(x, dim)) != 1:
        raise Unsupported("of the norms of matrices, only Frobenius's is supported")
    return vector_norm(g, x, ord=ord, dim=dim, keepdim=keepdim, dtype=dtype)


@aten("dist")
def distance(g: Builder, x: Value, other: Value, *, p: float = 2) -> Value:
    return vector_norm(g, g.Sub(*as_floats(g, x, other)), ord=p)


@aten("pairwise_distance")
def paired_distances(
    g: Builder, a: Value, b: Value, *, p: float = 2, eps: float = 1e-6, keepdim: bool = False
) -> Value:
    return vector_norm(g, g.Add(g.Sub(*as_floats(g, a, b)), eps), ord=p, dim=-1, keepdim=keepdim)


@aten("cdist", "_cdist_forward", ignores=["compute_mode"])
def all_distances(g: Builder, a: Value, b: Value, *, p: float = 2) -> Value:
    return vector_norm(g, g.Sub(g.Unsqueeze(a, [-2]), g.Unsqueeze(b, [-3])), ord=p, dim=-1)


@aten("cosine_similarity")
def cosine(g: Builder, a: Value, b: Value, *, dim: int = 1, eps: float = 1e-8) -> Value:
    both = broadcast_together(g, as_floats(g, a, b))
    return total(g, g.Mul(*(g.Div(x, g.Max(vector_norm(g, x, dim=dim, keepdim=True), eps)) for x in both)), dim=dim)


@aten("pdist", "_pdist_forward")
def distances_between_rows(g: Builder, x: Value, *, p: float = 2) -> Value:
    rows = g.dim(x, 0)
    first, second = nonzero_by_axis(g, g.Less(positions(g, rows, trailing=1), positions(g, rows)))
    return vector_norm(g, g.Sub(g.Gather(x, first), g.Gather(x, second)), ord=p, dim=-1)
