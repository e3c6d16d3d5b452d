"""Pooling within regions of interest."""

from __future__ import annotations

import math
from itertools import pairwise, product

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import agree, unknown
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.opset.arithmetic import round_half_away
from mo.opset.bases import positions
from mo.utils.error import ShapeError

_LEAST_SIDE = 0.1


class MaxRoiPool(Op):
    """The maximum in each cell of a grid over each region. A region is a row of image, x1, y1, x2, y2."""

    pooled_shape: tuple[int, ...]
    spatial_scale: float = 1.0
    same_dtype = (0, 1)

    def infer(self, x: TensorType, regions: TensorType) -> TensorType:
        if (x.rank, regions.rank, len(self.pooled_shape)) != (4, 2, 2) or min(self.pooled_shape) < 1:
            raise ShapeError("it needs images, a matrix of regions, and a grid with a height and a width")
        agree(regions.shape[1], 5, "a region must have five numbers")
        return x.with_shape((regions.shape[0], x.shape[1], *self.pooled_shape))

    def infer_unranked(self, x: TensorType, regions: TensorType) -> TensorType:
        return x.with_shape((unknown(), unknown(), *self.pooled_shape))

    def evaluate(self, x: Array, regions: Array) -> Array:
        y = np.zeros((len(regions), x.shape[1], *self.pooled_shape), x.dtype)
        scaled = regions[:, 1:] * np.float32(self.spatial_scale)
        for index, (left, top, right, bottom) in enumerate(_rounded(scaled).astype(int)):
            rows, columns = _cells(top, bottom, self.pooled_shape[0]), _cells(left, right, self.pooled_shape[1])
            for (i, row), (j, column) in product(enumerate(rows), enumerate(columns)):
                if (cell := x[int(regions[index, 0]), :, row, column]).size:
                    y[index, :, i, j] = cell.max((1, 2))
        return y

    def cost(self, x: TensorType, regions: TensorType) -> Cost:
        """One comparison per result: the cells' sizes depend on the data."""
        return Cost(flops=self.infer(x, regions).size)

    def label_axes(self, x: TensorType, regions: TensorType) -> Axes:
        return Axes(["nchw", "rk"], ["rcyx"])


class PSROIPooling(Op):
    """The mean in each cell of a square grid over each region, where every cell reads channels of its own.

    The images have `output_dim * group_size**2` channels, in that order. Regions are those of `MaxRoiPool`, but are
    rounded before they are scaled.
    """

    output_dim: int
    group_size: int
    spatial_scale: float = 1.0
    standard = False
    same_dtype = (0, 1)

    def infer(self, x: TensorType, regions: TensorType) -> TensorType:
        if (x.rank, regions.rank) != (4, 2) or min(self.output_dim, self.group_size) < 1:
            raise ShapeError("it needs images, a matrix of regions, and at least one output and one cell")
        agree(regions.shape[1], 5, "a region must have five numbers")
        agree(x.shape[1], self.output_dim * self.group_size**2, "there is not one channel per output and cell")
        return x.with_shape((regions.shape[0], self.output_dim, self.group_size, self.group_size))

    def infer_unranked(self, x: TensorType, regions: TensorType) -> TensorType:
        return x.with_shape((unknown(), self.output_dim, self.group_size, self.group_size))

    def evaluate(self, x: Array, regions: Array) -> Array:
        count = self.group_size
        grids = x.reshape(len(x), self.output_dim, count, count, *x.shape[2:])
        y = np.zeros((len(regions), self.output_dim, count, count), x.dtype)
        corners = (_rounded(regions[:, 1:]) + np.array([0, 0, 1, 1], np.float32)) * np.float32(self.spatial_scale)
        steps = np.maximum(corners[:, 2:] - corners[:, :2], np.float32(_LEAST_SIDE)) / np.float32(count)
        edges = np.arange(count + 1, dtype=np.float32) * steps[..., None] + corners[:, :2, None]
        for index, both in enumerate(edges):
            columns, rows = (_between(along) for along in both)
            for (i, row), (j, column) in product(enumerate(rows), enumerate(columns)):
                if (cell := grids[int(regions[index, 0]), :, i, j, row, column]).size:
                    y[index, :, i, j] = cell.mean((1, 2))
        return y

    def cost(self, x: TensorType, regions: TensorType) -> Cost:
        """One addition per result: the cells' sizes depend on the data."""
        return Cost(flops=self.infer(x, regions).size)

    def label_axes(self, x: TensorType, regions: TensorType) -> Axes:
        return Axes(["nchw", "rk"], ["rdyx"])

    def expand(self, g: Builder, x: Value, regions: Value) -> Value:
        """Sums with weights that are 0 outside a cell: first along the width, then along the height and the batch."""
        count, (images, corners) = self.group_size, g.Split(g.Transpose(regions), [1, 4])
        corners = g.Mul(g.Add(round_half_away(g, corners), [[0], [0], [1], [1]]), self.spatial_scale)
        left, top, right, bottom = g.Split(corners, [1] * 4)
        rows, columns = self._weights(g, top, bottom, g.dim(x, 2)), self._weights(g, left, right, g.dim(x, 3))
        batch, height, width = g.dim(x, 0), g.dim(x, 2), g.dim(x, 3)
        planes = g.Transpose(g.Reshape(x, g.vector(-1, count, height, width)), perm=[1, 0, 2, 3])
        sums = g.MatMul(g.Reshape(planes, g.vector(count, -1, width)), columns)
        sums = g.Reshape(sums, g.vector(count, batch, self.output_dim, count, height, g.dim(regions, 0)))
        is_own = g.Equal(g.Reshape(g.cast(positions(g, batch), x.dtype), [-1, 1, 1, 1, 1]), g.Floor(images))
        means = g.ReduceSum(g.Mul(sums, g.Mul(g.cast(is_own, x.dtype), rows)), [1, 4], keepdims=0)
        return g.Transpose(means, perm=[3, 1, 2, 0])

    def _weights(self, g: Builder, start: Value, end: Value, size: Value) -> Value:
        """What each pixel along one axis counts in each cell, as `[cells, pixels, regions]`."""
        step = g.Div(g.Max(g.Sub(end, start), _LEAST_SIDE), self.group_size)
        cells = np.arange(self.group_size).reshape(-1, 1, 1)
        first, last = g.Floor(g.Add(g.Mul(step, cells), start)), g.Ceil(g.Add(g.Mul(step, cells + 1), start))
        pixels = g.Unsqueeze(g.cast(positions(g, size), start.dtype), [1])
        inside = g.cast(g.And(g.GreaterOrEqual(pixels, first), g.Less(pixels, last)), start.dtype)
        return g.Div(inside, g.Max(g.ReduceSum(inside, [1]), 1))


def _rounded(x: Array) -> Array:
    """Halves go away from zero."""
    return np.asarray(np.trunc(x + np.copysign(0.5, x, dtype=np.float64)), x.dtype)


def _between(edges: Array, first: int = 0) -> list[slice]:
    return [slice(max(first + math.floor(a), 0), max(first + math.ceil(b), 0)) for a, b in pairwise(edges)]


def _cells(first: int, last: int, count: int) -> list[slice]:
    # Runtimes round these edges in single precision.
    edges = np.arange(count + 1, dtype=np.float32) * (np.float32(max(last - first + 1, 1)) / np.float32(count))
    return _between(edges, first)
