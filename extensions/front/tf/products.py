"""Products of matrices and vectors."""

from mo.plugin import Builder, DType, Value
from mo.toolkit import move_axis

from .dialect import tf
from .operands import require_rank


@tf.translates("MatMul", ignores=("grad_?",))
def matmul(g: Builder, a: Value, b: Value, *, transpose_a: bool = False, transpose_b: bool = False) -> Value:
    require_rank(a, 2, 2)
    require_rank(b, 2, 2)
    return batch_matmul(g, a, b, adj_x=transpose_a, adj_y=transpose_b)


@tf.translates("BatchMatMul", "BatchMatMulV2", "BatchMatMulV3", ignores=("grad_?", "Ta", "Tb"))
def batch_matmul(
    g: Builder, a: Value, b: Value, *, adj_x: bool = False, adj_y: bool = False, Tout: DType | None = None
) -> Value:
    def matrices(x: Value, swapped: bool) -> Value:
        require_rank(x, 2)
        return g.cast(move_axis(g, x, -1, -2) if swapped else x, Tout or x.dtype)

    return g.MatMul(matrices(a, adj_x), matrices(b, adj_y))


@tf.translates("Einsum")
def einsum(g: Builder, *operands: Value, equation: str) -> Value:
    return g.Einsum(*operands, equation=equation)


@tf.translates("Cross")
def cross(g: Builder, a: Value, b: Value) -> Value:
    def product(first: list[int], second: list[int]) -> Value:
        return g.Mul(g.Gather(a, first, axis=-1), g.Gather(b, second, axis=-1))

    return g.Sub(product([1, 2, 0], [2, 0, 1]), product([2, 0, 1], [1, 2, 0]))
