"""One set of inputs, what the source gives for it, and the judgement of other results."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.utils.error import Error
from mo.verify.comparison import Difference, difference, errors, is_ordinary, scales
from mo.verify.inputs import InputSet
from mo.verify.rounding import Simulation
from mo.verify.tolerances import COARSE


class Judgement(NamedTuple):
    """`remark` says why an error above the tolerance passed. `checked` holds the elements that were really tested."""

    error: Difference
    passed: bool
    checked: Array
    remark: str = ""


class Trial:
    def __init__(
        self,
        inputs: InputSet,
        want: dict[str, Array],
        tolerances: dict[str, float],
        source: Callable[[], Graph],
        strict: bool,
    ) -> None:
        """`source` gives the graph before any pass. With `strict`, rounding is no excuse on ordinary inputs."""
        self.inputs, self.feeds, self.want, self.tolerances = inputs, inputs.feeds, want, tolerances
        self._source, self._strict = source, strict

    @cached_property
    def _simulation(self) -> Simulation | None:
        try:
            return Simulation(self._source(), self.feeds)
        except Error:  # nothing can be excused then
            return None

    def judge(self, name: str, got: Array, *, interpreted: bool = False) -> Judgement:
        """What the interpreter gives must also agree with what it gives for the source, and there more closely."""
        want, tolerance = self.want[name], self.tolerances[name]
        coarse = self._strict or tolerance >= COARSE
        error, allowed = difference(got, want, coarse=coarse), tolerance * scales(want, coarse=coarse)
        if error.relative <= tolerance:
            return Judgement(error, True, want[is_ordinary(want)])
        if (simulation := self._simulation) is None or name not in simulation.results:
            return Judgement(error, False, want)
        found, own = errors(got, want), simulation.results[name]
        ignored = _fitted(simulation.undefined[name], want, bool)
        if np.all(ignored | (found <= allowed)):
            error = difference(got, want, coarse=coarse, ignored=ignored)
            return Judgement(error, True, want[is_ordinary(want) & ~ignored])
        if self._strict and self.inputs.is_ordinary:
            return Judgement(error, False, want)
        exact, runtime = (_fitted(each, want, float) for each in simulation.leeway[name])
        passed = bool(np.all(ignored | (found <= allowed + runtime)))
        if interpreted and own.shape == want.shape:
            passed &= bool(np.all(ignored | (errors(got, own) <= allowed + exact)))
        is_tested = exact <= max(COARSE, 5 * tolerance) * scales(want).max(initial=0)
        remark = "a near tie decides it" if np.isinf(runtime).any() else "rounding alone moves it as far"
        checked = want[is_ordinary(want) & is_tested & ~ignored]
        return Judgement(error, passed, checked, remark if passed else "")

    def coarse_difference(self, name: str, got: Array, tolerance: float) -> Difference:
        """Beyond the tolerance, it leaves out what depends on a NaN or an overflow within the model."""
        want = self.want[name]
        if (error := difference(got, want, coarse=True)).relative <= tolerance or self._simulation is None:
            return error
        return difference(got, want, coarse=True, ignored=_fitted(self._simulation.undefined[name], want, bool))


def _fitted(per_element: Array, want: Array, dtype: type) -> Array:
    """Where the interpreter itself gives another shape than the source, the extreme stands for every element."""
    return per_element if per_element.shape == want.shape else np.asarray(per_element.max(initial=0), dtype)
