"""Ops that read or write single elements, or whole slices, at positions given by a tensor of indices."""

from __future__ import annotations

from typing import Any

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import agree, unknown_shape
from mo.graph.operation import Value
from mo.graph.types import INT64, TensorType, is_float, normal_axis
from mo.opset.bases import Movement, positions
from mo.utils.error import ShapeError

_REDUCTIONS = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum, "mean": np.add}


def _along_axis(indices: Array, axis: int) -> tuple[Array, ...]:
    """The full position of each index: its own, except on `axis`."""
    grid: list[Array] = list(np.indices(indices.shape, sparse=True))
    grid[axis] = indices
    return tuple(grid)


def _check_along_axis(x: TensorType, indices: TensorType, axis: int) -> None:
    normal_axis(axis, x.rank)
    if indices.rank != x.rank:
        raise ShapeError("the indices differ in rank from the data")


class GatherElements(Movement):
    """One element for each index, which replaces its own position on `axis`."""

    axis: int = 0
    symbolic = (0,)
    reads_weights = True

    def infer(self, x: TensorType, indices: TensorType) -> TensorType:
        _check_along_axis(x, indices, self.axis)
        return x.with_shape(indices.shape)

    def infer_unranked(self, x: TensorType, indices: TensorType) -> TensorType:
        return x.with_shape(indices.dims)

    def evaluate(self, x: Array, indices: Array) -> Array:
        return x[_along_axis(indices, self.axis)]

    def label_axes(self, x: TensorType, indices: TensorType) -> Axes:
        return Axes([*Axes.across([self.axis], x).operands, range(x.rank)], [range(x.rank)])


class GatherND(Movement):
    """The last axis of the indices holds positions in the axes that follow `batch_dims` shared ones."""

    batch_dims: int = 0
    symbolic = (0,)
    reads_weights = True

    def infer(self, x: TensorType, indices: TensorType) -> TensorType:
        indexed = self.batch_dims + indices.static_dim(-1)
        if not 0 <= self.batch_dims < indices.rank or not self.batch_dims < indexed <= x.rank:
            raise ShapeError("the indices have no coordinates, or more than the data has axes")
        for axis in range(self.batch_dims):
            agree(x.shape[axis], indices.shape[axis], f"batch axis {axis} differs")
        return x.with_shape(indices.shape[:-1] + x.shape[indexed:])

    def evaluate(self, x: Array, indices: Array) -> Any:
        batch = np.indices(indices.shape[:-1], sparse=True)[: self.batch_dims]
        return x[(*batch, *np.moveaxis(indices, -1, 0))]

    def label_axes(self, x: TensorType, indices: TensorType) -> Axes:
        count, picks = indices.static_dim(-1), range(indices.rank - 1)
        rest = range(self.batch_dims + count - x.rank, 0)
        return Axes([[*picks[: self.batch_dims], *[None] * count, *rest], [*picks, None]], [[*picks, *rest]])


class _Scatter(Movement, abstract=True):
    """A copy of `x` with updates written into it or, by a `reduction`, combined with it."""

    reduction: str = "none"
    same_dtype = (0, 2)
    symbolic = (0, 2)

    def infer(self, x: TensorType, indices: TensorType, updates: TensorType) -> TensorType:
        if self.reduction not in ("none", *_REDUCTIONS):
            raise ShapeError(f"'{self.reduction}' is no reduction")
        if updates.contradicts(wanted := self.updates_type(x, indices)):
            raise ShapeError(f"the updates should be {wanted}")
        return x

    def infer_unranked(self, x: TensorType, indices: TensorType, updates: TensorType) -> TensorType:
        return x

    def updates_type(self, x: TensorType, indices: TensorType) -> TensorType:
        raise NotImplementedError

    def where(self, indices: Array) -> tuple[Array, ...]:
        raise NotImplementedError

    def evaluate(self, x: Array, indices: Array, updates: Array) -> Array:
        result = x.copy()
        if self.reduction == "none":
            result[self.where(indices)] = updates
        else:
            _REDUCTIONS[self.reduction].at(result, self.where(indices), updates)
        if self.reduction == "mean":
            counts = self.replace(reduction="add").evaluate(np.ones(x.shape, INT64), indices, np.ones((), INT64))
            return result / counts if is_float(x.dtype) else result // counts
        return result

    def expand(self, g: Builder, x: Value, indices: Value, updates: Value) -> Value | None:
        if self.reduction != "mean":
            return None
        adding, one = self.replace(reduction="add"), g.const(1, x.dtype)
        total = g.apply(adding, x, indices, updates)
        counts = g.apply(adding, g.Expand(one, g.Shape(x)), indices, g.Expand(one, g.Shape(updates)))
        return g.Div(total if is_float(x.dtype) else g.Sub(total, g.Mod(total, counts)), counts)

    def propagate(self, *inputs: TensorType) -> Any:
        return super().propagate(*inputs) if self.reduction in ("none", "add", "mul") else None


class ScatterElements(_Scatter):
    """Writes where GatherElements would read."""

    axis: int = 0

    def updates_type(self, x: TensorType, indices: TensorType) -> TensorType:
        return GatherElements(axis=self.axis).infer(x, indices)

    def where(self, indices: Array) -> tuple[Array, ...]:
        return _along_axis(indices, self.axis)

    def label_axes(self, x: TensorType, indices: TensorType, updates: TensorType) -> Axes:
        return Axes.across([self.axis], x, indices, updates)


class ScatterND(_Scatter):
    """Writes where GatherND would read."""

    def updates_type(self, x: TensorType, indices: TensorType) -> TensorType:
        return GatherND().infer(x, indices)

    def where(self, indices: Array) -> tuple[Array, ...]:
        return tuple(np.moveaxis(indices, -1, 0))

    def label_axes(self, x: TensorType, indices: TensorType, updates: TensorType) -> Axes:
        count = indices.static_dim(-1)
        data, written = ([*[None] * leading, *range(count, x.rank)] for leading in (count, indices.rank - 1))
        return Axes([data, (), written], [data])


class OneHot(Movement):
    """A new axis of `depth` entries: `values[1]` at each index, which may count from the end, else `values[0]`."""

    axis: int = -1

    def infer(self, indices: TensorType, depth: TensorType, values: TensorType) -> TensorType:
        agree(values.size, 2, "it needs an off and an on value")
        agree(depth.size, 1, "it needs one depth")
        axis = normal_axis(self.axis, indices.rank + 1)
        return values.with_shape((*indices.shape[:axis], *depth.as_shape, *indices.shape[axis:]))

    def infer_unranked(self, indices: TensorType, depth: TensorType, values: TensorType) -> TensorType:
        return values.with_shape(None if indices.dims is None else unknown_shape(indices.rank + 1))

    def evaluate(self, indices: Array, depth: Array, values: Array) -> Any:
        count, whole = int(depth.item()), indices.astype(INT64)
        hot = np.where(whole < 0, whole + count, whole)[..., None] == np.arange(count)
        return np.moveaxis(np.where(hot, values.flat[1], values.flat[0]), -1, self.axis)

    def expand(self, g: Builder, indices: Value, depth: Value, values: Value) -> Value:
        axis = normal_axis(self.axis, indices.rank + 1)
        count, whole = g.Reshape(g.cast(depth, INT64), []), g.Unsqueeze(g.cast(indices, INT64), [axis])
        wanted = g.Where(g.Less(whole, 0), g.Add(whole, count), whole)
        hot = g.Equal(wanted, positions(g, count, trailing=indices.rank - axis))
        return g.Where(hot, g.Gather(values, 1), g.Gather(values, 0))
