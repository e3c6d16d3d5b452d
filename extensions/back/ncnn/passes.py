"""The back passes for ncnn."""

from mo.plugin import (
    BackReplacementPattern,
    Blocker,
    Builder,
    Graph,
    Lowering,
    Opaque,
    Operation,
    Refusal,
    TensorType,
    Unsupported,
    find_blockers,
    require_input_rank,
    rewrite,
    rule,
    rules_in,
)
from mo.toolkit import is_float

from . import empty_slices, four_axes, fusion, integer_layers, lowering, transformers, unrolling
from .batch.samples import run_per_sample
from .blobs import MOST_BLOB_AXES
from .integers import MOST_EXACT_INTEGER, holds_int32, takes_int32
from .lowering import sizes
from .names import is_blob_name
from .ops import Decode
from .weights import fold_into_weights


class MarkIntegerLayers(BackReplacementPattern):
    """Finds the quantised layers that ncnn can run on integers, if that is asked for."""

    required = True
    rules = (integer_layers.mark_rounded_input,)
    graph_condition = (lambda graph: bool(graph.context.options.integer_kernels or graph.context.options.quantize),)


class FoldWeights(BackReplacementPattern):
    """Computes the weights that the model derives from constants."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        rewrite(graph, [rule(*{type(node.op) for node in graph.operations.values()})(fold_into_weights)])


class UnrollLoops(BackReplacementPattern):
    """Unrolls the loops of known length, among them the recurrent layers that ncnn lacks."""

    required = True
    run_not_recursively = True
    rules = rules_in(unrolling)


class CheckInterface(BackReplacementPattern):
    """Refuses control flow, and inputs and outputs that cannot be blobs."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        # Later passes need every type, and no bodies, so these cannot wait to be listed at the end.
        if any(map(_is_fatal, graph.operations.values())):
            fatal = (blocker for blocker in find_blockers(graph) if _is_fatal(blocker.node))
            raise Refusal([_explained(*blocker) for blocker in fatal], "ncnn")
        if not graph.inputs:
            raise Unsupported("The model has no inputs, and ncnn needs one.")
        for value in graph.inputs:
            require_input_rank(value, "ncnn")
            _check_port("input", value.name, value.type)
        for name, value in zip(graph.output_names, graph.outputs):
            _check_port("output", name, value.type)
        names = [*(value.name for value in graph.inputs), *graph.output_names]
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise Unsupported(
                f"The name '{repeated}' is that of several inputs or outputs, but each needs its own blob."
            )


def _is_fatal(node: Operation) -> bool:
    return isinstance(node.op, Opaque) or bool(node.op.bodies)


def _explained(node: Operation, reason: str) -> Blocker:
    return Blocker(node, reason or ("ncnn has no control flow" if node.op.bodies else ""))


def _check_port(side: str, name: str, type: TensorType) -> None:
    if not is_blob_name(name):
        raise Unsupported(f"The {side} {name!r} needs another name: ncnn's have no white space, and 1 to 255 bytes.")
    if not is_float(type.dtype) and type.dtype.kind not in "iub":
        raise Unsupported(f"The {side} '{name}' is {type}, but ncnn holds only real numbers.")
    if type.dims is not None and (type.rank > MOST_BLOB_AXES + 1 or 0 in type.dims):
        raise Unsupported(
            f"The {side} '{name}' is {type}, but a blob has at most {MOST_BLOB_AXES} axes besides the batch, "
            "and none is empty."
        )


class RunPerSample(BackReplacementPattern):
    """Proves that samples do not affect each other, and leaves a graph that takes one at a time."""

    required = True
    run_not_recursively = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        run_per_sample(graph)


class UseTransformerLayers(BackReplacementPattern):
    """Gives attention and rotary embeddings the layers that ncnn has since 20260113."""

    rules = rules_in(transformers)


class AvoidEmptySlices(BackReplacementPattern):
    """Joins and pads before it slices, where the slice may leave nothing."""

    required = True
    rules = rules_in(empty_slices)


class SpellSizes(BackReplacementPattern):
    """Replaces operands that hold sizes by formulas, which ncnn works out from the shapes of blobs."""

    required = True
    rules = rules_in(sizes)


class LowerToNcnn(Lowering):
    """Rewrites ops into a form that ncnn has and computes correctly, on tensors that are blobs."""

    rules = rules_in(lowering)


class DecodeIntegers(BackReplacementPattern):
    """Turns int32 inputs into floats for each layer that would take their bits for floats."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for value in [value for node in graph.ordered() for value in node.outputs if holds_int32(value)]:
            if uses := [use for use in value.uses if not takes_int32(*use)]:
                decoded = Builder(graph, value.producer.id, value.producer.lineage).apply(Decode(), value)
                for node, port in uses:
                    graph.set_input(node, port, decoded)
                graph.context.journal.note(
                    f"ncnn computes with integers as floats: exact up to {MOST_EXACT_INTEGER:,}."
                )


class FuseLayers(BackReplacementPattern):
    """Merges biases, scales and activations into the layers that can hold them."""

    rules = rules_in(fusion)


class MakeIntegerLayers(BackReplacementPattern):
    """Lets each quantised layer round its own input."""

    required = True
    graph_condition = MarkIntegerLayers.graph_condition

    def find_and_replace_pattern(self, graph: Graph) -> None:
        rewrite(graph, [integer_layers.round_after_view, integer_layers.round_within_layer])
        rewrite(graph, [integer_layers.hand_integers_on, integer_layers.spell_rounding, *rules_in(lowering)])


class AvoidFourAxes(BackReplacementPattern):
    """Gives blobs of three axes to the layers that older releases get wrong on four."""

    required = True
    rules = (*rules_in(four_axes), sizes.merge_views)
