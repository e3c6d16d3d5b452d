"""Base classes and helpers that several families share."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, broadcast, broadcast_pairs
from mo.graph.op import EVERY_OPERAND, Cost, Op
from mo.graph.operation import Value
from mo.graph.types import INT64, UNKNOWN, DType, TensorType, normal_axis


class Elementwise(Op, abstract=True):
    """Each result element depends on one element of each operand, after NumPy-style broadcasting."""

    same_dtype: ClassVar[Sequence[int]] = EVERY_OPERAND

    def result_dtype(self, *inputs: Any) -> DType:
        peers = (x.dtype for port, x in enumerate(inputs) if x is not None and port in self.same_dtype)
        return next((dtype for dtype in peers if dtype != UNKNOWN), UNKNOWN)

    def infer(self, *inputs: TensorType | None) -> TensorType:
        return TensorType(self.result_dtype(*inputs), broadcast(*(x.shape for x in inputs if x is not None)))

    def infer_unranked(self, *inputs: TensorType | None) -> TensorType:
        return TensorType(self.result_dtype(*inputs))

    def cost(self, *inputs: TensorType | None) -> Cost:
        return Cost(flops=self.infer(*inputs).size)

    def label_axes(self, *inputs: TensorType | None) -> Axes:
        return Axes.across((), *inputs, broadcasts=True, reordering=Reordering(len(inputs)))


class Unary(Elementwise, abstract=True):
    """An elementwise op with a single operand."""

    def infer(self, x: TensorType) -> TensorType:  # type: ignore[override]
        return x.with_dtype(self.result_dtype(x))


class RealFunction(Unary, abstract=True):
    """A unary op that is defined on floats alone."""

    takes_only_floats = True


class Binary(Elementwise, abstract=True):
    """An elementwise op with exactly two operands."""

    def infer(self, a: TensorType, b: TensorType) -> TensorType:  # type: ignore[override]
        return super().infer(a, b)

    def equal_dims(self, a: TensorType, b: TensorType) -> list[tuple[Dim, Dim]]:
        return broadcast_pairs(a.shape, b.shape)


class Movement(Op, abstract=True):
    """Base of the ops that only select or rearrange elements, and so cost no arithmetic."""

    is_reproducible = True

    def cost(self, *inputs: TensorType | None) -> Cost:
        return Cost()


class ChannelsFirst(Op, abstract=True):
    """Base of the layers that take `[batch, channels, ...]`, and treat each sample alone."""

    def label_axes(self, x: TensorType, *others: TensorType | None) -> Axes:
        return Axes.across(range(1, x.rank), x)


class AlongAxis(Op, abstract=True):
    """Base of the ops that work across one axis of their only operand, and keep its shape."""

    axis: int = -1

    def infer(self, x: TensorType) -> TensorType:
        normal_axis(self.axis, x.rank)
        return x

    def label_axes(self, x: TensorType) -> Axes:
        return Axes.across([self.axis], x, reordering=Reordering(attribute="axis"))


def on_dims(function: Callable[..., Dim], *operands: TensorType) -> Array | None:
    """A function applied to each set of symbolic elements, for an elementwise op's `propagate`."""
    elements = [operand.known_elements for operand in operands]
    if any(each is None for each in elements):
        return None
    return np.asarray(np.frompyfunc(function, len(elements), 1)(*elements), object)


def positions(g: Builder, count: Value, trailing: int = 0) -> Value:
    """The numbers from 0 up to `count`, followed by `trailing` axes of size 1."""
    numbers = g.Range(0, g.cast(count if count.type.dims == () else g.Reshape(count, []), INT64), 1)
    return g.Unsqueeze(numbers, range(1, trailing + 1)) if trailing else numbers
