"""Converts a model as the command line asks."""

from typing import Any

from mo import pipeline
from mo.cli.diagnostics import diagnose
from mo.cli.summary import summary
from mo.context import Context
from mo.graph.graph import Graph
from mo.utils.files import WouldOverwriteSource


def convert(context: Context, commands: dict[str, Any]) -> int:
    graph = pipeline.convert(context)
    saved = _save(graph)
    for warning in saved.graph.context.journal.warnings:
        diagnose("warning", warning)
    print(summary(graph, saved))
    return 0


def _save(graph: Graph) -> pipeline.Saved:
    context, options = graph.context, graph.context.options
    name = options.model_name or context.loader.default_name()
    suffix = context.registry.writers[options.output_format].suffix
    try:
        return pipeline.save(graph, options.output_dir / f"{name}{suffix}")
    except WouldOverwriteSource:
        if options.model_name:
            raise
        context.journal.note(f"The result is named {name}_mo, since its usual name would overwrite the source.")
        return pipeline.save(graph, options.output_dir / f"{name}_mo{suffix}")
