"""The `mo` command."""

import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from typing import Any

from mo import pipeline
from mo.cli.arguments import COMMANDS, extensions_in, read_arguments
from mo.cli.conversion import convert
from mo.cli.diagnostics import diagnose, warn
from mo.context import Context
from mo.options.options import parse
from mo.passes.schedule import listed_in
from mo.utils.collector import collector_paused
from mo.utils.error import Error, UsageError, describe


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0 for success, 1 for a model that cannot be read or converted, and 2 for wrong usage."""
    argv = sys.argv[1:] if argv is None else argv
    try:
        with collector_paused():
            return _run(argv)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except Exception as error:
        if "--debug" in argv:
            traceback.print_exc()
        advice = "" if isinstance(error, Error) else "\nThis is a fault in mo. --debug shows where."
        diagnose("error", describe(error) + advice)
        return 2 if isinstance(error, UsageError) else 1


def _run(argv: Sequence[str]) -> int:
    registry = pipeline.new_registry(extensions_in(argv))
    given = read_arguments(argv, pipeline.all_flags(registry))
    commands = {
        flag.name: parse(flag, given.pop(flag.name)) if flag.name in given else flag.default for flag in COMMANDS
    }
    if commands["json"] and not commands["analyze"]:
        raise UsageError("--json goes with --analyze.")
    context = pipeline.new_context(given, registry)
    if commands["list_passes"] or commands["list_ops"] is not None:
        from mo.cli.listings import list_ops, list_passes

        warn(context.journal)
        print(list_passes(context) if commands["list_passes"] else list_ops(context, commands["list_ops"]))
        return 0
    if commands["analyze"] or "ANALYSIS_JSON_PRINT" in listed_in("MO_ENABLED_TRANSFORMS"):
        return _analyze(context, commands)
    try:
        return convert(context, commands)
    except Error as error:
        warn(context.journal)
        if context.source.ops and not isinstance(error, UsageError):
            _explain_failure(pipeline.new_context(given, registry), error)
        raise


def _analyze(context: Context, commands: dict[str, Any]) -> int:
    from mo.analysis.report import analyze
    from mo.cli.analysis import as_json, as_text

    with redirect_stdout(sys.stderr):  # what plugins print must not break the JSON
        report = analyze(context)
    warn(context.journal)
    if commands["report"]:
        from mo.report.page import write_analysis_report

        write_analysis_report(commands["report"], context, report)
    if commands["analyze"]:
        print(as_json(report) if commands["json"] else as_text(report))
    else:
        print(as_json({key: value for key, value in report.items() if key != "messages"}, indent=None))
    return 0


def _explain_failure(context: Context, error: Error) -> None:
    from mo.analysis.report import explain_failure

    with suppress(Error):  # the conversion's own error follows
        for message in explain_failure(context, error):
            diagnose("analysis", message)
