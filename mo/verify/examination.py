"""Compares some outputs of one model on every set of inputs."""

from collections.abc import Sequence
from functools import cache, partial

import numpy as np

from mo.back.runner import Runner
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.interpreter import interpret
from mo.utils.error import Error
from mo.verify.result import Check
from mo.verify.rounding import comparable
from mo.verify.trial import Judgement, Trial


class Examination:
    """It stops at the first set of inputs on which something is wrong."""

    def __init__(
        self, graph: Graph, lowered: Graph, result: Runner, trials: Sequence[Trial], names: Sequence[str]
    ) -> None:
        self._graph, self._lowered, self._tolerances = graph, lowered, trials[0].tolerances
        self.names = names
        self._judgements: dict[str, list[Judgement]] = {name: [] for name in names}
        # The trial that failed, and the tensors that are wrong in it or else the runtime's error.
        self.failed: Trial | None = None
        self.wrong: list[str] = []
        self.error: Error | None = None
        # Those whose every tensor is within its tolerance, with no excuse.
        self.calm: list[Trial] = []
        for trial in trials:
            try:
                self._judge(trial, comparable(graph, result.run(trial.feeds)))
            except Error as error:
                self.error, self.wrong = error, list(names)
            if self.wrong:
                self.failed = trial
                break

    def check(self, name: str) -> Check:
        judgements = self._judgements[name]
        worst = max(judgements, key=lambda each: (not each.passed, each.error.relative))
        return Check(name, worst.error, self._tolerances[name], "ok" if worst.passed else "mismatch", worst.remark)

    def is_exercised(self, name: str) -> bool:
        """Whether the elements that were really compared differ from one set of inputs to another."""
        tested = [each.checked.reshape(-1) for each in self._judgements[name] if each.checked.size]
        if len(self._judgements[name]) == 1:
            return any(np.any(array != (array[0] if array.size > 1 else 0)) for array in tested)
        return len({(array[:1] if np.all(array == array[0]) else array).tobytes() for array in tested}) > 1

    def is_unstable(self, name: str) -> bool:
        return any(each.remark and not each.checked.size for each in self._judgements[name])

    def _judge(self, trial: Trial, got: dict[str, Array]) -> None:
        interpreted = cache(partial(self._interpreted, trial))
        for name, judgements in self._judgements.items():
            judgement = trial.judge(name, got[name])
            # A runtime's approximations could hide a fault of a pass, which the interpreter's exact functions show.
            if (
                judgement.remark
                and name in interpreted()
                and not trial.judge(name, interpreted()[name], interpreted=True).passed
            ):
                judgement = judgement._replace(passed=False, remark="")
            judgements.append(judgement)
        self.wrong = [name for name, judgements in self._judgements.items() if not judgements[-1].passed]
        if not any(judgements[-1].remark for judgements in self._judgements.values()):
            self.calm.append(trial)

    def _interpreted(self, trial: Trial) -> dict[str, Array]:
        try:
            results = interpret(self._lowered, [trial.feeds[x.name] for x in self._lowered.inputs])
        except Error:
            return {}
        return comparable(self._graph, results)
