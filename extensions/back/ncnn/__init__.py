"""Writes ncnn's .param and .bin."""

from collections.abc import Mapping
from pathlib import Path

from mo.opset import Conv
from mo.plugin import Graph, Operation, Quantization, Runner, Staging, Writer, isolated


def has_integer_kernel(node: Operation) -> bool:
    """A grouped convolution has one scale for each group, and that of a sequence or a volume has none."""
    return not isinstance(node.op, Conv) or (node.output.rank == 4 and node.op.group in (1, node.output.shape[1]))


class NcnnWriter(Writer):
    format = "ncnn"
    title = "ncnn"
    suffix = ".param"
    companions = (".bin",)
    signature = rb"7767517\s"
    quantization = Quantization(
        ("int8",),
        has_activation_zero_points=False,
        takes=has_integer_kernel,
        joins_layers=False,
        quantises_results=False,
        has_integer_ports=False,
    )

    def write(self, graph: Graph, path: Path, staging: Staging) -> Mapping[str, int]:
        from .document import write_ncnn

        with staging.open(path) as param, staging.open(path.with_suffix(".bin")) as weights:
            return write_ncnn(graph, param, weights)

    def runner(self, graph: Graph, path: Path, half: bool = False) -> Runner:
        from .runner import load_net, restoring

        return restoring(graph, isolated(graph.context.options, load_net, path.absolute(), graph.output_names, half))

    def narrow_runner(self, graph: Graph, path: Path) -> Runner:
        return self.runner(graph, path, half=True)
