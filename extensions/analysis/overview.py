"""What goes into a model, what comes out, and which ops lie between."""

from typing import Any

from mo.graph.graph import Graph
from mo.graph.structure import Opaque
from mo.utils.model_analysis import AnalyzeAction


class InputsAnalysis(AnalyzeAction):
    """Lists the inputs with their shapes and types."""

    needs_shapes = True

    def analyze(self, graph: Graph) -> tuple[dict[str, Any], None]:
        inputs = {x.producer.id: {"shape": x.type.listed_shape, "data_type": x.type.dtype_name} for x in graph.inputs}
        return {"inputs": inputs}, None


class OutputsAnalysis(AnalyzeAction):
    """Lists the outputs with their inferred shapes and types."""

    needs_shapes = True

    def analyze(self, graph: Graph) -> tuple[dict[str, Any], None]:
        outputs = zip(graph.output_names, (value.type for value in graph.outputs))
        return {"outputs": {name: {"shape": y.listed_shape, "data_type": y.dtype_name} for name, y in outputs}}, None


class OpsAnalysis(AnalyzeAction):
    """Counts the ops, and names the nodes that cannot be translated."""

    needs_shapes = True

    def analyze(self, graph: Graph) -> tuple[dict[str, Any], None]:
        unsupported: dict[str, list[str]] = {}
        for node in graph.walk():
            if isinstance(node.op, Opaque) and not node.op.collateral:
                unsupported.setdefault(node.kind, []).append(node.origin)
        return {"ops": graph.context.source_ops, "unsupported": unsupported}, None
