"""Tells rounding from damage, by watching in the interpreter what rounding alone does to a model."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mo.back.precision import WeightPolicy
from mo.front.interface import Feeds
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.types import FLOAT32
from mo.verify.comparison import Difference, chooses, comparable, difference, trace

# A few units in the last place of a float32, which is what another order of summation changes.
_ROUNDING = 4e-7
_TRIALS = 3


class Effect(NamedTuple):
    """How far each output moves, and the first tensor that moves by more than the tolerance."""

    outputs: list[Difference]
    first: Value | None

    @property
    def flips_a_tie(self) -> bool:
        return self.first is not None and chooses(self.first.producer)


def effect_of_half_weights(graph: Graph, feeds: Feeds, tolerance: float) -> Effect:
    policy = WeightPolicy(half=True)

    def round_weight(value: Value, array: Array) -> Array:
        return array.astype(policy.stored_dtype(value)).astype(array.dtype) if value.is_constant else array

    return _effect(graph, feeds, tolerance, round_weight, 1)


def effect_of_arithmetic(graph: Graph, feeds: Feeds, tolerance: float) -> Effect:
    random = np.random.default_rng(0)

    def jitter(value: Value, array: Array) -> Array:
        if array.dtype != FLOAT32 or value.is_constant or np.array_equal(array, np.rint(array)):
            return array  # whole numbers, such as sizes, are computed exactly
        magnitude = 1 if value.producer.op.is_approximated else array
        return np.asarray(array + magnitude * _ROUNDING * random.standard_normal(array.shape), FLOAT32)

    return _effect(graph, feeds, tolerance, jitter, _TRIALS)


def _effect(
    graph: Graph, feeds: Feeds, tolerance: float, disturb: Callable[[Value, Array], Array], trials: int
) -> Effect:
    clean = trace(graph, feeds)
    worst = Effect([Difference(0, 0)] * len(clean.outputs), None)
    for _ in range(trials):
        run = trace(graph, feeds, disturb)
        moved = map(difference, comparable(graph, run.outputs), comparable(graph, clean.outputs))
        worst = Effect(list(map(max, worst.outputs, moved)), worst.first or run.first_divergence(clean, tolerance))
    return worst
