"""The Python interface."""

import os
from pathlib import Path
from typing import Any

from mo import pipeline
from mo.graph.graph import Graph
from mo.utils.collector import collector_paused


def convert_model(input_model: Any = None, **flags: Any) -> Graph:
    """Reads and optimises a model, and writes nothing. The keywords are the command line's flags.

    The graph's weights stay in the source's files, which must not change until it is saved.
    """
    with collector_paused():
        return pipeline.convert(pipeline.new_context({"input_model": input_model, **flags}))


def save_model(
    graph: Graph, path: str | os.PathLike[str], compress_to_fp16: bool | None = None, **flags: Any
) -> list[Path]:
    """Writes a graph in the format that the path's suffix names, and leaves the graph as it was.

    The keywords are the target's flags, such as `opset`. Returns the paths written.
    """
    with collector_paused():
        return pipeline.save(graph, Path(path), compress_to_fp16=compress_to_fp16, **flags).paths


def analyze(input_model: Any = None, **flags: Any) -> dict[str, Any]:
    """The report that `--analyze --json` prints."""
    from mo import analysis

    with collector_paused():
        return analysis.analyze(pipeline.new_context({"input_model": input_model, **flags}))
