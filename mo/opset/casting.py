"""Changes of element type."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from mo.graph.constants import Array
from mo.graph.op import Cost
from mo.graph.operation import Value
from mo.graph.types import DType, TensorType
from mo.opset.bases import Movement, Unary

if TYPE_CHECKING:
    from mo.graph.builder import Builder


class Cast(Unary):
    """Converts to the NumPy type `to`. Floats become integers by truncation."""

    to: DType
    symbolic = (0,)

    def result_dtype(self, *inputs: Any) -> DType:
        return self.to

    def evaluate(self, x: Array) -> Array:
        return x.astype(self.to)

    def propagate(self, x: TensorType) -> Array | None:
        holds_any_size = self.to.kind == "i" and self.to.itemsize >= 4
        return x.symbols if holds_any_size else None

    def cost(self, *inputs: TensorType | None) -> Cost:
        return Cost()


class CastLike(Movement):
    """Converts to the element type of the second operand. Needed only while that type is not known."""

    def infer(self, x: TensorType, like: TensorType) -> TensorType:
        return x.with_dtype(like.dtype)

    def evaluate(self, x: Array, like: Array) -> Array:
        return x.astype(like.dtype)

    def expand(self, g: Builder, x: Value, like: Value) -> Value:
        return g.cast(x, like.dtype)
