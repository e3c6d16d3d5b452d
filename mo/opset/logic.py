"""Comparisons, boolean logic and selection."""

from __future__ import annotations

from typing import Any

import numpy as np

from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, at_most, differ, highest, lowest, unknown
from mo.graph.operation import Value
from mo.graph.types import BOOL, DType, TensorType
from mo.opset.bases import Binary, Elementwise, Unary, on_dims


class _Comparison(Binary, abstract=True):
    symbolic = (0, 1)
    is_discontinuous = True
    is_reproducible = True

    def result_dtype(self, *inputs: Any) -> DType:
        return BOOL

    def decide(self, a: Dim, b: Dim) -> bool | None:
        """The answer for two dims, or None unless it is proven."""
        raise NotImplementedError

    def propagate(self, a: TensorType, b: TensorType) -> Array | None:
        return on_dims(lambda x, y: unknown(high=1) if (answer := self.decide(x, y)) is None else answer, a, b)


def _is_at_most(a: Dim, b: Dim) -> bool | None:
    return True if at_most(a, b) else False if at_most(b + 1, a) else None


class Equal(_Comparison):
    commutative = True
    evaluate = np.equal

    def decide(self, a: Dim, b: Dim) -> bool | None:
        return True if a == b else False if differ(a, b) else None


class Less(_Comparison):
    evaluate = np.less

    def decide(self, a: Dim, b: Dim) -> bool | None:
        return _is_at_most(a + 1, b)


class LessOrEqual(_Comparison):
    evaluate = np.less_equal

    def decide(self, a: Dim, b: Dim) -> bool | None:
        return _is_at_most(a, b)


class Greater(_Comparison):
    evaluate = np.greater

    def decide(self, a: Dim, b: Dim) -> bool | None:
        return _is_at_most(b + 1, a)


class GreaterOrEqual(_Comparison):
    evaluate = np.greater_equal

    def decide(self, a: Dim, b: Dim) -> bool | None:
        return _is_at_most(b, a)


class And(Binary):
    commutative = True
    evaluate = np.logical_and


class Or(Binary):
    commutative = True
    evaluate = np.logical_or


class Xor(Binary):
    commutative = True
    evaluate = np.logical_xor


class Not(Unary):
    evaluate = np.logical_not


class IsNaN(Unary):
    evaluate = np.isnan

    def result_dtype(self, *inputs: Any) -> DType:
        return BOOL

    def expand(self, g: Builder, x: Value) -> Value:
        return g.Not(g.Equal(x, x))


class IsInf(Unary):
    detect_negative: int = 1
    detect_positive: int = 1

    def result_dtype(self, *inputs: Any) -> DType:
        return BOOL

    def evaluate(self, x: Array) -> Any:
        return np.isinf(x) & np.where(x < 0, bool(self.detect_negative), bool(self.detect_positive))

    def expand(self, g: Builder, x: Value) -> Value:
        if self.detect_positive:
            return g.GreaterOrEqual(g.Abs(x) if self.detect_negative else x, np.inf)
        return g.LessOrEqual(x, -np.inf) if self.detect_negative else g.Expand(False, g.Shape(x))


class Where(Elementwise):
    """`a` where the condition holds, else `b`."""

    same_dtype = (1, 2)
    symbolic = (0, 1, 2)
    is_reproducible = True

    def evaluate(self, condition: Array, a: Array, b: Array) -> Array:
        return np.where(condition, a, b)

    def propagate(self, condition: TensorType, a: TensorType, b: TensorType) -> Array | None:
        return on_dims(_choose, condition, a, b)


def _choose(condition: Dim, a: Dim, b: Dim) -> Dim:
    if isinstance(condition, int) or a == b:
        return a if condition else b
    return unknown(low=min(lowest(a), lowest(b)), high=max(highest(a), highest(b)))
