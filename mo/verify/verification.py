"""Runs the source and the written result on the same inputs, and judges each output."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from mo import pipeline
from mo.back.runner import Runner
from mo.context import context_of
from mo.front.interface import Feeds
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.operation import Operation
from mo.graph.types import is_float
from mo.utils.error import Error, Unsupported, describe
from mo.verify.blame import Blame, find_culprit
from mo.verify.comparison import Difference, chooses, comparable, difference
from mo.verify.inputs import candidate_inputs, read_inputs
from mo.verify.reference import behind_interface, framework_runner, interpreter_runner
from mo.verify.replay import Replay
from mo.verify.rounding import effect_of_arithmetic, effect_of_half_weights

# Relative to an output's largest value.
FULL_TOLERANCE = 2e-4
# For FP16 weights or arithmetic, and for quantised activations, where a rounding moves a value by a whole step.
COARSE_TOLERANCE = 5e-2
# An error within this many times what simulated rounding gives is rounding.
_NOISE_MARGIN = 10
_SETS_OF_INPUTS = 2


class Check(NamedTuple):
    """One output on one set of inputs. A `remark` says why an error above the tolerance passed."""

    inputs: str
    output: str
    error: Difference
    tolerance: float
    passed: bool
    remark: str = ""


class Verification:
    """`source` and `result` name what ran each side. `limits` says what was not checked, `findings` what is wrong."""

    def __init__(self, graph: Graph, saved: pipeline.Saved, inputs: Path | None, tolerance: float | None) -> None:
        self.checks: list[Check] = []
        self.limits: list[str] = []
        self.findings: list[str] = []
        self._graph, self._strict = graph, tolerance is not None
        self._replay = Replay(saved.graph)
        self._half = bool(saved.graph.context.options.compress_to_fp16)
        records = saved.graph.context.journal.passes
        self._lossy_passes = [record.name for record in records if record.phase == "compress" and record.changed]
        self._lossy = self._half or bool(self._lossy_passes)
        usual = COARSE_TOLERANCE if _computes_coarsely(graph) else FULL_TOLERANCE
        self._lossy_tolerance = COARSE_TOLERANCE if tolerance is None else tolerance
        self._tolerance = usual if tolerance is None else tolerance
        self.source, runs = self._run_source(inputs)
        with tempfile.TemporaryDirectory() as folder:
            result = self._result_runner(saved)
            # A lossy step would hide a small fault, so the other passes are judged on a copy without any.
            twin = Path(folder, saved.paths[0].name)
            exact = self._result_runner(pipeline.save(graph, twin, lossless=True)) if self._lossy else result
            self.result = result.name
            for feeds, want in runs:
                if not self.findings:
                    self._compare(feeds, want, exact, result)

    @property
    def passed(self) -> bool:
        return not self.findings

    def _run_source(self, path: Path | None) -> tuple[str, list[tuple[Feeds, list[Array]]]]:
        """What ran the source, and each set of inputs with its results."""
        given = [read_inputs(path, self._graph)] if path else None
        try:
            source = behind_interface(self._graph, framework_runner(self._graph))
            runs = self._runs(source, given)
        except Exception as error:
            self.limits.append(f"Reading and translating the source was not checked: {describe(error).rstrip('.')}.")
            source = behind_interface(self._graph, interpreter_runner(self._replay.source_graph()))
            runs = self._runs(source, given)
        if any(node.op.random for node in self._graph.walk()):
            feeds, want = runs[0]
            again = comparable(self._graph, source.run(feeds))
            if any(error.relative > self._tolerance for error in map(difference, again, want)):
                raise Error("The model draws random numbers, so no two runs agree. Cut that part off with --output.")
        return source.name, runs

    def _runs(self, source: Runner, given: list[Feeds] | None) -> list[tuple[Feeds, list[Array]]]:
        failure, runs = "no sizes that were tried fit it", []
        for feeds in given or candidate_inputs(self._graph):
            try:
                runs.append((feeds, comparable(self._graph, source.run(feeds))))
            except Exception as error:
                failure = describe(error)
            if len(runs) == _SETS_OF_INPUTS:
                break
        if not runs:
            advice = "" if given else " Give inputs that suit it with --verify_inputs."
            raise Error(f"{source.name} cannot run it: {failure.rstrip('.')}.{advice}")
        return runs

    def _result_runner(self, saved: pipeline.Saved) -> Runner:
        writer = context_of(saved.graph).registry.writers[saved.graph.context.target]()
        try:
            return writer.runner(saved.graph, saved.paths[0])
        except Unsupported as error:
            limit = f"Writing the file, FP16 included, was not checked: {str(error).rstrip('.')}."
            self.limits = list(dict.fromkeys([*self.limits, limit]))
            return interpreter_runner(saved.graph)
        except Exception as error:
            raise Error(f"The runtime cannot load it: {describe(error)}") from error

    def _compare(self, feeds: Feeds, want: list[Array], exact: Runner, result: Runner) -> None:
        try:
            full = comparable(self._graph, exact.run(feeds))
            written = full if result is exact else comparable(self._graph, result.run(feeds))
        except Exception as failure:
            culprit = find_culprit(self._replay, feeds, want, [self._tolerance] * len(want))
            self.findings += [
                f"The result fails on {result.name}: {describe(failure)}",
                *([str(culprit)] if culprit else []),
            ]
            return
        label = ", ".join(str(list(array.shape)).replace(" ", "") for array in feeds.values())
        errors = list(map(difference, full, want))
        remarks, tolerance = self._judge_passes(feeds, want, errors), self._tolerance
        if self._lossy and not self.findings:
            errors, tolerance = list(map(difference, written, want)), self._lossy_tolerance
            remarks = [
                new or old for new, old in zip(self._judge_loss(feeds, list(map(difference, written, full))), remarks)
            ]
        for name, error, remark in zip(self._graph.output_names, errors, remarks):
            within = error.relative <= tolerance
            self.checks.append(Check(label, name, error, tolerance, within or self.passed, "" if within else remark))

    def _judge_passes(self, feeds: Feeds, want: list[Array], errors: list[Difference]) -> list[str]:
        """Returns for each output why its error is rounding, where it needs an excuse."""
        tolerances, remarks = [self._tolerance] * len(errors), [""] * len(errors)
        if all(error.relative <= self._tolerance for error in errors):
            return remarks
        flips = False
        if not self._strict and self._can_interpret(self._replay.first_graph):
            noise = effect_of_arithmetic(self._replay.first_graph, feeds, self._tolerance)
            for index, (moved, error) in enumerate(zip(noise.outputs, errors)):
                far = error.relative > COARSE_TOLERANCE and error.absolute > self._tolerance
                if far and not noise.flips_a_tie and noise.first and _NOISE_MARGIN * moved.relative > error.relative:
                    raise Error(
                        f"Rounding alone moves '{self._graph.output_names[index]}' by {moved}, so a comparison says "
                        f"nothing. That begins at '{noise.first.name}': verify the part before it with --output."
                    )
                if _NOISE_MARGIN * moved.relative > self._tolerance:
                    flips |= noise.flips_a_tie
                    tolerances[index] = self._tolerance if noise.flips_a_tie else _NOISE_MARGIN * moved.relative
                    remarks[index] = "a near tie decides it" if noise.flips_a_tie else "rounding alone moves it as far"
        beyond = [index for index, error in enumerate(errors) if error.relative > tolerances[index]]
        if beyond:
            culprit = find_culprit(self._replay, feeds, want, tolerances)
            at_a_choice = culprit is None or (culprit.tensor is not None and chooses(culprit.tensor.producer))
            if not (flips and at_a_choice and all(remarks[index] for index in beyond)):
                runtime = f"Every pass keeps the numbers, so the fault is in writing the file, or in {self.result}."
                self.findings.append(str(culprit or runtime))
        return remarks

    def _judge_loss(self, feeds: Feeds, errors: list[Difference]) -> list[str]:
        tolerance, remarks = self._lossy_tolerance, [""] * len(errors)
        beyond = [index for index, error in enumerate(errors) if error.relative > tolerance]
        if not beyond:
            return remarks
        advice = "Storing weights as FP16 changed the result. Turn it off with --compress_to_fp16=False."
        simulated = self._half and self._can_interpret(self._graph)
        effect = effect_of_half_weights(self._graph, feeds, tolerance) if simulated else None
        if self._lossy_passes and not (effect and any(effect.outputs[i].relative > tolerance for i in beyond)):
            names = ",".join(self._lossy_passes)
            self.findings.append(f"Compressing changed the result too much. Turn it off with --disable_pass {names}.")
            return remarks
        if effect and not self._strict:
            for index in beyond:
                if effect.flips_a_tie and effect.outputs[index].relative > tolerance:
                    remarks[index] = "FP16 flips a near tie"
                elif errors[index].absolute <= min(tolerance, _NOISE_MARGIN * effect.outputs[index].absolute):
                    remarks[index] = f"near zero, and off by {errors[index].absolute:.1e}"
        if not all(remarks[index] for index in beyond):
            self.findings.append(str(Blame(advice, effect.first if effect else None)))
        return remarks

    @staticmethod
    def _can_interpret(graph: Graph) -> bool:
        return all(hasattr(node.op, "evaluate") for node in graph.walk() if node.inputs and node.outputs)


def _computes_coarsely(graph: Graph) -> bool:
    def is_coarse(node: Operation) -> bool:
        narrow = any(is_float(y.dtype) and y.dtype.itemsize < 4 and not y.is_constant for y in node.outputs)
        return narrow or node.op.quantises

    return any(map(is_coarse, graph.walk()))
