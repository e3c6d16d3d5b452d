"""The Python interface."""

from __future__ import annotations

import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack
from weakref import WeakKeyDictionary

from mo import pipeline
from mo.context import Context, context_of
from mo.graph.graph import Graph
from mo.graph.journal import Journal, PassRecord
from mo.options.keywords import Keywords, SavingKeywords
from mo.utils.collector import collector_paused
from mo.utils.error import Error, UsageError
from mo.utils.text import printable, quoted

if TYPE_CHECKING:
    from mo.verify.result import Verification

# How each graph was saved, by the main file's absolute path, the latest last.
_saves: WeakKeyDictionary[Graph, dict[Path, pipeline.Saved]] = WeakKeyDictionary()
_log = logging.getLogger("mo")


def convert_model(input_model: Any = None, **flags: Unpack[Keywords]) -> Graph:
    """Reads and optimises a model, and writes nothing. The keywords are the command line's flags.

    The graph's weights stay in the source's files, which must not change until it is saved.
    """
    given, progress = _without_callback(flags)
    context = pipeline.new_context({"input_model": input_model, **given})
    with _reported(context, progress, "Reading"), _logged(context.journal):
        return pipeline.convert(context)


def analyze(input_model: Any = None, **flags: Unpack[Keywords]) -> dict[str, Any]:
    """The report that `--analyze --json` prints."""
    from mo.analysis.report import analyze

    given, progress = _without_callback(flags)
    context = pipeline.new_context({"input_model": input_model, **given})
    with _reported(context, progress, "Reading"), _logged(context.journal):
        return analyze(context)


def save_model(
    graph: Graph, path: str | os.PathLike[str], compress_to_fp16: bool | None = None, **flags: Unpack[SavingKeywords]
) -> list[Path]:
    """Writes a graph in the format that the path's suffix names, and leaves the graph as it was.

    The keywords are the target's flags, such as `opset`. Returns the paths written.
    """
    saved = _save(graph, Path(path), {"compress_to_fp16": compress_to_fp16, **flags})
    saves, paths = _saves.setdefault(graph, {}), [each.resolve() for each in saved.paths]
    saves.pop(paths[0], None)
    saves[paths[0]] = saved._replace(paths=paths)
    return saved.paths


def to_bytes(
    graph: Graph, format: str, compress_to_fp16: bool | None = None, **flags: Unpack[SavingKeywords]
) -> tuple[bytes, ...]:
    """The contents of the files that `save_model` would write, the main one first."""
    with _scratch_path(graph, format) as path:
        saved = _save(graph, path, {"compress_to_fp16": compress_to_fp16, **flags})
        return tuple(each.read_bytes() for each in saved.paths)


def verify_model(
    graph: Graph,
    path: str | os.PathLike[str],
    inputs: Mapping[str, Any] | str | os.PathLike[str] | None = None,
    tolerance: float | None = None,
    **flags: Unpack[SavingKeywords],
) -> Verification:
    """What `--verify` does, for the file that the graph was saved to. `inputs` are arrays by name, or an .npz file.

    If `save_model` did not write that file from this graph, the keywords say how it was saved.
    """
    from mo.verify.verification import verify

    main, (given, progress) = Path(path).resolve(), _without_callback(flags)
    if not main.is_file():
        raise Error(f"{path} does not exist. Write it with save_model first.")
    if (saved := _saves.get(_checked(graph), {}).get(main)) is None:
        lowered = pipeline.writable(graph, pipeline.writer_for(context_of(graph), main), **given)
        saved = pipeline.Saved([main], lowered, given)
    with _reported(context_of(graph), progress, "Verifying"):
        return verify(graph, saved, inputs if isinstance(inputs, Mapping | None) else Path(inputs), tolerance)


def explain(graph: Graph, node: str | None = None) -> str:
    """What `--explain` prints, for the graph as it was last saved or else for its `output_format`."""
    from mo.report.text import explanation_text

    saves = list(_saves.get(_checked(graph), {}).values())
    return explanation_text(
        saves[-1].graph if saves else pipeline.lower(graph, graph.context.options.output_format), node
    )


def write_report(graph: Graph, path: str | os.PathLike[str], verification: Verification | None = None) -> None:
    """The page of `--report`, for the graph as it was last saved or else for its `output_format`."""
    from mo.report.page import write_conversion_report

    saves = [saved for saved in _saves.get(_checked(graph), {}).values() if all(map(Path.exists, saved.paths))]
    options = graph.context.options
    keywords = (f"{name}={quoted(value)}" for name, value in options.given.items() if name != "input_model")
    call = f"mo.convert_model({', '.join([quoted(options.given.get('input_model')), *keywords])})"
    with _scratch_path(graph, options.output_format) as scratch, collector_paused():
        write_conversion_report(
            Path(path), call, graph, saves[-1] if saves else pipeline.save(graph, scratch), verification
        )


def log_warnings(warnings: Iterable[str]) -> None:
    for warning in warnings:
        _log.warning("%s", printable(warning))


def _checked(graph: Graph) -> Graph:
    if not isinstance(graph, Graph):
        raise UsageError(f"Expected the graph that convert_model returns, not {quoted(graph)}.")
    return graph


def _save(graph: Graph, path: Path, flags: Mapping[str, Any]) -> pipeline.Saved:
    given, progress = _without_callback(flags)
    with _reported(context_of(_checked(graph)), progress, "Writing"):
        saved = pipeline.save(graph, path, **given)
    _log_news(saved.graph.context.journal, graph.context.journal)
    return saved


@contextmanager
def _scratch_path(graph: Graph, format: str) -> Iterator[Path]:
    writers = context_of(_checked(graph)).registry.writers
    if not isinstance(format, str) or format.lower() not in writers:
        raise UsageError(f"The format must be one of {', '.join(writers)}, not {quoted(format)}.")
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, f"model{writers[format.lower()].suffix}")


def _without_callback(flags: Mapping[str, Any]) -> tuple[dict[str, Any], Callable[[str], object]]:
    """`progress` is also a switch of the old tool."""
    given = dict(flags)
    return given, given.pop("progress") if callable(given.get("progress")) else lambda step: None


@contextmanager
def _reported(context: Context, progress: Callable[[str], object], first_step: str) -> Iterator[None]:
    def observe(record: PassRecord, graph: Graph) -> None:
        progress(f"{record.phase}: {record.name}")

    progress(first_step)
    context.observers.append(observe)
    silent, context.progress = context.progress, lambda activity, share: progress(activity)
    try:
        with collector_paused():
            yield
    finally:
        context.observers.remove(observe)
        context.progress = silent


@contextmanager
def _logged(journal: Journal) -> Iterator[None]:
    try:
        yield
    finally:
        _log_news(journal, Journal())


def _log_news(journal: Journal, earlier: Journal) -> None:
    log_warnings(journal.warnings[len(earlier.warnings) :])
    for note in journal.notes[len(earlier.notes) :]:
        _log.info("%s", printable(note))
