"""Decides what the inputs are where a graph is not simply fed through placeholders."""

from collections.abc import Collection, Sequence

from mo.plugin import Builder, ConstOp, DType, FrontReplacementPattern, Graph, Operation, SourceOp, TensorType, Value
from mo.toolkit import unknown, walk

from .dialect import literal, nodes_of, origin_of, tf

_ITERATOR_READS = ("IteratorGetNext", "IteratorGetNextSync")
_BATCH_READS = ("QueueDequeueMany", "QueueDequeueManyV2", "QueueDequeueUpTo", "QueueDequeueUpToV2")
_QUEUE_READS = ("QueueDequeue", "QueueDequeueV2", *_BATCH_READS)


class FeedQueuesAndIterators(FrontReplacementPattern):
    """Makes an input, named `node:port`, of each tensor that is read from a queue or an iterator."""

    before_cut = run_not_recursively = required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for node in nodes_of(graph, *_ITERATOR_READS, *_QUEUE_READS):
            dtypes = node.op.attrs.get("output_types") or node.op.attrs["component_types"]
            for port, (dtype, shape) in enumerate(zip(dtypes, _element_shapes(node) or [None] * len(dtypes))):
                _feed(graph, node.port(port), f"{node.id}:{port}", dtype, shape)


def _element_shapes(node: Operation[SourceOp]) -> Sequence[Sequence[int] | None]:
    """An iterator's shapes include the batch, and a queue's do not."""
    if node.kind in _ITERATOR_READS:
        return tuple(node.op.attrs.get("output_shapes", ()))
    shapes = origin_of(node.operands[0]).producer.op.attributes.get("shapes", ())
    batch = (literal(node.operands[1]) or [-1]) if node.kind in _BATCH_READS else []
    return [None if shape is None else (*batch, *shape) for shape in shapes]


class SettleDefaults(FrontReplacementPattern):
    """Makes an input of each PlaceholderWithDefault, unless its default is a scalar or follows from other inputs."""

    before_cut = run_not_recursively = required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        options = graph.context.options
        named = {spec.name.removesuffix(":0") for spec in (*options.input, *options.freeze_placeholder_with_value)}
        fed = _descendants(graph.parameters)
        for node in nodes_of(graph, "PlaceholderWithDefault"):
            default = origin_of(node.operands[0]).producer
            is_scalar = isinstance(default.op, ConstOp) and not default.op.constant.shape
            if node.id in named or not (is_scalar or default in fed):
                name = node.id
                graph.rename(node, f"{name}/default")
                value = _feed(graph, node.output, name, node.op.attrs["dtype"], node.op.attrs.get("shape"))
                fed |= _descendants([value.producer], fed)


def _feed(graph: Graph, value: Value, id: str, dtype: DType, shape: Sequence[int] | None) -> Value:
    dims = None if shape is None else [unknown(low=1) if size < 0 else size for size in shape]
    fed = graph.add_input(id, TensorType(dtype, dims), tensor=value.name, optional=True)
    value.names.clear()
    graph.replace(value, fed)
    return fed


def _descendants(roots: Sequence[Operation], known: Collection[Operation] = ()) -> set[Operation]:
    def readers(node: Operation) -> list[Operation]:
        return [reader for value in node.outputs for reader, _ in value.uses if reader not in known]

    return set(walk(roots, readers))


@tf.translates("PlaceholderWithDefault", ignores=("dtype", "shape"))
def default_value(g: Builder, default: Value, *, node: Operation[SourceOp]) -> Value:
    """One that did not become an input."""
    if default.is_constant and default.type.dims == ():
        g.graph.context.journal.note(
            f"The input '{node.id}' is frozen to its default, {default.array}. Name it in --input to keep it."
        )
    return default
