"""Ops that read an image between its elements."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import agree, unknown_shape
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import FLOAT32, INT64, TensorType
from mo.opset.resize import cubic
from mo.utils.error import ShapeError, Unsupported

# What is read along one axis: indices and their weights, each `[batch, points]`.
Taps: TypeAlias = Sequence[tuple[Array, Array]]

_CUBIC_COEFFICIENT = -0.75
_GRID_MODES = ("nearest", "linear", "cubic")
_GRID_PADDINGS = ("zeros", "border", "reflection")


def linear_taps(positions: Array) -> Taps:
    below = np.floor(positions)
    return [(below, below + 1 - positions), (below + 1, positions - below)]


def sample(x: Array, axes: Sequence[Taps]) -> Array:
    """`[batch, channels, points]` from `[batch, channels, *sizes]`. What lies outside counts as 0."""
    flat, total = x.reshape(*x.shape[:2], math.prod(x.shape[2:])), np.zeros(())
    for corner in itertools.product(*axes):
        indices = [index.astype(INT64) for index, _ in corner]
        inside = np.all([(index >= 0) & (index < size) for index, size in zip(indices, x.shape[2:])], 0)
        read = np.take_along_axis(flat, np.ravel_multi_index(indices, x.shape[2:], "clip")[:, None], 2)
        total = total + np.where(inside[:, None], read, 0) * np.prod([weight for _, weight in corner], 0)[:, None]
    return total


class GridSample(Op):
    """Reads x at the points of a grid `[batch, *result, axes]`. Coordinates run from -1 to 1, the last axis first."""

    align_corners: int = 0
    mode: str = "linear"
    padding_mode: str = "zeros"

    def infer(self, x: TensorType, grid: TensorType) -> TensorType:
        if self.mode not in _GRID_MODES or self.padding_mode not in _GRID_PADDINGS:
            raise ShapeError(f"its mode '{self.mode}' or its padding '{self.padding_mode}' is not known")
        if x.rank < 3 or grid.rank != x.rank:
            raise ShapeError("its input and its grid must have the same rank, of at least 3")
        agree(grid.shape[-1], x.rank - 2, "a point does not have one coordinate per axis")
        return x.with_shape((agree(x.shape[0], grid.shape[0], "the batches differ"), x.shape[1], *grid.shape[1:-1]))

    def infer_unranked(self, x: TensorType, grid: TensorType) -> TensorType:
        dims = x.dims or grid.dims
        return x.with_shape(dims and unknown_shape(len(dims)))

    def cost(self, x: TensorType, grid: TensorType) -> Cost:
        return Cost(flops=self.infer(x, grid).size)

    def label_axes(self, x: TensorType, grid: TensorType) -> Axes:
        return Axes.across(range(1, x.rank), x, grid)

    def evaluate(self, x: Array, grid: Array) -> Any:
        points = grid.astype(np.promote_types(grid.dtype, FLOAT32)).reshape(len(x), -1, x.ndim - 2)
        axes = [self._taps(points[..., -1 - axis], size) for axis, size in enumerate(x.shape[2:])]
        return sample(x, axes).reshape(*x.shape[:2], *grid.shape[1:-1])

    def _taps(self, coordinates: Array, size: int) -> Taps:
        positions = (coordinates + 1) / 2 * (size - 1) if self.align_corners else ((coordinates + 1) * size - 1) / 2
        if self.mode == "cubic":
            indices = (np.floor(positions) + offset for offset in range(-1, 3))
            return [(self._inside(at, size), cubic(np.abs(at - positions), _CUBIC_COEFFICIENT)) for at in indices]
        positions = self._inside(positions, size)
        return linear_taps(positions) if self.mode == "linear" else [(np.rint(positions), np.ones_like(positions))]

    def _inside(self, positions: Array, size: int) -> Array:
        if self.padding_mode == "reflection":
            margin, span = (0, max(size - 1, 1)) if self.align_corners else (0.5, size)
            positions = span - np.abs((positions + margin) % (2 * span) - span) - margin
        return positions if self.padding_mode == "zeros" else positions.clip(0, size - 1)

    def expand(self, g: Builder, x: Value, grid: Value) -> Value:
        if self.mode == "cubic":
            raise Unsupported("it interpolates cubically")
        count, values = x.rank - 2, g.Reshape(x if self.mode == "nearest" else g.cast(x, FLOAT32), [0, 0, -1])
        points = g.Reshape(g.cast(grid, FLOAT32), [0, 1, -1, count])
        sizes = [g.dim(x, axis) for axis in range(2, x.rank)]
        axes = [self._build_taps(g, g.Gather(points, -1 - axis, axis=3), size) for axis, size in enumerate(sizes)]
        terms = []
        for (index, weight), *others in itertools.product(*axes):
            for (inner, share), size in zip(others, sizes[1:]):
                index, weight = g.Add(g.Mul(index, size), inner), g.Mul(weight, share)
            read = g.GatherElements(values, g.Expand(index, g.vector(1, g.dim(x, 1), 1)), axis=2)
            terms.append(g.Mul(read, g.cast(weight, read.dtype)))
        shape = g.vector(g.Shape(x, end=2), g.Shape(grid, start=1, end=-1))
        return g.Reshape(g.cast(reduce(g.Add, terms), x.dtype), shape)

    def _build_taps(self, g: Builder, coordinates: Value, length: Value) -> list[tuple[Value, Value]]:
        size = g.cast(length, FLOAT32)
        last = g.Sub(size, 1)

        def clamp(positions: Value) -> Value:
            return g.Min(g.Max(positions, 0), last)

        margin, span = (0, last) if self.align_corners else (0.5, size)
        reach = g.Mul(g.Mul(g.Add(coordinates, 1), 0.5), span)
        if self.padding_mode == "reflection":
            period = g.Max(g.Mul(span, 2), 1)
            reach = g.Abs(g.Sub(reach, g.Mul(g.Round(g.Div(reach, period)), period)))
        positions = g.Sub(reach, margin) if self.padding_mode == "zeros" else clamp(g.Sub(reach, margin))
        if self.mode == "nearest":
            taps = [(g.Round(positions), g.const(1.0))]
        else:
            below = g.Floor(positions)
            above = g.Add(below, 1)
            taps = [(below, g.Sub(above, positions)), (above, g.Sub(positions, below))]
        return [(g.cast(clamp(at), INT64), g.Where(g.Equal(clamp(at), at), weight, 0)) for at, weight in taps]


class RoiAlign(Op):
    """Pools regions into a fixed size, from `sampling_ratio` points per bin and axis, or about one per element.

    Operands: x, regions as rows of left, top, right and bottom, and the sample that each lies in.
    As ONNX has it, `max` takes the largest of the weighted terms that interpolation would add up.
    """

    coordinate_transformation_mode: str = "half_pixel"
    mode: str = "avg"
    output_height: int = 1
    output_width: int = 1
    sampling_ratio: int = 0
    spatial_scale: float = 1.0
    same_dtype = (0, 1)
    foldable = False  # the regions, not the sizes of the operands, bound its work

    def infer(self, x: TensorType, regions: TensorType, samples: TensorType) -> TensorType:
        if (x.rank, regions.rank, samples.rank) != (4, 2, 1):
            raise ShapeError("it needs images, a matrix of regions and a vector of indices")
        transformation = self.coordinate_transformation_mode
        if self.mode not in ("avg", "max") or transformation not in ("half_pixel", "output_half_pixel"):
            raise ShapeError(f"its mode '{self.mode}' or its transformation '{transformation}' is not known")
        agree(regions.shape[1], 4, "a region does not have four coordinates")
        count = agree(regions.shape[0], samples.shape[0], "there is not one index per region")
        return x.with_shape((count, x.shape[1], self.output_height, self.output_width))

    def infer_unranked(self, x: TensorType, *others: TensorType) -> TensorType:
        return x.with_shape((*unknown_shape(2), self.output_height, self.output_width))

    def cost(self, *inputs: TensorType) -> Cost:
        return Cost(flops=self.infer(*inputs).size * max(self.sampling_ratio, 1) ** 2)

    def label_axes(self, *inputs: TensorType) -> Axes:
        return Axes(["nchw", "rk", "r"], ["rcyx"])

    def evaluate(self, x: Array, regions: Array, samples: Array) -> Array:
        y = np.zeros((len(regions), x.shape[1], self.output_height, self.output_width))
        for pooled, (left, top, right, bottom), index in zip(y, regions.astype(FLOAT32) * self.spatial_scale, samples):
            rows, row_weights = self._taps(top, bottom, self.output_height, x.shape[2])
            columns, column_weights = self._taps(left, right, self.output_width, x.shape[3])
            terms = x[index][:, rows[..., None, None], columns] * row_weights[..., None, None] * column_weights
            if terms.size:  # each point has four terms
                pooled[...] = 4 * terms.mean((2, 4)) if self.mode == "avg" else terms.max((2, 4))
        return y

    def _taps(self, start: Any, end: Any, bins: int, size: int) -> tuple[Array, Array]:
        """The indices and weights along one axis, a row for each bin."""
        centred = self.coordinate_transformation_mode == "half_pixel"
        start, length = (start - 0.5, end - start) if centred else (start, max(end - start, 1))
        points = self.sampling_ratio if self.sampling_ratio > 0 else max(math.ceil(length / bins), 0)
        positions = start + (np.arange(bins)[:, None] + (np.arange(points) + 0.5) / points) * length / bins
        indices, weights = (np.hstack(parts) for parts in zip(*linear_taps(positions.clip(0, size - 1))))
        return indices.clip(0, size - 1).astype(INT64), weights * np.tile((positions >= -1) & (positions <= size), 2)

    def expand(self, g: Builder, x: Value, regions: Value, samples: Value) -> Value:
        if self.sampling_ratio < 1:
            raise Unsupported("its number of points differs by region")
        left, top, right, bottom = g.Split(g.Mul(g.cast(regions, FLOAT32), self.spatial_scale), axis=1, num_outputs=4)
        height, width = g.dim(x, 2), g.dim(x, 3)
        rows, row_weights = self._build_taps(g, top, bottom, self.output_height, height, [3, 4])
        columns, column_weights = self._build_taps(g, left, right, self.output_width, width, [1, 2])
        above = g.Mul(g.Unsqueeze(g.cast(samples, INT64), [1, 2, 3, 4]), height)
        pixels = g.Flatten(g.Transpose(x, perm=(0, 2, 3, 1)), axis=3)
        read = g.Gather(pixels, g.Add(g.Mul(g.Add(above, rows), width), columns))
        terms = g.Mul(read, g.cast(g.Unsqueeze(g.Mul(row_weights, column_weights), [5]), x.dtype))
        pooled = (g.ReduceMean if self.mode == "avg" else g.ReduceMax)(terms, [2, 4], keepdims=0)
        return g.Transpose(g.Mul(pooled, 4) if self.mode == "avg" else pooled, perm=(0, 3, 1, 2))

    def _build_taps(
        self, g: Builder, start: Value, end: Value, bins: int, count: Value, new_axes: Sequence[int]
    ) -> tuple[Value, ...]:
        size, length, points = g.cast(count, FLOAT32), g.Sub(end, start), bins * self.sampling_ratio
        centred = self.coordinate_transformation_mode == "half_pixel"
        start, length = (g.Sub(start, 0.5), length) if centred else (start, g.Max(length, 1))
        shares = g.Div(g.Range(g.const(0.5), points, 1), points)
        positions, last = g.Reshape(g.Add(start, g.Mul(length, shares)), [0, bins, self.sampling_ratio]), g.Sub(size, 1)
        clamped, inside = g.Min(g.Max(positions, 0), last), g.Equal(g.Min(g.Max(positions, -1), size), positions)
        below = g.Floor(clamped)
        beyond = g.Sub(clamped, below)
        indices = g.cast(g.Concat(below, g.Min(g.Add(below, 1), last), axis=2), INT64)
        weights = g.Concat(*(g.Where(inside, share, 0) for share in (g.Sub(1, beyond), beyond)), axis=2)
        return g.Unsqueeze(indices, new_axes), g.Unsqueeze(weights, new_axes)
