"""One view of convolutions and matrix products, to change their weights without reading them yet."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.operation import Operation, Value
from mo.opset import Conv, ConvTranspose, Gemm, MatMul
from mo.toolkit.constants import holds_floats, is_small, varying_axes


class Weighted:
    """A node that computes `w @ x + bias` over the channels of `x`. The methods change `w` and `bias`."""

    def __init__(self, node: Operation[Conv | ConvTranspose | Gemm | MatMul]) -> None:
        self.node, self.op = node, node.op
        self.x, self.w = node.operands[:2]
        self.bias = node.input(2)
        self.axis = self.x.rank - 1 if isinstance(self.op, MatMul) else 1
        self.groups = self.op.group if isinstance(self.op, Conv | ConvTranspose) else 1
        self.outputs_first = isinstance(self.op, Conv) or (isinstance(self.op, Gemm) and bool(self.op.transB))

    @classmethod
    def of(cls, node: Operation) -> Weighted | None:
        if not isinstance(node.op, Conv | ConvTranspose | Gemm | MatMul) or not holds_floats(node.output):
            return None
        x, w = (value.type for value in node.operands[:2])
        if x.dims is None or not w.is_static or not w.size or (isinstance(node.op, MatMul) and w.rank != 2):
            return None
        return cls(node)

    @property
    def takes_bias(self) -> bool:
        return not isinstance(self.op, MatMul) or self.x.rank == 2

    @property
    def is_padded(self) -> bool:
        """Whether some results see less of the input than others, so that a shift of it is no bias."""
        if not isinstance(self.op, Conv):
            return isinstance(self.op, ConvTranspose)
        window = self.op.window(self.x.shape[2:], self.op.kernel(self.w.type))
        return any((axis.before, axis.after) != (0, 0) for axis in window)

    def obstacle(self, scales: bool) -> str | None:
        """Why the bias, or with `scales` also the weights, cannot be changed."""
        op, bias = self.op, self.bias
        if not self.w.is_constant:
            return "its weights are quantised or computed at run time"
        if bias and not (bias.is_constant and varying_axes(bias, 2) in ([], [1])):
            return "its bias is not one constant per channel"
        if isinstance(op, Gemm) and (op.alpha, op.beta, op.transA) != (1, 1, 0):
            return "it scales or transposes its operands"
        if scales and isinstance(op, Gemm | MatMul) and len(self.w.uses) > 1 and not is_small(self.w):
            return "its weights are shared, and too large to store twice"
        return None

    def scale_outputs(self, g: Builder, scale: Array, shift: Array) -> None:
        self._scale(g, scale, along_rows=self.outputs_first)
        if self.bias is not None:
            self.bias = self._new_bias(g, lambda bias: bias.reshape(-1) * scale + shift, self.bias)
        elif shift.any():
            self.bias = self._new_bias(g, lambda: shift)

    def scale_inputs(self, g: Builder, scale: Array, shift: Array) -> None:
        shifts, view = self._spread(shift, along_rows=not self.outputs_first), self._view
        summed = (2, 3) if self.outputs_first else (1, 3)

        def shifted(w: Array, bias: Array | float = 0) -> Array:
            total: Array = (w.reshape(view) * shifts).sum(summed).reshape(-1) + np.reshape(bias, -1)
            return total

        if shift.any():
            self.bias = self._new_bias(g, shifted, *filter(None, (self.w, self.bias)))
        self._scale(g, scale, along_rows=not self.outputs_first)

    def reorder_inputs(self, g: Builder, order: Array) -> None:
        axis = int(self.outputs_first)
        self.w = g.computed(self.w.type, lambda w: w.take(order, axis), self.w)

    def build(self, g: Builder) -> Value:
        if not isinstance(self.op, MatMul) or self.bias is None:
            return g.apply(self.op, self.x, self.w, self.bias)
        return g.Gemm(self.x, self.w, self.bias) if self.takes_bias else g.Add(g.MatMul(self.x, self.w), self.bias)

    @property
    def _view(self) -> tuple[int, int, int, int]:
        """The weights as `[group, row, column, place in the kernel]`."""
        rows, columns, *kernel = self.w.type.static_shape
        return self.groups, rows // self.groups, columns, math.prod(kernel)

    def _spread(self, vector: Array, along_rows: bool) -> Array:
        if vector.size == 1:
            return vector
        return vector.reshape((self.groups, -1, 1, 1) if along_rows else (self.groups, 1, -1, 1))

    def _scale(self, g: Builder, scale: Array, along_rows: bool) -> None:
        factors, view = self._spread(scale, along_rows), self._view

        def scaled(w: Array) -> Array:
            # With `out`, NumPy widens to float64 a few elements at a time.
            return np.multiply(w.reshape(view), factors, out=np.empty(view, w.dtype), casting="unsafe")

        if (scale != 1).any():
            self.w = g.computed(self.w.type, scaled, self.w)

    def _new_bias(self, g: Builder, compute: Callable[..., Array], *sources: Value) -> Value:
        count = self.groups * self._view[1 if self.outputs_first else 2]
        return g.computed(
            self.w.type.with_shape([count]), lambda *arrays: np.broadcast_to(compute(*arrays), count), *sources
        )
