"""The Python interface."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Unpack

from mo import pipeline
from mo.graph.graph import Graph
from mo.options.keywords import Keywords, SavingKeywords
from mo.utils.collector import collector_paused
from mo.utils.text import printable


def convert_model(input_model: Any = None, **flags: Unpack[Keywords]) -> Graph:
    """Reads and optimises a model, and writes nothing. The keywords are the command line's flags.

    The graph's weights stay in the source's files, which must not change until it is saved.
    """
    context = pipeline.new_context({"input_model": input_model, **flags})
    try:
        with collector_paused():
            return pipeline.convert(context)
    finally:
        log_warnings(context.journal.warnings)


def save_model(
    graph: Graph, path: str | os.PathLike[str], compress_to_fp16: bool | None = None, **flags: Unpack[SavingKeywords]
) -> list[Path]:
    """Writes a graph in the format that the path's suffix names, and leaves the graph as it was.

    The keywords are the target's flags, such as `opset`. Returns the paths written.
    """
    with collector_paused():
        saved = pipeline.save(graph, Path(path), compress_to_fp16=compress_to_fp16, **flags)
    log_warnings(saved.graph.context.journal.warnings[len(graph.context.journal.warnings) :])
    return saved.paths


def analyze(input_model: Any = None, **flags: Unpack[Keywords]) -> dict[str, Any]:
    """The report that `--analyze --json` prints."""
    from mo.analysis.report import analyze

    context = pipeline.new_context({"input_model": input_model, **flags})
    try:
        with collector_paused():
            return analyze(context)
    finally:
        log_warnings(context.journal.warnings)


def log_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        logging.getLogger("mo").warning("%s", printable(warning))
