"""Measures how far two results are apart, and runs graphs so that the first difference can be found."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from mo.front.interface import Feeds
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.interpreter import interpret
from mo.graph.operation import Operation, Value
from mo.graph.types import is_float


class Difference(NamedTuple):
    """The largest error, as it is and relative to the largest expected value. Both are infinite if `why` says more."""

    absolute: float
    relative: float
    why: str = ""

    def __str__(self) -> str:
        return self.why or f"{self.relative:.1e}"


def difference(got: Array, want: Array) -> Difference:
    if got.shape != want.shape or got.dtype != want.dtype:
        return Difference(math.inf, math.inf, f"{got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}")
    if not is_float(want.dtype):
        wrong = np.count_nonzero(got != want)
        return Difference(math.inf, math.inf, f"{wrong} of {want.size} differ") if wrong else Difference(0, 0)
    got, want = got.astype(np.float64), want.astype(np.float64)
    finite = np.isfinite(want) & np.isfinite(got)
    if not np.array_equal(got[~finite], want[~finite], equal_nan=True):
        return Difference(math.inf, math.inf, "NaN or infinity in other places")
    error, scale = float(np.abs(got[finite] - want[finite]).max(initial=0)), float(np.abs(want[finite]).max(initial=0))
    return Difference(error, error / scale if scale else math.inf if error else 0)


def comparable(graph: Graph, outputs: Sequence[Array]) -> list[Array]:
    """The outputs, without what runtimes are free to differ in."""
    pairs = zip(graph.outputs, map(np.asarray, outputs), strict=True)
    return [value.producer.op.comparable(array) for value, array in pairs]


class Trace(NamedTuple):
    """A run in the interpreter: its outputs, and each computed tensor in running order."""

    outputs: list[Array]
    tensors: dict[Value, Array]

    def first_divergence(self, other: "Trace", tolerance: float) -> Value | None:
        """The first tensor that differs from its counterpart: the same value, or one of the same name."""
        named = {name: array for value, array in other.tensors.items() for name in value.names}
        for value, array in self.tensors.items():
            counterparts = (other.tensors.get(value), *map(named.get, value.names))
            want = next((found for found in counterparts if found is not None), None)
            if want is not None and difference(array, want).relative > tolerance:
                return value
        return None


def trace(graph: Graph, feeds: Feeds, disturb: Callable[[Value, Array], Array] | None = None) -> Trace:
    """`disturb` may replace each tensor, constants included."""
    tensors: dict[Value, Array] = {}

    def observe(value: Value, array: Array) -> Array:
        array = disturb(value, array) if disturb else array
        if not value.is_constant:
            tensors[value] = array
        return array

    return Trace(interpret(graph, [feeds[x.name] for x in graph.inputs], observe), tensors)


def chooses(node: Operation) -> bool:
    """Whether a near tie among floats can flip this node's result."""
    if node.op.bodies:
        return any(chooses(inner) for body in node.op.bodies for inner in body.operations.values())
    return node.op.is_discontinuous and is_float(node.operands[0].dtype)
