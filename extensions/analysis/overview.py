"""What comes out of a model, and what lies within."""

from typing import Any

from mo.analysis.survey import Survey
from mo.plugin import AnalyzeAction, Graph, TensorType, context_of

from .inputs import described


class OutputsAnalysis(AnalyzeAction):
    """Lists the outputs with their inferred shapes and types."""

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        survey = Survey.of(graph)
        results = (survey.typed or survey.settled).results
        return {"outputs": {node.op.name: described(y.type) for node in results for y in node.operands}}, None


class OpsAnalysis(AnalyzeAction):
    """Counts the source's ops by type."""

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        return {"ops": context_of(graph).source.ops}, None


class IntermediatesNodesAnalysis(AnalyzeAction):
    """Lists every node with the shape and type of its first output."""

    enabled = False
    id = "ANALYSIS_JSON_PRINT"

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        types = Survey.of(graph).types
        firsts = {id: node.output for id, node in graph.operations.items() if node.outputs}
        found: dict[str, TensorType] = {id: types.get(value.name, value.type) for id, value in firsts.items()}
        return {"intermediate": {id: described(type) | {"value": None} for id, type in found.items()}}, None
