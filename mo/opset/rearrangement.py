"""Ops that move elements between axes or along one, or blank some by their position."""

from __future__ import annotations

from typing import Any

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, agree, unknown_shape
from mo.graph.operation import Value
from mo.graph.types import INT64, TensorType
from mo.opset.bases import ChannelsFirst, Movement, positions
from mo.utils.error import ShapeError


class _Blocks(Movement, ChannelsFirst, abstract=True):
    """Trades channels for blocks of pixels. In the channel index the block is major (DCR) or minor (CRD)."""

    blocksize: int
    mode: str = "DCR"

    def _check(self, x: TensorType) -> None:
        if self.mode not in ("DCR", "CRD"):
            raise ShapeError(f"'{self.mode}' is no order of channels")
        if x.rank != 4 or self.blocksize < 1:
            raise ShapeError("it needs an input of rank 4 and a positive block size")

    def infer_unranked(self, x: TensorType) -> TensorType:
        return x.with_shape(unknown_shape(4))

    def steps(self, n: Any, c: Any, h: Any, w: Any) -> tuple[list[Any], list[int]]:
        """Six axes to split the input into, and their new order. Each size is the smaller of the two forms'."""
        raise NotImplementedError

    def evaluate(self, x: Array) -> Array:
        shape = self.infer(TensorType(x.dtype, x.shape)).static_shape
        split, order = self.steps(*map(min, x.shape, shape))
        return x.reshape(split).transpose(order).reshape(shape)

    def expand(self, g: Builder, x: Value) -> Value:
        n, c, h, w = (g.dim(x, axis) for axis in range(4))
        block = self.blocksize
        if isinstance(self, DepthToSpace):
            c = g.Div(c, block**2)
            shape = g.vector(n, c, g.Mul(h, block), g.Mul(w, block))
        else:
            h, w = g.Div(h, block), g.Div(w, block)
            shape = g.vector(n, g.Mul(c, block**2), h, w)
        split, order = self.steps(n, c, h, w)
        return g.Reshape(g.Transpose(g.Reshape(x, g.vector(*split)), perm=order), shape)


def _divided(size: Dim, divisor: int) -> Dim:
    agree(size % divisor, 0, f"the remainder of {size} by {divisor}")
    return size // divisor


class DepthToSpace(_Blocks):
    def infer(self, x: TensorType) -> TensorType:
        self._check(x)
        n, c, h, w = x.shape
        return x.with_shape((n, _divided(c, self.blocksize**2), h * self.blocksize, w * self.blocksize))

    def steps(self, n: Any, c: Any, h: Any, w: Any) -> tuple[list[Any], list[int]]:
        block = self.blocksize
        if self.mode == "DCR":
            return [n, block, block, c, h, w], [0, 3, 4, 1, 5, 2]
        return [n, c, block, block, h, w], [0, 1, 4, 2, 5, 3]


class SpaceToDepth(_Blocks):
    def infer(self, x: TensorType) -> TensorType:
        self._check(x)
        n, c, h, w = x.shape
        return x.with_shape((n, c * self.blocksize**2, _divided(h, self.blocksize), _divided(w, self.blocksize)))

    def steps(self, n: Any, c: Any, h: Any, w: Any) -> tuple[list[Any], list[int]]:
        order = [0, 3, 5, 1, 2, 4] if self.mode == "DCR" else [0, 1, 3, 5, 2, 4]
        return [n, c, h, self.blocksize, w, self.blocksize], order


class ReverseSequence(Movement):
    """Reverses the first `lengths[i]` steps of sample `i`."""

    batch_axis: int = 1
    time_axis: int = 0

    def infer(self, x: TensorType, lengths: TensorType) -> TensorType:
        if {self.batch_axis, self.time_axis} != {0, 1} or x.rank < 2 or lengths.rank != 1:
            raise ShapeError("batch and time must be the first two axes, and the lengths a vector")
        agree(x.shape[self.batch_axis], lengths.shape[0], "it needs one length for each sample")
        return x

    def evaluate(self, x: Array, lengths: Array) -> Array:
        result = x.copy()
        for sample, length in zip(np.moveaxis(result, self.batch_axis, 0), lengths.tolist()):
            sample[:length] = sample[:length][::-1]
        return result

    def label_axes(self, x: TensorType, lengths: TensorType) -> Axes:
        axes = Axes.across([self.time_axis], x)
        return axes._replace(operands=[*axes.operands, [self.batch_axis]])


class Trilu(Movement):
    """Zeroes each matrix below (`upper`) or above a diagonal, which lies `k` places above the main one."""

    upper: int = 1

    def infer(self, x: TensorType, k: TensorType | None = None) -> TensorType:
        if x.rank < 2:
            raise ShapeError("it needs matrices")
        return x

    def evaluate(self, x: Array, k: Array | None = None) -> Array:
        return (np.triu if self.upper else np.tril)(x, 0 if k is None else k.item())

    def expand(self, g: Builder, x: Value, k: Value | None = None) -> Value:
        rows, columns = positions(g, g.dim(x, -2), trailing=1), positions(g, g.dim(x, -1))
        diagonal = rows if k is None else g.Add(rows, g.Reshape(g.cast(k, INT64), []))
        return g.Where((g.GreaterOrEqual if self.upper else g.LessOrEqual)(columns, diagonal), x, 0)
