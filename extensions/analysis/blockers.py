"""What stands in the way of a conversion."""

from collections import defaultdict
from typing import Any

from mo.back.lowering import Blocker
from mo.graph.graph import Graph
from mo.survey import Survey
from mo.utils.model_analysis import AnalyzeAction


class BlockersAnalysis(AnalyzeAction):
    """Names every node that the chosen target lacks, and any other error that a conversion would meet."""

    explains_failure = False  # the error says the same

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        _, blockers, error = Survey.of(graph).verdict
        groups: dict[str, list[Blocker]] = defaultdict(list)
        for blocker in blockers:
            source = graph.operations.get(blocker.node.origin)
            groups[(source if source and not source.op.bodies else blocker.node).kind].append(blocker)
        unsupported = {kind: list(dict.fromkeys(b.node.origin for b in groups[kind])) for kind in sorted(groups)}
        kinds = [kind + (first.reason and f" ({first.reason})") for kind, (first, *_) in sorted(groups.items())]
        target = graph.context.registry.writers[graph.context.options.output_format].title
        lacking = f"These ops cannot be converted to {target}: {', '.join(kinds)}." if kinds else ""
        return {"unsupported": unsupported}, "\n".join(filter(None, (error, lacking))) or None
