"""The back passes for IR."""

from mo.plugin import (
    UNKNOWN,
    BackReplacementPattern,
    Graph,
    Lowering,
    Opaque,
    Unsupported,
    require_input_rank,
    rules_in,
    separate_outputs,
)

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
            require_input_rank(value, "OpenVINO")


class LowerToIr(Lowering):
    """Respells ops in a form that OpenVINO has and computes correctly."""

    rules = rules_in(lowering)


class SeparateOutputs(BackReplacementPattern):
    """Gives each output a tensor of its own, since the IR names tensors and not outputs."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        separate_outputs(graph)
