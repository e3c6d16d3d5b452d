"""Elementwise and moving ops in OpenVINO's form, which lowering produces."""

from typing import Any

import numpy as np

from mo.opset import (
    BitShift,
    Concat,
    Expand,
    GatherElements,
    Mod,
    Movement,
    Pad,
    RandomUniformLike,
    Range,
    ScatterND,
    Split,
)
from mo.plugin import INT64, Array, DType, TensorType


class Copy(Movement):
    """An identity that the runtime really computes, so that it can neither fuse nor share memory across it.

    It merges the copies of one tensor, unless they differ in `is_second`.
    """

    is_second: bool = False
    standard = False

    def infer(self, x: TensorType) -> TensorType:
        return x.without_elements()

    def evaluate(self, x: Array) -> Array:
        return x


class PadSides(Movement):
    """Pad with the amounts before and after every axis as two operands."""

    mode: str
    standard = False
    same_dtype = (0, 3)

    def infer(self, x: TensorType, before: TensorType, after: TensorType, fill: TensorType | None = None) -> TensorType:
        amounts = np.array(before.elements + after.elements, object)
        return Pad(mode=self.mode).infer(x, TensorType(INT64, amounts.shape, symbols=amounts))

    def evaluate(self, x: Array, before: Array, after: Array, fill: Array | None = None) -> Any:
        return Pad(mode=self.mode).evaluate(x, np.concatenate([before, after]), fill)


class JoinPairs(Concat):
    """Concat that names the last axis as -1. Only so does the runtime recognise a rotary embedding."""

    standard = False


class SplitPairs(Split):
    """Split of the last axis into two equal parts, in the layer that the runtime expects of a rotary embedding."""

    standard = False


class ExpandToShape(Expand):
    """Expand whose shape is that of the result. The runtime makes any other dynamic one a product with ones."""

    standard = False


class FiniteMod(Mod):
    """Mod of floats that may give NaN for an infinite divisor."""

    standard = False


class OrderedRange(Range):
    """Range whose step does not lead away from its limit."""

    standard = False


class GatherFittedElements(GatherElements):
    """GatherElements whose operands differ in size only on `axis`."""

    standard = False


class ScatterFromStart(ScatterND):
    """ScatterND without a reduction, whose indices are not negative."""

    standard = False


class ShiftWithinWord(BitShift):
    """BitShift of int32 by 0 to 31 places."""

    standard = False


class RandomOfShape(Movement):
    """Uniform random numbers, with the shape as the operand."""

    like: RandomUniformLike
    dtype: DType
    standard = False
    random = True

    def infer(self, shape: TensorType) -> TensorType:
        return TensorType(self.dtype, shape.as_shape)

    def evaluate(self, shape: Array) -> Any:
        return self.like.evaluate(np.empty(shape.tolist()))
