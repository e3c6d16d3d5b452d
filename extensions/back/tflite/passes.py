"""The back passes for TFLite."""

from mo.opset import Identity
from mo.plugin import (
    BackReplacementPattern,
    Blocker,
    Graph,
    Lowering,
    Opaque,
    Refusal,
    Registry,
    Unsupported,
    context_of,
    find_blockers,
    require_input_rank,
    rewrite,
    rule,
    rules_in,
    separate_outputs,
)
from mo.toolkit import (
    cancel_transposes,
    fold_transpose_into_weights,
    keep_small_losses,
    merge_reshapes,
    merge_transposes,
)

from ...formats.tflite import has_type
from . import fusion, integer_layers, layers, layouts, ops
from .delegates import objections
from .layers import quantization
from .lowering import element_types, indexing, integers, products, ranks, reduction, shapes, slices
from .lowering.constants import fold_empty, fold_for_delegates
from .lowering.words import compute_in_words
from .operator import operator_of

_OWN_OPS = [op for op in vars(ops).values() if isinstance(op, type) and op.__module__ == ops.__name__]
_on_every_op = rule(*Registry().ops.values(), *_OWN_OPS)


class CheckInterface(BackReplacementPattern):
    """Refuses inputs that are no tensors of TFLite."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        if any(isinstance(node.op, Opaque) and not node.op.reason for node in graph.walk()):
            return  # unknown ops are the greater obstacle, and are listed later
        for value in graph.inputs:
            if not has_type(value.dtype):
                raise Unsupported(f"The input '{value.name}' is {value.type}, but TFLite has no such element type.")
            require_input_rank(value, "TFLite")


class MakeLayers(Lowering):
    """Puts each layer between the transposes that give it its channels last, and expands what TFLite lacks."""

    rules = (_on_every_op(fold_empty), keep_small_losses, *rules_in(layers))


class PutChannelsLast(BackReplacementPattern):
    """Cancels the transposes between the layers."""

    rules = (merge_transposes, *rules_in(layouts), fold_transpose_into_weights, merge_reshapes)

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for _ in range(2):
            cancel_transposes(graph, lambda node: isinstance(node.op, ops.ChannelsLast))
            rewrite(graph, self.rules)


class LowerToTflite(Lowering):
    """Rewrites ops into a form, a rank and an element type that a kernel takes."""

    rules = (
        _on_every_op(fold_for_delegates),
        *rules_in(layers, element_types),
        _on_every_op(compute_in_words),
        merge_transposes,
        merge_reshapes,
        *rules_in(ranks),
        _on_every_op(ranks.merge_free_axes),
        *rules_in(products, shapes, slices, indexing, reduction, integers),
        _on_every_op(element_types.fit_element_types),
    )


class KeepWeightsNarrow(BackReplacementPattern):
    """Lets products read the weights of `--quantize int8-weights` as they are stored."""

    rules = (integer_layers.keep_weights_narrow,)
    graph_condition = (lambda graph: graph.context.options.quantize == "int8-weights",)


class FuseActivationsIntoLayers(BackReplacementPattern):
    """Takes ReLU, ReLU6 and the clamp to 1 into the layers that can hold them."""

    rules = rules_in(fusion)


class MakeIntegerLayers(BackReplacementPattern):
    """Runs the layers between quantised tensors on integers."""

    rules = (
        quantization.store_quantised_weights,
        integer_layers.quantise_within_layer,
        _on_every_op(integer_layers.choose_before_dequantising),
    )

    def find_and_replace_pattern(self, graph: Graph) -> None:
        if integer_layers.has_signed_weights(graph):
            rewrite(graph, [integer_layers.make_signed])
        if any(node.op.quantises for node in graph.operations.values()):
            rewrite(graph, self.rules)


class SeparateTfliteOutputs(BackReplacementPattern):
    """Gives each output a tensor of its own, which an operator writes."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        separate_outputs(graph, from_constants=True)
        for node in list(graph.walk()):
            for body in node.op.bodies:
                separate_outputs(body, is_body=True, from_constants=True)
            if isinstance(node.op, ops.While):
                _pass_unchanged_state_on(node.op.body)


def _pass_unchanged_state_on(body: Graph) -> None:
    """The runtime does not copy a tensor that a step hands on in its own place."""
    for result, x, y in zip(body.results, body.inputs, body.outputs):
        if isinstance(y.producer.op, Identity) and y.producer.operands == [x]:
            body.set_input(result, 0, x)
            body.remove_unread([y.producer])


class CheckKernels(BackReplacementPattern):
    """Refuses operators whose kernels would fail on their types or ranks."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        if find_blockers(graph):
            return
        context, blockers = context_of(graph), []
        for node in graph.walk():
            try:
                if node.inputs and node.outputs:
                    operator_of(node, context)
            except Unsupported as error:
                blockers.append(Blocker(node, str(error)))
        if blockers:
            raise Refusal(blockers, "TFLite")


class NoteDelegates(BackReplacementPattern):
    """Records what XNNPACK and GPU delegates would leave to the plain kernels."""

    def find_and_replace_pattern(self, graph: Graph) -> None:
        context = context_of(graph)
        for node in graph.ordered():
            for delegate, reason in objections(node, context):
                context.journal.skipped(delegate, (node.lineage,), reason)
