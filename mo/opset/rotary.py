"""The position encoding that goes with attention."""

from __future__ import annotations

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import agree
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import FLOAT32, TensorType
from mo.opset.attention import shape_by_head


class RotaryEmbedding(Op):
    """Rotates pairs of each head's first elements: neighbours if `interleaved`, else one from each half.

    Operands: x, cosines, sines, and the positions whose rows of those to use. Without positions, cosines and sines are
    `[batch, steps, pairs]`, where the first two may be 1.
    """

    interleaved: int = 0
    num_heads: int | None = None
    # Not ONNX's. Cosines and sines have an entry for each element, so those of a pair may differ.
    per_element: bool = False
    rotary_embedding_dim: int = 0
    same_dtype = (0, 1, 2)

    def infer(self, x: TensorType, cos: TensorType, sin: TensorType, positions: TensorType | None = None) -> TensorType:
        size = self.rotary_embedding_dim or shape_by_head(x, self.num_heads)[3]
        agree(cos.shape[-1] * (1 if self.per_element else 2), size, "there is not one angle per pair")
        return x

    def label_axes(self, x: TensorType, cos: TensorType, sin: TensorType, *positions: TensorType) -> Axes | None:
        """With positions, it is judged by its expansion."""
        labels = ["batch", "head", "step", None] if x.rank == 4 else ["batch", "step", None]
        rows = ([label if size != 1 else None for label, size in zip(("batch", "step"), t.shape)] for t in (cos, sin))
        return None if positions else Axes([labels, *([*row, None] for row in rows)], [labels])

    def cost(self, x: TensorType, *others: TensorType) -> Cost:
        return Cost(flops=3 * x.size)

    def evaluate(self, x: Array, cos: Array, sin: Array, positions: Array | None = None) -> Array:
        y = x.astype(np.promote_types(x.dtype, FLOAT32))
        y = y if x.ndim == 4 else y.reshape(*x.shape[:2], self.num_heads or 1, -1)
        width = self.rotary_embedding_dim or y.shape[3]
        halves = slice(0, width // 2), slice(width // 2, width)
        first, second = (slice(0, width, 2), slice(1, width, 2)) if self.interleaved else halves
        cos, sin = (np.expand_dims(t if positions is None else t[positions], 5 - x.ndim) for t in (cos, sin))
        of_a, of_b = (first, second) if self.per_element else (slice(None),) * 2
        a, b = y[..., first], y[..., second]
        a[...], b[...] = a * cos[..., of_a] - b * sin[..., of_a], b * cos[..., of_b] + a * sin[..., of_b]
        return y.reshape(x.shape)

    def expand(self, g: Builder, x: Value, cos: Value, sin: Value, positions: Value | None = None) -> Value:
        _, heads, _, _ = shape = shape_by_head(x.type, self.num_heads)
        size = x.type.with_shape(shape).static_dim(3)
        width = self.rotary_embedding_dim or size
        cos, sin = (self._spread(g.sharing(), table, positions, 5 - x.rank) for table in (cos, sin))
        y = x if x.rank == 4 else g.Reshape(x, [0, 0, heads, size])
        y, *rest = (y,) if width == size else g.Split(y, [width, size - width], axis=3)
        y = g.Add(g.Mul(y, cos), g.Mul(self.turned(g, y, width // 2), sin))
        y = g.Concat(y, *rest, axis=-1) if rest else y
        return y if x.rank == 4 else g.Reshape(y, [0, 0, heads * size])

    def _spread(self, g: Builder, table: Value, positions: Value | None, head_axis: int) -> Value:
        table = g.Gather(table, positions) if positions else table
        if not self.per_element and self.interleaved:
            table = g.Gather(table, np.arange(table.type.static_dim(2)).repeat(2), axis=2)
        elif not self.per_element:
            table = g.Concat(table, table, axis=2)
        return g.Unsqueeze(table, [head_axis])

    def turned(self, g: Builder, x: Value, pairs: int) -> Value:
        """Each pair `(a, b)` as `(-b, a)`."""
        if not self.interleaved:
            a, b = g.Split(x, [pairs, pairs], axis=3)
            return g.Concat(g.Neg(b), a, axis=3)
        a, b = g.Split(g.Reshape(x, [0, 0, 0, pairs, 2]), [1, 1], axis=4)
        return g.Reshape(g.Concat(g.Neg(b), a, axis=4), [0, 0, 0, 2 * pairs])
