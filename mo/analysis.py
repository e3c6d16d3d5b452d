"""Runs the analyzers and merges what they say into one report."""

from typing import Any

from mo.context import Context
from mo.front.phase import to_typed
from mo.pipeline import load
from mo.schedule import is_enabled
from mo.utils.error import describe


def analyze(context: Context) -> dict[str, Any]:
    source = load(context)
    typed = to_typed(source.copy(), lenient=True)
    report: dict[str, Any] = {"framework": context.framework}
    messages, failed = [], {}
    for analyzer in context.registry.analyzers:
        graph = typed if analyzer.needs_shapes else source
        try:
            if is_enabled(analyzer, context) and all(condition(graph) for condition in analyzer.graph_condition):
                results, message = analyzer().analyze(graph)
                report |= results or {}
                messages += [message] if message else []
        except Exception as error:
            failed[analyzer.__name__] = describe(error)
    return report | {"messages": messages, "failed_analyzers": failed}
