"""Tensor arrays, which is what Python's lists become in a loop."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from mo.opset import positions
from mo.plugin import INT64, Builder, NonTensor, ShapeError, TensorType, Unsupported, Value
from mo.toolkit import move_axis, normal_axis

from ..shared import joined
from .assembly import stack
from .dialect import Ints, translates
from .operands import flattened, scalar, vector


class TensorArray(NonTensor):
    """It is held as `parts`, which can be handed to a body one by one."""

    def __init__(self, *parts: Value) -> None:
        self.parts = parts

    def tensor(self, g: Builder) -> Value:
        raise Unsupported("a tensor array is supported only where it is written, read, stacked or concatenated")

    def length(self, g: Builder) -> Value:
        raise NotImplementedError

    def read(self, g: Builder, index: Value) -> Value:
        raise NotImplementedError

    def written(self, g: Builder, index: Value, item: Value) -> TensorArray:
        raise NotImplementedError

    def merged(self, g: Builder, axis: int, stacks: bool) -> Value:
        raise NotImplementedError

    def item_type(self) -> TensorType | None:
        """That of some tensor in it, if there is one."""
        raise NotImplementedError

    def padded(self, g: Builder, like: TensorType) -> Padded:
        """In the form whose length may be open. Its tensors have the rank and element type of `like`."""
        raise NotImplementedError


class Listed(TensorArray):
    """A known number of tensors, which are its parts."""

    def length(self, g: Builder) -> Value:
        return g.const([len(self.parts)])

    def read(self, g: Builder, index: Value) -> Value:
        if not self.parts:
            raise Unsupported("it reads a tensor array before anything is written to it")
        return self.parts[index.ints[0]] if index.is_constant else self.padded(g, self.parts[0].type).read(g, index)

    def written(self, g: Builder, index: Value, item: Value) -> TensorArray:
        if index.is_constant and 0 <= (place := index.ints[0]) <= len(self.parts):
            return Listed(*self.parts[:place], item, *self.parts[place + 1 :])
        return self.padded(g, item.type).written(g, index, item)

    def merged(self, g: Builder, axis: int, stacks: bool) -> Value:
        if not self.parts:
            raise ShapeError("its tensor array is empty")
        return stack(g, self.parts, axis=axis) if stacks else joined(g, self.parts, axis)

    def item_type(self) -> TensorType | None:
        return self.parts[0].type if self.parts else None

    def padded(self, g: Builder, like: TensorType) -> Padded:
        sizes = [size if isinstance(size, int) else 0 for size in (self.item_type() or like).shape]
        array = Padded(g.const(np.zeros([0, *sizes], like.dtype)), g.const(np.zeros([0, like.rank + 1], INT64)))
        for index, item in enumerate(self.parts):
            array = array.written(g, g.const([index]), item)
        return array


class Padded(TensorArray):
    """The parts are its tensors, padded to one shape and stacked, and for each the shape that it has as one row."""

    def length(self, g: Builder) -> Value:
        return g.dim(self.parts[0], 0)

    def read(self, g: Builder, index: Value) -> Value:
        item, shape = (g.Gather(part, scalar(g, index, INT64)) for part in self.parts)
        return g.Slice(item, [0] * item.rank, g.Gather(shape, range(1, item.rank + 1))) if item.rank else item

    def written(self, g: Builder, index: Value, item: Value) -> Padded:
        (rows, shapes), row = self.parts, g.Unsqueeze(item, [0])
        if (rows.dtype, rows.rank) != (row.dtype, row.rank):
            raise Unsupported("the tensors of its array differ in rank or in element type")
        shapes = _with_row(g, shapes, g.vector(index), g.Unsqueeze(g.Shape(row), [0]))
        largest = g.ReduceMax(shapes, [0], keepdims=0)
        if varying := [axis for axis in range(1, row.rank) if rows.shape[axis] != row.shape[axis]]:
            rows, row = (_padded_to(g, each, varying, largest) for each in (rows, row))
        return Padded(_with_row(g, rows, g.vector(index), row), shapes)

    def merged(self, g: Builder, axis: int, stacks: bool) -> Value:
        rows, shapes = self.parts
        if stacks:  # the tensors have one shape then
            return move_axis(g, rows, 0, axis)
        axis = normal_axis(axis, rows.rank - 1)
        is_inside = g.Less(positions(g, g.dim(rows, axis + 1)), g.Gather(shapes, [axis + 1], axis=1))
        rows = move_axis(g, rows, 0, axis)
        sizes = g.Shape(rows, end=axis), g.Mul(g.dim(rows, axis), g.dim(rows, axis + 1)), g.Shape(rows, start=axis + 2)
        return g.Compress(g.Reshape(rows, g.vector(*sizes), allowzero=1), flattened(g, is_inside), axis=axis)

    def item_type(self) -> TensorType:
        rows = self.parts[0]
        return rows.type.with_shape(rows.shape[1:])

    def padded(self, g: Builder, like: TensorType) -> Padded:
        return self


def _padded_to(g: Builder, x: Value, axes: Sequence[int], shape: Value) -> Value:
    missing = g.Gather(g.Sub(shape, g.Shape(x)), axes)
    return g.Pad(x, g.vector(*[0] * len(axes), missing), None, axes)


def _with_row(g: Builder, rows: Value, index: Value, row: Value) -> Value:
    """A list that is too short is lengthened with zeros."""
    count = g.dim(rows, 0)
    if index.type.elements == count.type.elements:
        return g.Concat(rows, row, axis=0)
    rows = g.Pad(rows, g.vector(0, g.Max(g.Sub(g.Add(index, 1), count), 0)), None, [0])
    return g.ScatterND(rows, g.Unsqueeze(index, [0]), row)


@translates("create_array", ignores=["dtype"])
def create(g: Builder) -> Listed:
    return Listed()


@translates("array_length", arrays=True)
def length(g: Builder, array: TensorArray) -> Value:
    return array.length(g)


@translates("array_read", "slice_array_dense", arrays=True)
def read(g: Builder, array: TensorArray, index: Ints) -> Value:
    return array.read(g, vector(g, index))


@translates("array_write", arrays=True)
def write(g: Builder, array: TensorArray, item: Value, index: Value) -> TensorArray:
    return array.written(g, index, item)


@translates("array_to_tensor", arrays=True)
def to_tensor(g: Builder, array: TensorArray, *, axis: int = 0, use_stack: bool = False) -> Value:
    return array.merged(g, axis, use_stack)
