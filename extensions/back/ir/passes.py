"""The back passes for IR."""

from mo.opset import Transpose
from mo.plugin import (
    UNKNOWN,
    BackReplacementPattern,
    Builder,
    Graph,
    Lowering,
    Opaque,
    Unsupported,
    Value,
    require_input_rank,
    rules_in,
    separate_outputs,
)
from mo.toolkit import keep_small_losses, reach_infinity

from . import lowering
from .hazards import hazards_by_reader, needs_copy
from .hazards.memory import output_needs_copy, outputs_that_share_names
from .layer import element_type
from .tensor_ops import Copy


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
    """Rewrites ops into a form that OpenVINO has and computes correctly."""

    rules = (*rules_in(lowering), reach_infinity, keep_small_losses)


class SeparateHazards(BackReplacementPattern):
    """Puts a copy between ops that OpenVINO computes wrongly when it joins them."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        hazards = hazards_by_reader(graph)
        for node in graph.ordered():
            for port, x in enumerate(node.inputs):
                if x is not None and x.type.dims is not None and needs_copy(node, x, hazards[type(node.op)]):
                    # A transpose must not share its copy with a view.
                    graph.set_input(node, port, _copied(graph, x, is_second=isinstance(node.op, Transpose)))


class SeparateOutputs(BackReplacementPattern):
    """Gives each output a tensor of its own, since the IR names tensors and not outputs."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        renamed = outputs_that_share_names(graph.outputs)
        for result, y in zip(graph.results, graph.outputs):
            if y in renamed or output_needs_copy(y):
                graph.set_input(result, 0, _copied(graph, y))
        separate_outputs(graph)


def _copied(graph: Graph, x: Value, *, is_second: bool = False) -> Value:
    return Builder(graph, f"{x.producer.id}/copy", (x.producer.lineage,)).apply(Copy(is_second=is_second), x)
