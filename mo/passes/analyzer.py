"""The base class of analyzers, and what they have found so far."""

from __future__ import annotations

from contextvars import ContextVar
from typing import Any, ClassVar

from mo.graph.graph import Graph
from mo.passes.steps import Step
from mo.utils.blame import blame
from mo.utils.plain import plain


class AnalyzeAction(Step):
    """Says something about a model. It sees the graph as loaded, so it works on models that cannot be converted."""

    # Asks instead for the graph just after translation: cut, typed, and not yet fused.
    needs_shapes: ClassVar[bool] = False
    # Its message is also shown when a conversion fails.
    explains_failure: ClassVar[bool] = True

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        """Results, which are merged into the report by key, and a message for the user. Either may be None."""
        raise NotImplementedError


class Findings:
    """What the analyzers of one run say, as strict JSON."""

    def __init__(self) -> None:
        self.results: dict[str, Any] = {}
        self.messages: list[str] = []
        self.failed: dict[str, str] = {}
        latest_findings.set(self)

    def consult(self, analyzer: type[AnalyzeAction], graph: Graph) -> bool:
        """Runs an analyzer, and returns whether it ended well."""
        try:
            if all(condition(graph) for condition in analyzer.graph_condition):
                results, message = _as_pair(analyzer().analyze(graph))
                self.results |= plain(results or {})
                self.messages += [str(message)] if message else []
        except Exception as error:
            self.failed[analyzer.__name__] = blame(error, analyzer)
            return False
        return True


# For the old plugin interface, which asks without a graph.
latest_findings: ContextVar[Findings] = ContextVar("findings")


def _as_pair(answer: object) -> tuple[dict[str, Any] | None, object]:
    match answer:
        case dict():  # as analyzers answered before they had messages
            return answer, None
        case (dict() | None as results, message):
            return results, message
    raise TypeError(f"analyze() must return (a dict or None, a message or None), not {type(answer).__name__}")
