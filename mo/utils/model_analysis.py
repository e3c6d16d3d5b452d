"""The base class of analyzers."""

from typing import Any, ClassVar

from mo.graph.graph import Graph
from mo.replacer import Step


class AnalyzeAction(Step):
    """Says something about a model. It sees the graph as loaded, so it works on models that cannot be converted."""

    # Asks instead for the graph just after translation: cut, typed, and not yet fused.
    needs_shapes: ClassVar[bool] = False

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        """Results, which are merged into the report by key, and a message for the user. Either may be None."""
        raise NotImplementedError
