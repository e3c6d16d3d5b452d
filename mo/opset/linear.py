"""Matrix products."""

from __future__ import annotations

from typing import Any

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, agree, broadcast, unknown_shape
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.utils.error import ShapeError


class MatMul(Op):
    """NumPy's `matmul`: leading axes broadcast, and either operand may be a vector."""

    same_dtype = (0, 1)
    reads_weights = True
    multiplies_matrices = True

    def infer(self, a: TensorType, b: TensorType) -> TensorType:
        if not a.rank or not b.rank:
            raise ShapeError("a scalar is no operand of a matrix product")
        agree(a.shape[-1], b.shape[-2 if b.rank > 1 else 0], "the inner sizes differ")
        columns = b.shape[-1:] if b.rank > 1 else ()
        return a.with_shape(broadcast(a.shape[:-2], b.shape[:-2]) + a.shape[-2:-1] + columns)

    def evaluate(self, a: Array, b: Array) -> Any:
        return np.matmul(a, b)

    def cost(self, a: TensorType, b: TensorType) -> Cost:
        return Cost(macs=self.infer(a, b).size * a.shape[-1])

    def label_axes(self, a: TensorType, b: TensorType) -> Axes:
        rows, columns = ["row"] * (a.rank > 1), ["column"] * (b.rank > 1)
        left, right, result = (range(2 - rank, 0) for rank in (a.rank, b.rank, max(a.rank, b.rank)))
        return Axes([[*left, *rows, None], [*right, None, *columns]], [[*result, *rows, *columns]], broadcasts=True)

    def contracted_dims(self, a: TensorType, b: TensorType) -> list[tuple[Dim, Dim]]:
        return [(a.shape[-1], b.shape[-2:][0])]


class Gemm(Op):
    """`alpha * a @ b + beta * c` on matrices, either of which may be transposed first."""

    alpha: float = 1.0
    beta: float = 1.0
    transA: int = 0
    transB: int = 0
    same_dtype = (0, 1, 2)
    reads_weights = True
    multiplies_matrices = True

    def infer(self, a: TensorType, b: TensorType, c: TensorType | None = None) -> TensorType:
        if (a.rank, b.rank) != (2, 2):
            raise ShapeError("both factors must be matrices")
        rows, inner = a.shape[::-1] if self.transA else a.shape
        other_inner, columns = b.shape[::-1] if self.transB else b.shape
        agree(inner, other_inner, "the inner sizes differ")
        result = a.with_shape((rows, columns))
        if c is not None and result.with_shape(broadcast(result.shape, c.shape)).contradicts(result):
            raise ShapeError("the addend is larger than the product")
        return result

    def infer_unranked(self, a: TensorType, b: TensorType, c: TensorType | None = None) -> TensorType:
        ranked_a, ranked_b = (x if x.dims is not None else x.with_shape(unknown_shape(2)) for x in (a, b))
        return self.infer(ranked_a, ranked_b)

    def evaluate(self, a: Array, b: Array, c: Array | None = None) -> Any:
        product = (a.T if self.transA else a) @ (b.T if self.transB else b)
        product = product if self.alpha == 1 else product * self.alpha
        return product if c is None else product + (c if self.beta == 1 else c * self.beta)

    def cost(self, a: TensorType, b: TensorType, c: TensorType | None = None) -> Cost:
        return Cost(macs=self.infer(a, b).size * a.shape[0 if self.transA else 1])

    def label_axes(self, a: TensorType, b: TensorType, c: TensorType | None = None) -> Axes:
        factors = "ki" if self.transA else "ik", "jk" if self.transB else "kj"
        return Axes([*factors, "ij"[2 - c.rank :] if c else ""], ["ij"], broadcasts=True)

    def contracted_dims(self, a: TensorType, b: TensorType, c: TensorType | None = None) -> list[tuple[Dim, Dim]]:
        return [(a.shape[0 if self.transA else 1], b.shape[1 if self.transB else 0])]

    def expand(self, g: Builder, a: Value, b: Value, c: Value | None = None) -> Value:
        return self.finish(g, g.MatMul(g.Transpose(a) if self.transA else a, g.Transpose(b) if self.transB else b), c)

    def finish(self, g: Builder, product: Value, c: Value | None) -> Value:
        """The steps after the product."""
        product = product if self.alpha == 1 else g.Mul(product, self.alpha)
        return product if c is None else g.Add(product, c if self.beta == 1 else g.Mul(c, self.beta))
