"""Matrix products."""

from collections.abc import Sequence

from mo.plugin import Builder, Value
from mo.toolkit import affine, dense, move_axis

from .dialect import protobuf_form, translates


@translates("matmul", "bmm")
def matrix_product(
    g: Builder, x: Value, y: Value, *, transpose_x: bool = False, transpose_y: bool = False, alpha: float = 1.0
) -> Value:
    def oriented(operand: Value, is_transposed: bool) -> Value:
        return move_axis(g, operand, -1, -2) if is_transposed and operand.rank > 1 else operand

    return affine(g, g.MatMul(oriented(x, transpose_x), oriented(y, transpose_y)), alpha)


@protobuf_form.translates("mul", ignores=["scale_x", "scale_y", "scale_out"])
def flat_product(g: Builder, x: Value, y: Value, *, x_num_col_dims: int = 1, y_num_col_dims: int = 1) -> Value:
    """So many leading axes of each operand make its rows."""
    product = g.MatMul(g.Flatten(x, axis=x_num_col_dims), g.Flatten(y, axis=y_num_col_dims))
    return g.Reshape(product, g.vector(g.Shape(x, end=x_num_col_dims), g.Shape(y, start=y_num_col_dims)))


@translates("linear_v2")
def linear(g: Builder, x: Value, weights: Value, bias: Value, *, transpose_weight: bool = False) -> Value:
    return dense(g, x, weights, bias, transposed=transpose_weight)


@translates("addmm")
def add_product(g: Builder, term: Value, x: Value, y: Value, *, alpha: float = 1.0, beta: float = 1.0) -> Value:
    return g.Gemm(x, y, term, alpha=alpha, beta=beta)


@translates("dot")
def dot(g: Builder, x: Value, y: Value) -> Value:
    return g.ReduceSum(g.Mul(x, y), [-1], keepdims=0)


@translates("einsum")
def einsum(g: Builder, operands: Sequence[Value], *, equation: str) -> Value:
    return g.Einsum(*operands, equation=equation)
