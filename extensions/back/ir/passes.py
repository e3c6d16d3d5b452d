"""The back passes for IR."""

import shlex

from mo.back.lowering import Lowering
from mo.back.replacement import BackReplacementPattern
from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.graph.rules import rules_in
from mo.graph.structure import Opaque, Parameter
from mo.graph.types import UNKNOWN
from mo.utils.error import Unsupported

from . import lowering
from .layer import element_type


class CheckInterface(BackReplacementPattern):
    """Refuses inputs that OpenVINO could not load."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        if any(isinstance(node.op, Opaque) and not node.op.reason for node in graph.walk()):
            return  # unknown ops are the greater obstacle, and are listed later
        for value in graph.inputs:
            if value.dtype == UNKNOWN:
                raise Unsupported(
                    f"The input '{value.name}' is no tensor, or has no element type. IR takes only tensors."
                )
            try:
                element_type(value.dtype)
            except Unsupported as error:
                raise Unsupported(f"The input '{value.name}' cannot be written: {error}.") from error
            if value.type.dims is None:
                flag = f"--input {shlex.quote(value.producer.id + '[?,?]')}"
                raise Unsupported(
                    f"The rank of the input '{value.producer.id}' is not known, and OpenVINO needs it. "
                    f"Add {flag}, with a size or ? for each axis."
                )


class LowerToIr(Lowering):
    """Respells ops in a form that OpenVINO has and computes correctly."""

    rules = rules_in(lowering)


class SeparateOutputs(BackReplacementPattern):
    """Gives each output a tensor of its own, since the IR names tensors and not outputs."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        seen = set()
        for result, value in zip(graph.results, graph.outputs):
            if value in seen or (isinstance(value.producer.op, Parameter) and value.name != result.op.name):
                graph.set_input(result, 0, Builder(graph, result.op.name, value.producer.lineage).Identity(value))
            seen.add(value)
