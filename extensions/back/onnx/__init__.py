"""Writes standard ONNX."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from mo.plugin import Flag, Graph, Quantization, Runner, Staging, Unsupported, Writer, context_of, isolated


def _opset(value: int | str) -> int:
    from ...formats.onnx_schemas import NEWEST_OPSET
    from .opsets import OLDEST_OPSET

    if not str(value).isdecimal() or not OLDEST_OPSET <= int(value) <= NEWEST_OPSET:
        raise ValueError(f"expected a number from {OLDEST_OPSET} to {NEWEST_OPSET}")
    return int(value)


class OnnxWriter(Writer):
    format = "onnx"
    title = "ONNX"
    suffix = ".onnx"
    # On x86 without VNNI, two products of a byte and a weight are added in 16 bits.
    quantization = Quantization(
        ("int8-weights", "int4-weights", "int8"),
        has_weight_zero_points=True,
        activations=np.dtype(np.uint8),
        largest_weight=64,
    )
    flags = (Flag("opset", "the opset to write (default: an ONNX source's own, else 17)", _opset, None, "N"),)

    def write(self, graph: Graph, path: Path, staging: Staging) -> Mapping[str, int]:
        from .model import write_onnx

        return write_onnx(graph, path, staging)

    def runner(self, graph: Graph, path: Path) -> Runner:
        from ...formats.onnx_runtime import onnx_runner
        from .opsets import NEWEST_THAT_RUNS, opset_of

        if opset_of(context_of(graph)) > NEWEST_THAT_RUNS:
            raise Unsupported(f"ONNX Runtime loads no opset above {NEWEST_THAT_RUNS}")
        return isolated(graph.context.options, onnx_runner, str(path.absolute()), path.parent)
