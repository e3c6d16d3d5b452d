"""Pooling within regions of interest."""

from __future__ import annotations

from itertools import pairwise, product

import numpy as np

from mo.graph.axes import Axes
from mo.graph.constants import Array
from mo.graph.dims import agree, unknown
from mo.graph.op import Cost, Op
from mo.graph.types import TensorType
from mo.utils.error import ShapeError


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
        for index, (left, top, right, bottom) in enumerate(np.trunc(scaled + np.copysign(0.5, scaled)).astype(int)):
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


def _cells(first: int, last: int, count: int) -> list[slice]:
    # Runtimes round these edges in single precision.
    edges = np.arange(count + 1, dtype=np.float32) * (np.float32(max(last - first + 1, 1)) / np.float32(count))
    return [slice(max(first + int(a), 0), max(first + int(np.ceil(b)), 0)) for a, b in pairwise(edges)]
