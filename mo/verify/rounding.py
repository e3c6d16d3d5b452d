"""Tells rounding from damage, by watching in the interpreter what rounding alone does to a model."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from mo.front.interface import Feeds
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.interpreter import interpret
from mo.graph.operation import Value
from mo.graph.types import is_float
from mo.verify.comparison import by_channel, errors

# By the bytes of a float type: a little more than another order of summation changes, relative to a number.
_ROUNDING = {1: 6e-2, 2: 5e-4, 4: 4e-6, 8: 4e-6}
# What an approximation of a function is off by, however small its result.
_APPROXIMATION = 2e-7
# An error within this many times what simulated rounding gives is rounding.
_MARGIN = 3
# Stand-ins for a number outside an op's domain. An output that follows them means nothing.
_UNDEFINED = (1e4, -1e4)

Disturb = Callable[[Value, Array], Array]


def run(graph: Graph, feeds: Feeds, disturb: Disturb | None = None) -> dict[str, Array]:
    """The outputs by name. `disturb` may replace each tensor."""
    inputs = [disturb(x, feeds[x.name]) if disturb else feeds[x.name] for x in graph.inputs]
    return comparable(graph, interpret(graph, inputs, disturb))


def comparable(graph: Graph, outputs: list[Array]) -> dict[str, Array]:
    """The outputs by name, without what runtimes are free to differ in."""
    named = zip(graph.output_names, graph.outputs, outputs, strict=True)
    return {name: y.producer.op.comparable(np.asarray(array)) for name, y, array in named}


class Leeway(NamedTuple):
    """For each element of an output, how far rounding may move it."""

    # In the interpreter, whose errors are relative.
    exact: Array
    # On a runtime, which also approximates functions.
    runtime: Array


class Simulation:
    """The source in the interpreter, on one set of inputs. Each run is made when it is first needed."""

    def __init__(self, graph: Graph, feeds: Feeds) -> None:
        self.graph, self.feeds = graph, feeds
        self._leaves_domain = False
        self.results = run(graph, feeds, self._without_undefined(None))

    @cached_property
    def undefined(self) -> dict[str, Array]:
        """Which elements of each output depend on a NaN, or on an overflow, within the model."""
        stand_ins = _UNDEFINED if self._leaves_domain else ()
        runs = [run(self.graph, self.feeds, self._without_undefined(number)) for number in stand_ins]
        return {name: np.asarray(sum(errors(each[name], y) for each in runs) > 0) for name, y in self.results.items()}

    @cached_property
    def leeway(self) -> dict[str, Leeway]:
        exact, approximate = ([*self._jittered(seed, off_by)] for seed, off_by in enumerate((0, _APPROXIMATION)))
        return {name: Leeway(self._moves(name, exact), self._moves(name, exact + approximate)) for name in self.results}

    def _moves(self, name: str, runs: list[dict[str, Array]]) -> Array:
        moves = np.max(np.broadcast_arrays(*(errors(each[name], self.results[name]) for each in runs)), 0)
        # An element that flips excuses itself, and others only where both its row and its column have flips.
        flips = np.isinf(moves)
        spread = by_channel(np.where(flips, 0, moves))
        return np.where(by_channel(flips.astype(float)) == 1, np.inf, _MARGIN * spread)

    def _jittered(self, seed: int, off_by: float) -> Iterator[dict[str, Array]]:
        """The same disturbance with either sign, so that one of the two flips any near tie."""
        for sign in (1, -1):
            yield run(self.graph, self.feeds, partial(_jitter, np.random.default_rng(seed), sign, off_by))

    def _without_undefined(self, stand_in: float | None) -> Disturb:
        infinite: set[Value] = set()

        def replace(value: Value, array: Array) -> Array:
            if not is_float(array.dtype) or np.isfinite(array).all():
                return array
            # The infinities of a mask are meant, and so is what follows from them.
            is_meant = not value.producer.operands or not infinite.isdisjoint(value.producer.operands)
            undefined = np.isnan(array) if is_meant else ~np.isfinite(array)
            infinite.add(value)
            self._leaves_domain |= bool(undefined.any())
            return array if stand_in is None else np.where(undefined, stand_in, array).astype(array.dtype)

        return replace


def _jitter(random: np.random.Generator, sign: int, off_by: float, value: Value, array: Array) -> Array:
    if not is_float(array.dtype) or value.is_constant:
        return array
    is_approximated = off_by and value.producer.op.is_approximated
    if not is_approximated and np.array_equal(array, np.rint(array)):
        return array  # whole numbers, such as sizes, are computed exactly
    with np.errstate(all="ignore"):
        size = np.abs(array) * _ROUNDING[array.dtype.itemsize] + (off_by if is_approximated else 0)
        noise = sign * size * random.standard_normal(array.shape, np.float32)
        return np.where(np.isfinite(array), array + noise, array).astype(array.dtype)
