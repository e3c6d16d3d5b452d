"""Writes OpenVINO IR v11."""

from pathlib import Path

from mo.back.writer import Writer
from mo.graph.graph import Graph
from mo.utils.files import Staging


class IrWriter(Writer):
    format = "ir"
    title = "OpenVINO IR"
    suffix = ".xml"
    compresses_by_default = True

    def write(self, graph: Graph, path: Path, staging: Staging) -> None:
        from .document import write_ir

        with staging.open(path) as xml, staging.open(path.with_suffix(".bin")) as weights:
            write_ir(graph, path.stem, xml, weights)
