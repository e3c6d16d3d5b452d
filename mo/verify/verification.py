"""Runs the source and the written result on the same inputs, and judges each output."""

import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

from mo import pipeline
from mo.back.isolation import release_models
from mo.back.runner import Rejection, Runner
from mo.context import context_of
from mo.graph.graph import Graph
from mo.utils.error import Error, Unsupported, describe
from mo.verify.blame import REPORT_IT, TRY_ANOTHER, Blame, find_culprit
from mo.verify.branches import untaken_branches_note
from mo.verify.comparison import difference
from mo.verify.examination import Examination
from mo.verify.inputs import RANGES, InputSet, read_inputs
from mo.verify.losses import is_lossy, judge_losses, narrow_arithmetic_note
from mo.verify.probes import hidden_tensors, named_values, with_probes
from mo.verify.quality import measure_quality
from mo.verify.reference import behind_interface, framework_runner, interpreter_runner, result_runner
from mo.verify.reference_runs import Run, Unverifiable, run_probes, run_source
from mo.verify.replay import Replay
from mo.verify.result import Verification
from mo.verify.rounding import comparable
from mo.verify.tolerances import COARSE, tolerances
from mo.verify.trial import Trial


def verify(
    graph: Graph,
    saved: pipeline.Saved,
    inputs: Path | Mapping[str, Any] | None = None,
    tolerance: float | None = None,
    *,
    blames: bool = True,
) -> Verification:
    """Without `blames`, a mismatch is not traced to its pass."""
    with tempfile.TemporaryDirectory() as folder:
        verifier = _Verifier(graph, saved, tolerance, Path(folder), blames)
        try:
            context_of(graph).source.require_unchanged()
            verifier.run(None if inputs is None else read_inputs(inputs, graph))
        except Exception as error:
            advice = error.advice if isinstance(error, Unverifiable) else "Mend that, and run it again."
            if not isinstance(error, Error):
                advice = f"This is a fault in mo. {REPORT_IT}"
            verifier.found.give_up(Blame(describe(error), advice))
        finally:
            release_models()
    return verifier.found


