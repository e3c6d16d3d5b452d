"""The `mo` command."""

import os
import shlex
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from typing import Any

from mo import pipeline
from mo.cli.arguments import COMMANDS, extensions_in, read_arguments
from mo.cli.conversion import convert
from mo.cli.destination import flags_for_output_model, warn_of_file_as_folder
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
    if commands["output_model"]:
        given |= flags_for_output_model(commands["output_model"], given, registry)
    context = pipeline.new_context(given, registry)
    warn_of_file_as_folder(context)
    if commands["list_passes"] or commands["list_ops"] is not None:
        from mo.cli.listings import list_ops, list_passes

        warn(context.journal)
        print(list_passes(context) if commands["list_passes"] else list_ops(context, commands["list_ops"]))
        return 0
    commands["line"] = shlex.join(["mo", *argv])
    analyzes = commands["analyze"] or "ANALYSIS_JSON_PRINT" in listed_in("MO_ENABLED_TRANSFORMS")
    try:
        return _analyze(context, commands) if analyzes else convert(context, commands)
    except Error as error:
        _explain_failure(context, commands, error, consults=not analyzes)
        raise


def _analyze(context: Context, commands: dict[str, Any]) -> int:
    from mo.analysis.report import analyze
    from mo.cli.analysis import as_json, as_text

    with redirect_stdout(sys.stderr):  # what plugins print must not break the JSON
        report = analyze(context)
    warn(context.journal)
    if commands["report"]:
        from mo.report.page import write_analysis_report

        write_analysis_report(commands["report"], context, commands["line"], report)
    if commands["analyze"]:
        print(as_json(report) if commands["json"] else as_text(report))
    else:
        print(as_json({key: value for key, value in report.items() if key != "messages"}, indent=None))
    return 0


def _explain_failure(context: Context, commands: dict[str, Any], error: Error, *, consults: bool) -> None:
    from mo.analysis.report import explain_failure
    from mo.report.page import write_failure_report

    warn(context.journal)
    messages = []
    with suppress(Error):  # the conversion's own error follows
        if consults and context.source.ops and not isinstance(error, UsageError):
            messages = explain_failure(pipeline.restarted(context), error)
    for message in messages:
        diagnose("analysis", message)
    if commands["report"]:
        with suppress(Error):
            write_failure_report(commands["report"], context, commands["line"], error, messages)
