"""Names the step at which a conversion went wrong."""

from collections.abc import Sequence
from typing import NamedTuple

from mo.context import context_of
from mo.front.interface import Feeds
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.passes.schedule import passes_of
from mo.utils.error import Error
from mo.utils.modules import is_built_in
from mo.utils.text import listing
from mo.verify.comparison import difference
from mo.verify.reference import framework_runner
from mo.verify.replay import Replay, Stage
from mo.verify.rounding import Disturb, run
from mo.verify.trial import Trial

REPORT_IT = "Please report it, with the model and the command."
TRY_ANOTHER = f"Try another version of the runtime, or another --output_format. {REPORT_IT}"


class Blame(NamedTuple):
    """What is at fault, and what to do. `step` is the pass, and `tensor` the first that diverges, where known."""

    cause: str
    advice: str
    step: str | None = None
    tensor: str | None = None

    def __str__(self) -> str:
        diverging = f"The first tensor that diverges is '{self.tensor}'. " if self.tensor else ""
        return f"{diverging}{self.cause} {self.advice}"


class Trace(NamedTuple):
    """A run in the interpreter: its outputs, and each computed tensor that has a name, in running order."""

    outputs: dict[str, Array]
    tensors: dict[str, Array]

    @classmethod
    def of(cls, graph: Graph, feeds: Feeds, disturb: Disturb | None = None) -> "Trace":
        tensors: dict[str, Array] = {}

        def observe(value: Value, array: Array) -> Array:
            array = disturb(value, array) if disturb else array
            if value.producer.operands:
                tensors.update(dict.fromkeys(value.names, array))
            return array

        return cls(run(graph, feeds, observe), tensors)

    def first_divergence(self, others: dict[str, Array], tolerance: float) -> str | None:
        pairs = ((name, array, others[name]) for name, array in self.tensors.items() if name in others)
        return next((name for name, *pair in pairs if difference(*pair, coarse=True).relative > tolerance), None)


def find_culprit(replay: Replay, trial: Trial, failed: Sequence[str]) -> Blame | None:
    """The first stage at which one of these tensors is wrong. None if they are right in the graph that was written."""
    last_good: Trace | None = None
    unchecked: list[str] = []
    tolerance = min(trial.tolerances[name] for name in failed)
    for stage in replay.stages(failed):
        try:
            trace = Trace.of(stage.graph, trial.feeds) if stage.graph else None
        except Error:
            trace = None
        if stage.graph is None or trace is None or not (present := trace.outputs.keys() & failed):
            unchecked.append(stage.record.name if stage.record else "translation")
        elif all(trial.judge(name, trace.outputs[name], interpreted=True).passed for name in present):
            last_good, unchecked = trace, []
        else:
            others = (
                last_good.tensors if last_good else _framework_tensors(stage.graph, list(trace.tensors), trial.feeds)
            )
            return _accusation(stage, stage.graph, unchecked)._replace(tensor=trace.first_divergence(others, tolerance))
    if unchecked:
        return Blame(
            f"The fault may lie in {listing(unchecked)}, which could not be evaluated, so are unchecked.", REPORT_IT
        )
    return None


def _accusation(stage: Stage, graph: Graph, unchecked: Sequence[str]) -> Blame:
    context = context_of(graph)
    if stage.record is None:
        cause = "Translation is at fault: the graph differs from the framework before any optional pass has run."
        return Blame(cause, "Check the plugins' translators." if context.registry.has_plugins else REPORT_IT)
    name, phase = stage.record.name, stage.record.phase
    [step] = (step for step in passes_of(context, phase) if step.__name__ == name)
    advice = f"Turn it off with --disable_pass {name}."
    if step.required:
        advice = f"The target needs it, so it cannot be turned off. {REPORT_IT if is_built_in(step) else 'Mend it.'}"
    doubt = (
        f" It may also be {listing(unchecked)}, which could not be evaluated, so are unchecked." if unchecked else ""
    )
    return Blame(f"The {phase} pass {name} changed the result.{doubt}", advice, name)


def _framework_tensors(graph: Graph, names: list[str], feeds: Feeds) -> dict[str, Array]:
    if (interface := context_of(graph).interface).batch:
        return {}  # they would be those of another batch
    try:
        return dict(zip(names, framework_runner(graph, names).run(interface.source_feeds(feeds))))
    except Error:  # a framework need not give out its inner tensors
        return {}
