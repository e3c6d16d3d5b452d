"""What stands in the way of a conversion, and the command that gets round it."""

from collections import defaultdict
from typing import Any

from mo.analysis.survey import Survey
from mo.plugin import AnalyzeAction, Blocker, Graph, context_of

from . import spelling
from .plan import Plan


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
        target = context_of(graph).registry.writers[graph.context.options.output_format].title
        lacking = f"These ops cannot be converted to {target}: {', '.join(kinds)}." if kinds else ""
        plan = Plan.of(graph)
        if any(f"'{name}'" in error for name in plan.placeholders):  # the plan asks for that shape, too
            error = ""
        return {"unsupported": unsupported}, "\n".join(filter(None, (error, lacking, *plan.doubts))) or None


class CommandAnalysis(AnalyzeAction):
    """Suggests a command that converts the model, or else the largest part of it."""

    def analyze(self, graph: Graph) -> tuple[dict[str, Any] | None, str | None]:
        plan, options = Plan.of(graph), graph.context.options
        # The model's files may describe a preprocessing. One that the user chose takes its place.
        chosen = any(name.startswith(("mean", "scale")) for name in options.given)
        more = () if chosen else context_of(graph).source.suggested_flags
        if plan.fails:
            return {"suggested_command": spelling.command(options, {}), "command_fails": True}, None
        return {"suggested_command": spelling.command(options, plan.flags, more)}, "\n".join(plan.remedies) or None
