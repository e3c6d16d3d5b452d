"""Ops that take parts of a tensor along its axes."""

from __future__ import annotations

import math

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.constants import Array
from mo.graph.dims import Dim, ceil_div, highest, lowest, maximum, minimum, unknown, unknown_shape
from mo.graph.op import padded
from mo.graph.types import TensorType, normal_axes, normal_axis
from mo.opset.bases import Movement
from mo.utils.error import ShapeError

# Exporters write "to the end" as the largest int32 or int64. No axis is taken to be that long.
BEYOND_ANY_AXIS = 2**31 - 1


class Slice(Movement):
    """Python-style slices of some axes, by default the first ones, with steps of 1."""

    symbolic = (0,)

    def infer(
        self,
        x: TensorType,
        starts: TensorType,
        ends: TensorType,
        axes: TensorType | None = None,
        steps: TensorType | None = None,
    ) -> TensorType:
        count = len(starts.elements)
        sliced = normal_axes(range(count) if axes is None else axes.ints, x.rank)
        strides = (1,) * count if steps is None else steps.elements
        if not count == len(ends.elements) == len(sliced) == len(strides) or 0 in strides:
            raise ShapeError("it needs one start, one end and one non-zero step for each axis")
        dims = list(x.shape)
        for axis, start, end, step in zip(sliced, starts.elements, ends.elements, strides):
            dims[axis] = _slice_length(dims[axis], start, end, step)
        return x.with_shape(dims)

    def infer_unranked(self, x: TensorType, *bounds: TensorType | None) -> TensorType:
        return x.with_shape(x.dims and unknown_shape(x.rank))

    def evaluate(
        self, x: Array, starts: Array, ends: Array, axes: Array | None = None, steps: Array | None = None
    ) -> Array:
        index = [slice(None)] * x.ndim
        for i, (start, end) in enumerate(zip(starts.ravel().tolist(), ends.ravel().tolist())):
            axis = i if axes is None else int(axes.flat[i])
            # Unlike Python, a backward slice that starts before the axis still takes its first element.
            index[axis] = slice(max(start, -x.shape[axis]), end, 1 if steps is None else int(steps.flat[i]))
        return x[tuple(index)]

    def label_axes(self, x: TensorType, starts: TensorType, ends: TensorType, *others: TensorType | None) -> Axes:
        """A forward slice that leaves an axis its size takes it whole."""
        axes, steps = padded(others, 2)
        listed = axes.array if axes else np.arange(starts.static_dim(0), dtype=starts.dtype)
        sliced = normal_axes(listed.tolist(), x.rank)
        strided = [axis for axis, step in zip(sliced, steps.elements if steps else ()) if step != 1]
        how = Reordering(port=3, axes=listed, keeps_sequence=True)
        return Axes.across(strided, x, sizes=2, sized_axes=sliced, reordering=how)


def _slice_length(size: Dim, start: Dim, end: Dim, step: Dim) -> Dim:
    if not isinstance(step, int):
        return unknown(high=highest(size))
    last = size if step > 0 else size - 1
    first, stop = _position(size, start, 0, last), _position(size, end, 0 if step > 0 else -1, last)
    if first is None or stop is None:
        return unknown(high=highest(size))
    return maximum(ceil_div(stop - first, step) if step > 0 else ceil_div(first - stop, -step), 0)


def _position(size: Dim, index: Dim, low: Dim, high: Dim) -> Dim | None:
    """An index counted from the front and clamped, or None if its sign is not known."""
    if isinstance(index, int) and abs(index) >= BEYOND_ANY_AXIS:
        return high if index > 0 else minimum(low, high)
    if lowest(index) < 0 <= highest(index):
        return None
    return minimum(maximum(index + size if highest(index) < 0 else index, low), high)


class Gather(Movement):
    """The entries of one axis at the given indices, which may count from the end."""

    axis: int = 0
    symbolic = (0,)
    reads_weights = True

    def infer(self, x: TensorType, indices: TensorType) -> TensorType:
        axis = normal_axis(self.axis, x.rank)
        if indices.known_elements is not None and indices.constant and (size := highest(x.shape[axis])) < math.inf:
            for index in indices.ints:
                if not -size <= index < size:
                    raise ShapeError(f"index {index} is out of range for an axis of size {size}")
        return x.with_shape(x.shape[:axis] + indices.shape + x.shape[axis + 1 :])

    def evaluate(self, x: Array, indices: Array) -> Array:
        return np.take(x, indices, self.axis)

    def label_axes(self, x: TensorType, indices: TensorType) -> Axes:
        axis, labels = normal_axis(self.axis, x.rank), range(x.rank - 1 + indices.rank)
        operands = [*labels[:axis], None, *labels[axis + indices.rank :]], labels[axis : axis + indices.rank]
        return Axes(operands, [labels], reordering=Reordering(attribute="axis") if indices.rank == 1 else None)
