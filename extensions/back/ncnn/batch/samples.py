"""Rebuilds a graph for a single sample."""

from collections.abc import Sequence
from itertools import pairwise

from mo.opset import Shape, Slice, Squeeze
from mo.plugin import (
    Builder,
    ConstOp,
    Curable,
    Dim,
    Error,
    Graph,
    NodeError,
    NotKnown,
    Op,
    Operation,
    Parameter,
    Replacement,
    Result,
    Unsupported,
    Value,
    retype,
    rewrite,
    rule,
)
from mo.toolkit import (
    BatchAnalysis,
    BatchPosition,
    MixesSamples,
    product,
    sizes_from_inputs,
    slice_instead_of_counting,
    with_size,
)

from ..ops import PerSample, as_sample


@rule(Shape)
def measure_inputs(g: Builder, node: Operation[Shape]) -> Value | None:
    """Frees an index tensor that is read only for its shape."""
    [x] = node.operands
    is_index = x.dtype.kind == "i" and x not in g.graph.inputs
    return sizes_from_inputs(g, x.shape[node.op.start : node.op.end]) if is_index else None


_INDEX_RULES = (measure_inputs, slice_instead_of_counting)


def run_per_sample(graph: Graph) -> None:
    """Replaces all that the graph computes by one `PerSample`."""
    count = _sample_count(graph)
    if count == 1:  # a lone sample has no other to affect
        body = graph.copy()
        rewrite(body, _INDEX_RULES)
        _check_outputs(body, [y for y in body.outputs if y.type.dims is not None and product(y.shape[:1]) == 1])
    else:
        # Exporters give each input a batch size of its own, but the samples go in together.
        whole = retype(graph, [x.type.with_shape(with_size(x.shape, 0, count)) for x in graph.inputs])
        _simplify(whole)
        batch = _analysis(whole, count)
        _check_outputs(
            whole, [y for y in whole.outputs if batch.positions.get(y) == BatchPosition(0) and y.shape[0] == count]
        )
        body = _for_one_sample(whole, batch)
    for result, value in zip(graph.results, Builder(graph, "samples").emit(PerSample(body=body), *graph.inputs)):
        graph.set_input(result, 0, value)


def _sample_count(graph: Graph) -> Dim:
    first, *others = graph.inputs
    count = product(first.shape[:1])
    for x in others:
        size = product(x.shape[:1])
        if size != count and (isinstance(size, int) or isinstance(count, int)):
            raise Unsupported(
                f"The inputs '{first.name}' ({first.type}) and '{x.name}' ({x.type}) differ on axis 0, "
                "but ncnn needs the batch there in every input. Give them one batch size with --input_shape."
            )
    return count


def _analysis(graph: Graph, count: Dim) -> BatchAnalysis:
    try:
        batch = BatchAnalysis(graph, count, dict.fromkeys(graph.inputs, BatchPosition(0)))
        for rows in batch.lists:
            raise MixesSamples(rows.producer, "its rows are those of all samples together")
        return batch
    except MixesSamples as fault:
        refusal = f"Node '{fault.node.origin}' ({fault.node.kind}) cannot be converted to ncnn"
        if isinstance(fault.__cause__, NotKnown):
            raise Unsupported(f"{refusal}: {fault}.") from fault
        raise Curable(
            f"{refusal}, which runs each sample alone and nothing across the batch axis: {fault}.",
            "If a single sample is all that you need, add --batch 1.",
            batch=1,
        ) from fault


def _check_outputs(graph: Graph, batch_first: Sequence[Value]) -> None:
    for name, y in zip(graph.output_names, graph.outputs):
        if y not in batch_first:
            raise Unsupported(
                f"The output '{name}' ({y.type}, from node '{y.producer.origin}') does not have the batch as "
                "its axis 0, and ncnn needs it there. Choose other outputs with --output."
            )


def _simplify(graph: Graph) -> None:
    """Expands the ops that say nothing of their axes, since the expansion may hold sizes to divide."""

    def expand(g: Builder, node: Operation) -> Replacement:
        replacement: Replacement = node.op.expand(g, *node.inputs)
        return replacement

    ops = (*graph.context.registry.ops.values(), *(type(node.op) for node in graph.operations.values()))
    unknown = {op for op in ops if hasattr(op, "expand") and op.label_axes is Op.label_axes}
    rewrite(graph, [*_INDEX_RULES, rule(*unknown)(expand)])


def _for_one_sample(whole: Graph, batch: BatchAnalysis) -> Graph:
    body = Graph(whole.context)
    twins = {x: body.add_input(x.producer.id, as_sample(x.type), tensor=x.name) for x in whole.inputs}
    for node in whole.ordered():
        if isinstance(node.op, ConstOp):
            twins[node.output] = body.add_const(node.id, node.op.constant, node.lineage)
        elif not isinstance(node.op, Parameter | Result):
            g = Builder(body, node.id, node.lineage, fold_weights=False)
            operands = [x and twins[x] for x in node.inputs]
            try:
                outputs = _emit(g, node, operands, batch)
            except Error as error:
                raise NodeError(node, operands, Error(f"it does not work on a single sample: {error}")) from error
            g.name_producer(outputs[0])
            for old, new in zip(node.outputs, outputs):
                twins[old] = new
                new.names += old.names
    for name, y in zip(whole.output_names, whole.outputs):
        body.add_output(name, twins[y])
    body.prune()
    return body


def _emit(g: Builder, node: Operation, operands: list[Value | None], batch: BatchAnalysis) -> Sequence[Value]:
    """A dynamic batch size follows the inputs by itself. A static one is written into constants, and is divided out."""
    count, position = batch.count, batch.positions.get(node.output)
    if (
        isinstance(count, int)
        and isinstance(node.op, Shape)
        and (position := batch.positions.get(x := node.operands[0]))
    ):
        factors = with_size([1] * x.rank, position.axis, count)[node.op.start : node.op.end]
        return [g.Mul(g.apply(node.op, *operands), factors)]
    if position is None:
        return g.emit(node.op, *operands)
    for port, operand in enumerate(operands):
        if operand is not None and (axis := batch.copies.get((node, port))) is not None:
            operands[port] = g.Slice(operand, [0], [operand.shape[axis] // count], [axis])
    if isinstance(node.op, Squeeze) and len(operands) == 1:
        operands.append(g.const([axis for axis, dim in enumerate(node.operands[0].shape) if dim == 1]))
    axes = node.op.label_axes(*node.input_types) if not isinstance(node.op, Slice) else None  # an end may lie beyond
    if isinstance(count, int) and axes and axes.sizes is not None and (sizes := operands[axes.sizes]):
        operands[axes.sizes] = _divided(g, sizes, axes.size_index(sizes.type, position.axis, node.output.rank), count)
    outputs = g.emit(node.op, *operands)
    for old, new in zip(node.outputs, outputs):
        if (at := batch.positions.get(old)) and new.type.contradicts(
            old.type.with_shape(with_size(old.shape, at.axis, old.shape[at.axis] // count))
        ):
            raise Unsupported(f"its result would be {new.type}")
    return outputs


def _divided(g: Builder, sizes: Value, index: int | None, count: int) -> Value:
    if index is None or sizes.type.elements[index] in (-1, 0, 1):  # these stand for a size, and still do
        return sizes
    before, size, after = (
        g.Slice(sizes, [a], [b]) for a, b in pairwise((0, index, index + 1, len(sizes.type.elements)))
    )
    return g.Concat(before, g.Div(size, count), after, axis=0)
