"""The `mo` command."""

import sys
import traceback
from collections.abc import Sequence
from typing import Any

from mo import pipeline
from mo.cli.arguments import COMMANDS, extensions_in, read_arguments
from mo.cli.conversion import convert
from mo.cli.diagnostics import diagnose
from mo.context import Context
from mo.options.options import parse
from mo.utils.error import Error, UsageError, describe


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0 for success, 1 for a model that cannot be read or converted, and 2 for wrong usage."""
    argv = sys.argv[1:] if argv is None else argv
    try:
        with pipeline.collector_paused():
            return _run(argv)
    except KeyboardInterrupt:
        return 130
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
    return _analyze(context, commands) if commands["analyze"] else convert(context, commands)


def _analyze(context: Context, commands: dict[str, Any]) -> int:
    from mo.analysis import analyze
    from mo.cli.analysis import as_json, as_text

    report = analyze(context)
    print(as_json(report) if commands["json"] else as_text(report))
    return 0
