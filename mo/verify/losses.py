"""Judges what is lost on purpose: by FP16 weights, by lossy passes, and by a runtime that computes in 16 bits."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial

from mo.back.precision import WeightPolicy
from mo.back.runner import Rejection, Runner
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.types import is_float
from mo.pipeline import Saved
from mo.toolkit.walks import walk
from mo.utils.error import Error, Unsupported
from mo.verify.blame import TRY_ANOTHER, Blame, Trace
from mo.verify.comparison import Difference, difference, errors
from mo.verify.probes import named_values
from mo.verify.reference import narrow_runner
from mo.verify.result import Verification
from mo.verify.rounding import comparable
from mo.verify.tolerances import COARSE
from mo.verify.trial import Trial

# An error within this many times what simulated rounding of the weights gives is that rounding.
_MARGIN = 10
_MOST_NODES_FOLLOWED = 256


def lossy_passes(lowered: Graph) -> list[str]:
    return [record.name for record in lowered.context.journal.passes if record.phase == "compress" and record.changed]


def is_lossy(lowered: Graph) -> bool:
    return bool(lowered.context.options.compress_to_fp16 or lossy_passes(lowered))


def judge_losses(
    found: Verification, graph: Graph, lowered: Graph, result: Runner, trials: Sequence[Trial], given: float | None
) -> None:
    """Holds the written file to the coarse tolerance, or to the `given` one with no excuses."""
    tolerance, worst = COARSE if given is None else given, dict.fromkeys(graph.output_names, Difference(0))
    for trial in trials:
        try:
            written = comparable(graph, result.run(trial.feeds))
        except Error as error:
            found.fail(Blame(f"The result fails on {result.name}: {str(error).rstrip('.')}.", TRY_ANOTHER))
            return
        loss = cache(partial(_Loss, graph, lowered, trial, tolerance))
        for name, got in written.items():
            moved = trial.coarse_difference(name, got, tolerance)
            worst[name] = max(worst[name], moved)
            found.amend(name, error=worst[name], tolerance=tolerance)
            if moved.relative <= tolerance:
                continue
            if given is None and (judgement := trial.judge(name, got)).passed:
                found.amend(name, remark=judgement.remark)
                continue
            if given is not None or not (excuse := loss().excuse(name, got)):
                found.amend(name, verdict="mismatch", remark="")
                found.fail(loss().blame(name))
                return
            found.amend(name, remark=excuse)


def narrow_arithmetic_note(graph: Graph, saved: Saved, trials: Sequence[Trial]) -> str:
    try:
        runner = narrow_runner(saved)
        runs = [(trial, comparable(graph, runner.run(trial.feeds))) for trial in trials]
    except Unsupported:
        return ""
    except Rejection as error:
        return f"In 16 bits the result fails: {str(error).rstrip('.')}. Turn the runtime's 16-bit options off."
    worst = {name: max(t.coarse_difference(name, got[name], COARSE) for t, got in runs) for name in graph.output_names}
    if moved := ", ".join(f"'{name}' ({error})" for name, error in worst.items() if error.relative > COARSE):
        return f"On {runner.name}, these outputs move: {moved}. If that matters, turn its 16-bit options off."
    return f"On {runner.name}, no output moves by more than {max(worst.values())}."


class _Loss:
    """Explains why the written file is further from the source than `tolerance`, on one set of inputs."""

    def __init__(self, graph: Graph, lowered: Graph, trial: Trial, tolerance: float) -> None:
        self._graph, self._lowered, self._trial, self._tolerance = graph, lowered, trial, tolerance
        self._clean = self._rounded = Trace({}, {})
        if lowered.context.options.compress_to_fp16:
            with suppress(Error):  # nothing can be excused then
                self._clean, self._rounded = Trace.of(graph, trial.feeds), Trace.of(graph, trial.feeds, _round_weight)
        self._first = self._rounded.first_divergence(self._clean.tensors, tolerance)

    def excuse(self, name: str, written: Array) -> str:
        """Empty if there is none."""
        if name not in self._clean.outputs:
            return ""
        if self._first and self._fp16_moves(name) and _follows_choice(named_values(self._graph)[self._first]):
            return "FP16 flips a near tie"
        error = errors(written, self._trial.want[name]).max()
        simulated = errors(self._rounded.outputs[name], self._clean.outputs[name]).max()
        return f"near zero, and off by {error:.1e}" if error <= min(self._tolerance, _MARGIN * simulated) else ""

    def blame(self, name: str) -> Blame:
        if (passes := ",".join(lossy_passes(self._lowered))) and not self._fp16_moves(name):
            return Blame(
                "Compressing changed the result too much.", f"Turn it off with --disable_pass {passes}.", passes
            )
        advice = "Turn it off with --compress_to_fp16=False."
        return Blame("Storing weights as FP16 changed the result.", advice, tensor=self._first)

    def _fp16_moves(self, name: str) -> bool:
        rounded, clean = self._rounded.outputs.get(name), self._clean.outputs.get(name)
        return (
            rounded is not None
            and clean is not None
            and difference(rounded, clean, coarse=True).relative > self._tolerance
        )


def _round_weight(value: Value, array: Array) -> Array:
    return array.astype(WeightPolicy(half=True).stored_dtype(value)).astype(array.dtype) if value.is_constant else array


def _follows_choice(x: Value) -> bool:
    """Whether it comes from a choice among floats, with no named tensor between them."""

    def before(node: Operation) -> list[Operation]:
        within = [inner for body in node.op.bodies for inner in body.walk()]
        return [*(operand.producer for operand in node.operands if not operand.names), *within]

    nodes = walk([x.producer], before, _MOST_NODES_FOLLOWED)
    return any(node.op.is_discontinuous and is_float(node.operands[0].dtype) for node in nodes)
