"""Writes OpenVINO IR v11."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mo.opset import Conv
from mo.plugin import Flag, Graph, Operation, Quantization, Runner, Staging, Writer, context_of, isolated, switch


def _has_integer_kernel(node: Operation) -> bool:
    """With AVX-512, the one that makes several channels of each misreads some narrow images."""
    weights = node.operands[1]
    return not (isinstance(node.op, Conv) and weights.shape[1] == 1 and 1 < node.op.group != weights.shape[0])


class IrWriter(Writer):
    format = "ir"
    title = "OpenVINO IR"
    suffix = ".xml"
    companions = (".bin",)
    signature = rb"(?s)(\xef\xbb\xbf)?\s*(<\?xml.*)?<net\b"
    compresses_by_default = True
    keeps_states = True
    # On x86 without VNNI, two products of a byte and a weight are added in 16 bits.
    quantization = Quantization(
        ("int8-weights", "int4-weights", "int8"),
        has_weight_zero_points=True,
        activations=np.dtype(np.uint8),
        largest_weight=64,
        takes=_has_integer_kernel,
        quantises_results=False,
        has_half_scales=True,
    )
    flags = (
        Flag(
            "integer_kernels",
            "run a quantised model in 8-bit arithmetic: faster, but its sums can overflow on x86 CPUs without VNNI",
            switch,
            False,
        ),
    )

    def objection(self, node: Operation) -> str | None:
        from .layer import unwritable_type
        from .words import TOO_WIDE, spreads_wide_constant

        return TOO_WIDE if spreads_wide_constant(node) else unwritable_type(node)

    def write(self, graph: Graph, path: Path, staging: Staging) -> Mapping[str, int]:
        from .document import write_ir

        with staging.open(path) as xml, staging.open(path.with_suffix(".bin")) as weights:
            return write_ir(graph, path.stem, xml, weights)

    def runner(self, graph: Graph, path: Path) -> Runner:
        from .runner import openvino_runner

        interface = context_of(graph).interface
        arguments = path.absolute(), graph.output_names, interface.states, interface.reordered_state
        return isolated(graph.context.options, openvino_runner, *arguments)
