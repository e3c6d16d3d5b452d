"""The determinant."""

from __future__ import annotations

from typing import Any

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import agree
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import FLOAT64, TensorType
from mo.utils.error import ShapeError, Unsupported

# The expansion takes some twenty nodes for each row.
MOST_ROWS = 128


class Det(Op):
    """The determinant of each matrix in the last two axes."""

    def infer(self, x: TensorType) -> TensorType:
        if x.rank < 2:
            raise ShapeError("it needs matrices")
        agree(x.shape[-2], x.shape[-1], "the matrices are not square")
        return x.with_shape(x.shape[:-2])

    def evaluate(self, x: Array) -> Any:
        return np.linalg.det(x.astype(FLOAT64))

    def cost(self, x: TensorType) -> Cost:
        return Cost(macs=x.size * x.shape[-1] // 3)

    def label_axes(self, x: TensorType) -> Axes:
        return Axes.reducing([-2, -1], x, keep=False)

    def expand(self, g: Builder, x: Value) -> Value:
        """Gaussian elimination. Each step takes out the row with the largest first entry, and the first column."""
        if not 0 < (size := x.type.static_dim(-1)) <= MOST_ROWS:
            raise Unsupported(f"only matrices of 1 to {MOST_ROWS} rows are supported")
        result = g.const(1, x.dtype)
        for rows in range(size, 1, -1):
            chosen = g.ArgMax(g.Abs(g.Slice(x, [0], [1], [-1])), axis=-2)
            is_chosen = g.Equal(chosen, np.arange(rows)[:, None])
            pivot_row = g.ReduceSum(g.Where(is_chosen, x, 0), [-2])
            swapped = g.Where(is_chosen, g.Slice(x, [0], [1], [-2]), x)
            pivot, tail = g.Split(pivot_row, [1, rows - 1], axis=-1)
            heads, tails = g.Split(g.Slice(swapped, [1], [rows], [-2]), [1, rows - 1], axis=-1)
            x = g.Sub(tails, g.Mul(g.Div(heads, g.Where(g.Equal(pivot, 0), 1, pivot)), tail))
            result = g.Mul(result, g.Where(g.Equal(chosen, 0), pivot, g.Neg(pivot)))
        return g.Squeeze(g.Mul(result, x), [-2, -1])
