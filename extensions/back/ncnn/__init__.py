"""Writes ncnn's .param and .bin."""

from pathlib import Path

from mo.back.writer import Writer
from mo.graph.graph import Graph
from mo.runner import Runner
from mo.utils.files import Staging


class NcnnWriter(Writer):
    format = "ncnn"
    title = "ncnn"
    suffix = ".param"

    def write(self, graph: Graph, path: Path, staging: Staging) -> None:
        from .document import write_ncnn

        with staging.open(path) as param, staging.open(path.with_suffix(".bin")) as weights:
            write_ncnn(graph, param, weights)

    def runner(self, graph: Graph, path: Path) -> Runner:
        from .runner import load

        return load(graph, path)
