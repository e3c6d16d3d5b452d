"""Writes ncnn's .param and .bin."""

from collections.abc import Mapping
from pathlib import Path

from mo.plugin import Graph, Runner, Staging, Writer, isolated


class NcnnWriter(Writer):
    format = "ncnn"
    title = "ncnn"
    suffix = ".param"
    companions = (".bin",)
    signature = rb"7767517\s"

    def write(self, graph: Graph, path: Path, staging: Staging) -> Mapping[str, int]:
        from .document import write_ncnn

        with staging.open(path) as param, staging.open(path.with_suffix(".bin")) as weights:
            return write_ncnn(graph, param, weights)

    def runner(self, graph: Graph, path: Path, half: bool = False) -> Runner:
        from .runner import load_net, restoring

        return restoring(graph, isolated(graph.context.options, load_net, path.absolute(), graph.output_names, half))

    def narrow_runner(self, graph: Graph, path: Path) -> Runner:
        return self.runner(graph, path, half=True)