class _Verifier:
    def __init__(
        self, graph: Graph, saved: pipeline.Saved, tolerance: float | None, folder: Path, blames: bool
    ) -> None:
        self.graph, self.saved, self.tolerance, self.folder, self.blames = graph, saved, tolerance, folder, blames
        self.replay, self.found = Replay(saved.graph), Verification()

    def run(self, given: InputSet | None) -> None:
        graph, found = self.graph, self.found
        trials = self._trials(graph, self._run_source(given))
        shapes = "; ".join(dict.fromkeys(trial.inputs.shapes for trial in trials))
        found.inputs = (
            f"Inputs: {'yours' if given else f'{len(trials)} sets in {len(RANGES)} ranges'}, shaped {shapes}."
        )
        # A lossy step would hide a small fault, so all else is judged on a copy without any.
        exact = self._saved_exactly(graph, "exact") if is_lossy(self.saved.graph) else self.saved
        if (result := self._load(exact)) is None:
            return
        outputs = Examination(graph, exact.graph, result, trials, graph.output_names)
        found.checks = [] if outputs.error else list(map(outputs.check, graph.output_names))
        if outputs.failed:
            self._fail(outputs, outputs.failed)
        else:
            self._look_within(outputs, trials)
        ordinary = [trial for trial in outputs.calm if trial.inputs.is_ordinary][:2] or outputs.calm[:1] or trials[:1]
        quantised = context_of(self.saved.graph).approximation
        if found.passed and exact is not self.saved and (written := self._load(self.saved)):
            if quantised:
                names = [x.name for x in graph.inputs]
                set_aside = [] if given else [dict(zip(names, sample)) for sample in quantised.samples]
                found.measured_on = "calibration samples that were set aside" if set_aside else "those inputs"
                measure_quality(found, graph, quantised, result, written, set_aside or [t.feeds for t in ordinary])
            else:
                judge_losses(found, graph, self.saved.graph, written, ordinary, self.tolerance)
        if found.passed:
            found.notes += filter(None, [narrow_arithmetic_note(graph, exact if quantised else self.saved, ordinary)])
            found.notes += filter(None, [untaken_branches_note(graph, [trial.feeds for trial in trials])])

    def _run_source(self, given: InputSet | None) -> list[Run]:
        try:
            source = behind_interface(self.graph, framework_runner(self.graph))
            runs = run_source(self.graph, source, given)
        except Unsupported as error:
            self._leave_unchecked("Reading and translating the source", error)
            source = behind_interface(self.graph, interpreter_runner(self.replay.source_graph()))
            runs = run_source(self.graph, source, given)
        self.found.source = source.name
        if any(node.op.random for node in self.graph.walk()):
            (inputs, want), *_ = runs
            again = comparable(self.graph, source.run(inputs.feeds))
            if any(difference(again[name], want[name]).relative > COARSE for name in want):
                raise Unverifiable(
                    "The model draws random numbers, so no two runs agree.", "Cut that part off with --output."
                )
        return runs

    def _trials(self, graph: Graph, runs: Sequence[Run]) -> list[Trial]:
        own = dict(zip(graph.output_names, tolerances(graph)))
        allowed = own if self.tolerance is None else dict.fromkeys(own, self.tolerance)
        source = cache(lambda: with_probes(self.replay.first_graph, graph.output_names))
        return [Trial(inputs, want, allowed, source, self.tolerance is not None) for inputs, want in runs]

    def _saved_exactly(self, graph: Graph, name: str) -> pipeline.Saved:
        path = self.folder / (name + self.saved.paths[0].suffix)
        return pipeline.save(graph, path, lossless=True, **self.saved.flags)

    def _load(self, saved: pipeline.Saved) -> Runner | None:
        try:
            runner = result_runner(saved)
        except Unsupported as error:
            self._leave_unchecked("Writing the file, FP16 included,", error)
            runner = interpreter_runner(saved.graph)
        except Rejection as error:
            self.found.fail(Blame(f"The runtime cannot load it: {str(error).rstrip('.')}.", TRY_ANOTHER))
            return None
        self.found.result = runner.name
        return runner

    def _leave_unchecked(self, step: str, reason: Unsupported) -> None:
        self.found.is_end_to_end = False
        if (note := f"{step} was not checked: {str(reason).rstrip('.')}.") not in self.found.notes:
            self.found.notes.append(note)

    def _fail(self, examination: Examination, trial: Trial) -> None:
        culprit = find_culprit(self.replay, trial, examination.wrong) if self.blames else None
        runtime = f"Every pass keeps the numbers, so the fault is in writing the file, or in {self.found.result}."
        blame = culprit or Blame(runtime, TRY_ANOTHER)
        if examination.error:
            failure = f"The result fails on {self.found.result}: {str(examination.error).rstrip('.')}."
            blame = blame._replace(cause=f"{failure} {blame.cause}")
        self.found.fail(blame)

    def _look_within(self, outputs: Examination, trials: Sequence[Trial]) -> None:
        """Compares what the outputs hide, and refuses to vouch for one that has shown nothing."""
        graph, found = self.graph, self.found
        idle = {name: y for name, y in zip(graph.output_names, graph.outputs) if not outputs.is_exercised(name)}
        # One that is a constant in the source has been compared whole.
        idle = {name: y for name, y in idle.items() if not self._is_constant_in_source(name)}
        inner = self._examine_probes(hidden_tensors(graph, idle.values()), trials)
        if inner and inner.failed:
            found.checks += (inner.check(name)._replace(remark="an inner tensor") for name in inner.wrong)
            self._fail(inner, inner.failed)
            return
        values = named_values(graph)
        exercised = {values[name].producer for name in inner.names if inner.is_exercised(name)} if inner else set()
        if exercised:
            found.notes.append(f"Inner tensors that the outputs hide were compared too: {len(exercised)}.")
        for name, y in idle.items():
            if outputs.is_unstable(name):
                found.amend(name, verdict="not verified", remark="rounding alone scatters it")
                advice = "Verify the part before it with --output, or give real data with --verify_inputs."
                found.give_up(Blame(f"Rounding alone moves '{name}' so far that a comparison says nothing.", advice))
            elif exercised & graph.ancestors([y.producer]):
                found.amend(name, remark="constant, empty or NaN, so judged by the tensors before it")
            else:
                found.amend(name, verdict="not verified", remark="constant, empty or NaN")
                advice = "Give inputs that the model responds to with --verify_inputs."
                found.give_up(Blame(f"On every input that was tried, '{name}' is constant, empty or NaN.", advice))

    def _is_constant_in_source(self, output: str) -> bool:
        first = self.replay.first_graph
        return first.outputs[first.output_names.index(output)].is_constant

    def _examine_probes(self, names: list[str], trials: Sequence[Trial]) -> Examination | None:
        ours, theirs = named_values(self.graph), named_values(self.replay.first_graph) if names else {}
        names = [name for name in names if name in theirs and not theirs[name].type.contradicts(ours[name].type)]
        if not names or not (runs := run_probes(self.replay.first_graph, names, [trial.inputs for trial in trials])):
            return None
        # Where we hold a list's elements in a tensor, the framework's tensor of that name is a mere scalar handle.
        handles = {name for name, array in runs[0][1].items() if not array.ndim and ours[name].rank}
        names = [name for name in names if name not in handles]
        probed = with_probes(self.graph, names)
        examine = partial(Examination, probed, trials=self._trials(probed, runs), names=names)
        with suppress(Error):  # the target need not take every tensor as an output
            saved = self._saved_exactly(probed, "probed")
            if not (examination := examine(saved.graph, result_runner(saved))).error:
                return examination
        examination = examine(probed, interpreter_runner(probed))
        return None if examination.error else examination
