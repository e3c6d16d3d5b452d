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
from mo.utils.text import listing
from mo.verify.comparison import Trace, comparable, difference, trace
from mo.verify.reference import framework_runner
from mo.verify.replay import Replay, Stage


class Blame(NamedTuple):
    """`tensor` is the first that diverges, where one was found."""

    sentence: str
    tensor: Value | None = None

    def __str__(self) -> str:
        if self.tensor is None:
            return self.sentence
        node = self.tensor.producer
        return f"{self.sentence} The first tensor that diverges is '{self.tensor.name}' ({node.kind})."


def find_culprit(replay: Replay, feeds: Feeds, want: Sequence[Array], tolerances: Sequence[float]) -> Blame | None:
    """The first stage that no longer gives `want`. None if the graph that was written still does."""
    last_good: Trace | None = None
    unchecked: list[str] = []
    for stage in replay.stages():
        try:
            run = trace(stage.graph, feeds) if stage.graph else None
        except Error:
            run = None
        if stage.graph is None or run is None:
            unchecked.append(stage.record.name if stage.record else "translation")
            continue
        results = zip(comparable(replay.first_graph, run.outputs), want, tolerances)
        if any(difference(got, expected).relative > tolerance for got, expected, tolerance in results):
            tolerance = min(tolerances)
            tensor = run.first_divergence(last_good, tolerance) if last_good else None
            tensor = tensor or _first_against_framework(stage.graph, run, feeds, tolerance)
            return Blame(_accusation(stage, unchecked), tensor)
        last_good, unchecked = run, []
    return Blame(f"These steps could not be evaluated, so are unchecked: {listing(unchecked)}.") if unchecked else None


def _accusation(stage: Stage, unchecked: Sequence[str]) -> str:
    if stage.record is None or stage.graph is None:
        return "Translation is at fault: the graph differs from the framework before any optional pass has run."
    name, phase = stage.record.name, stage.record.phase
    required = any(step.required for step in passes_of(context_of(stage.graph), phase) if step.__name__ == name)
    advice = (
        "The target needs it, so it cannot be turned off." if required else f"Turn it off with --disable_pass {name}."
    )
    doubt = (
        f" It may also be {listing(unchecked)}, which could not be evaluated, so are unchecked." if unchecked else ""
    )
    return f"The {phase} pass {name} changed the result. {advice}{doubt}"


def _first_against_framework(graph: Graph, run: Trace, feeds: Feeds, tolerance: float) -> Value | None:
    named = [value for value in run.tensors if value.names]
    if (interface := context_of(graph).interface).batch:
        return None  # the framework's tensors would be those of another batch
    try:
        theirs = framework_runner(graph, [value.name for value in named]).run(interface.source_feeds(feeds))
    except Exception:  # a framework need not give out its inner tensors
        return None
    return run.first_divergence(Trace([], dict(zip(named, theirs))), tolerance)
