"""Converts a model as the command line asks."""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING, Any

from mo import pipeline
from mo.cli.diagnostics import diagnose, warn
from mo.cli.progress import bar, progress
from mo.cli.summary import summary
from mo.context import Context, context_of
from mo.graph.graph import Graph
from mo.utils.error import UsageError
from mo.utils.staging import WouldOverwriteSource

if TYPE_CHECKING:
    from mo.verify.result import Verification

VERIFICATION_FAILED = 3


def convert(context: Context, commands: dict[str, Any]) -> int:
    verifies = commands["verify"] or commands["verify_inputs"] is not None
    if commands["tolerance"] is not None and not verifies:
        raise UsageError("--tolerance goes with --verify.")
    with progress(lambda: f"Converting: {context.journal.passes[-1].name}" if context.journal.passes else "Reading"):
        graph = pipeline.convert(context)
    activity = deque(["Writing"], 1)
    context_of(graph).progress = lambda text, share: activity.append(f"{text} {bar(share)}")
    with progress(lambda: activity[-1]):
        saved = _save(graph)
    warn(saved.graph.context.journal)
    if node := commands["explain"]:
        from mo.report.text import explanation_text

        print(explanation_text(saved.graph, None if node is True else node), end="\n\n")
    if not context.options.silent:
        print(summary(graph, saved), flush=True)
    verification = _verify(graph, saved, commands) if verifies else None
    if commands["report"]:
        from mo.report.page import write_conversion_report

        write_conversion_report(commands["report"], commands["line"], graph, saved, verification)
        print(f"Wrote {commands['report']}")
    return VERIFICATION_FAILED if verifies and not (verification and verification.passed) else 0


def _verify(graph: Graph, saved: pipeline.Saved, commands: dict[str, Any]) -> Verification:
    from mo.verify.verification import verify

    with progress(lambda: "Verifying"):
        verification = verify(graph, saved, commands["verify_inputs"], commands["tolerance"])
    print("\n" + (str(verification) if verification.passed else verification.table()), flush=True)
    if not verification.passed:
        diagnose("error", verification.conclusion)
    return verification


def _save(graph: Graph) -> pipeline.Saved:
    context, options = context_of(graph), graph.context.options
    name = options.model_name or context.source.loader.default_name()
    suffix = context.registry.writers[options.output_format].suffix
    try:
        return pipeline.save(graph, options.output_dir / f"{name}{suffix}")
    except WouldOverwriteSource:
        if options.model_name:
            raise
        context.journal.note(f"The result is named {name}_mo, since its usual name would overwrite the source.")
        return pipeline.save(graph, options.output_dir / f"{name}_mo{suffix}")
