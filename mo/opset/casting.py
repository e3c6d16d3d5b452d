"""Changes of element type."""

from __future__ import annotations

from typing import Any

from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.op import Cost
from mo.graph.operation import Value
from mo.graph.types import UNKNOWN, DType, TensorType, is_float
from mo.opset.bases import Movement, Unary
from mo.utils.error import ShapeError, Unsupported


def holds_any_size(dtype: DType) -> bool:
    """Whether arithmetic on sizes is free of overflow in this type, so that it can be followed symbolically."""
    return dtype.kind == "i" and dtype.itemsize >= 4


class Cast(Unary):
    """Converts to the NumPy type `to`. Floats become integers by truncation."""

    to: DType
    symbolic = (0,)
    is_reproducible = True

    def result_dtype(self, *inputs: Any) -> DType:
        return self.to

    @property
    def is_discontinuous(self) -> bool:
        return not is_float(self.to)

    @property
    def magnifies_errors(self) -> bool:
        return not is_float(self.to)

    def evaluate(self, x: Array) -> Array:
        return x.astype(self.to)

    def propagate(self, x: TensorType) -> Array | None:
        return x.symbols if holds_any_size(self.to) else None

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


class BitCast(Movement):
    """The same bits as another type of the same width."""

    to: DType

    def infer(self, x: TensorType) -> TensorType:
        if x.dtype != UNKNOWN and x.dtype.itemsize != self.to.itemsize:
            raise ShapeError(f"{x.dtype} and {self.to} differ in width")
        return x.with_dtype(self.to)

    def evaluate(self, x: Array) -> Array:
        return x.view(self.to)

    def label_axes(self, x: TensorType) -> Axes:
        return Axes.across((), x, reordering=Reordering())

    def expand(self, g: Builder, x: Value) -> Value:
        if x.dtype != self.to and not {x.dtype.kind, self.to.kind} <= set("iub"):
            raise Unsupported("arithmetic cannot reach every bit of a float")
        return g.cast(x, self.to)
