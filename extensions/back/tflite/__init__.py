"""Writes TFLite's FlatBuffer, which LiteRT runs."""

from collections.abc import Mapping
from pathlib import Path

from mo.plugin import Graph, Quantization, Runner, Staging, Writer, isolated


class TfliteWriter(Writer):
    format = "tflite"
    title = "TFLite"
    suffix = ".tflite"
    quantization = Quantization(("int8-weights", "int8"))

    def write(self, graph: Graph, path: Path, staging: Staging) -> Mapping[str, int]:
        from .document import write_tflite

        with staging.open(path) as file:
            return write_tflite(graph, file)

    def runner(self, graph: Graph, path: Path) -> Runner:
        from ...formats.litert import litert_runner

        return isolated(graph.context.options, litert_runner, str(path.absolute()), [x.name for x in graph.inputs])
