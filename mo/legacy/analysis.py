"""The old helpers of analyzers."""

from typing import Any

from mo.graph.graph import Graph
from mo.passes.analyzer import Findings, latest_findings


class AnalysisResults:
    """Lets an analyzer or a pass read what the analyzers before it found."""

    @staticmethod
    def get_result(key: str | None = None) -> Any:
        results = (latest_findings.get(None) or Findings()).results
        return results if key is None else results.get(key)

    @staticmethod
    def get_messages() -> list[str]:
        return (latest_findings.get(None) or Findings()).messages


def graph_contains_scope(graph: Graph, scope: str) -> bool:
    """Whether some node's name holds this text."""
    return any(scope in id for id in graph.operations)
