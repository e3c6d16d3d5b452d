"""Rebuilds a graph for a single sample."""

from collections.abc import Sequence
from itertools import pairwise

from mo.front.translation import NodeError, retype
from mo.graph.builder import Builder
from mo.graph.dims import Dim, product
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.rewrite import rewrite
from mo.graph.rules import Replacement, rule, rules_in
from mo.graph.structure import Const, Parameter, Result
from mo.opset.assembly import Tile
from mo.opset.shape import Shape, Squeeze
from mo.opset.slicing import Slice
from mo.utils.error import Error, Unsupported

from ..ops import PerSample, as_sample, with_size
from . import indices
from .analysis import RESHAPING, SIZE_PORTS, BatchAnalysis, Place
from .axes import has_free_axes


def run_per_sample(graph: Graph) -> None:
    """Replaces all that the graph computes by one `PerSample`."""
    count = _sample_count(graph)
    if count == 1:  # a lone sample has no other to affect
        body = graph.copy()
        rewrite(body, rules_in(indices))
        _check_outputs(body, [y for y in body.outputs if y.type.dims is not None and product(y.shape[:1]) == 1])
    else:
        # Exporters give each input a batch size of its own, but the samples go in together.
        whole = retype(graph, [x.type.with_shape(with_size(x.shape, 0, count)) for x in graph.inputs])
        _simplify(whole)
        batch = BatchAnalysis(whole, count)
        _check_outputs(whole, [y for y in whole.outputs if batch.places.get(y) == Place(0) and y.shape[0] == count])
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


def _check_outputs(graph: Graph, batch_first: Sequence[Value]) -> None:
    for name, y in zip(graph.output_names, graph.outputs):
        if y not in batch_first:
            raise Unsupported(
                f"The output '{name}' ({y.type}, from node '{y.producer.origin}') does not have the batch as "
                "its axis 0, and ncnn needs it there. Choose other outputs with --output."
            )


def _simplify(graph: Graph) -> None:
    """Spells what the analysis does not know in ops that it does."""

    def expand(g: Builder, node: Operation) -> Replacement:
        replacement: Replacement = node.op.expand(g, *node.inputs)
        return replacement

    ops = (*graph.context.registry.ops.values(), *(type(node.op) for node in graph.operations.values()))
    unknown = {op for op in ops if hasattr(op, "expand") and not has_free_axes(op) and op not in RESHAPING}
    rewrite(graph, [*rules_in(indices), rule(*unknown)(expand)])


def _for_one_sample(whole: Graph, batch: BatchAnalysis) -> Graph:
    body = Graph(whole.context)
    twins = {x: body.add_input(x.producer.id, as_sample(x.type), tensor=x.name) for x in whole.inputs}
    for node in whole.ordered():
        if isinstance(node.op, Const):
            twins[node.output] = body.add_const(node.id, node.op.constant, node.lineage)
        elif not isinstance(node.op, Parameter | Result):
            g = Builder(body, node.id, node.lineage, fold_weights=False)
            operands = [x and twins[x] for x in node.inputs]
            try:
                outputs = _emit(g, node, operands, batch)
            except Error as error:
                raise NodeError(node, operands, Error(f"it does not work on a single sample: {error}")) from error
            g.christen(outputs[0])
            for old, new in zip(node.outputs, outputs):
                twins[old] = new
                new.names += old.names
    for name, y in zip(whole.output_names, whole.outputs):
        body.add_output(name, twins[y])
    body.prune()
    return body


def _emit(g: Builder, node: Operation, operands: list[Value | None], batch: BatchAnalysis) -> Sequence[Value]:
    """A dynamic batch size follows the inputs by itself. A static one is written into constants, and is divided out."""
    count, place = batch.count, batch.places.get(node.output)
    if isinstance(count, int) and isinstance(node.op, Shape) and (place := batch.places.get(x := node.operands[0])):
        factors = with_size([1] * x.rank, place.axis, count)[node.op.start : node.op.end]
        return [g.Mul(g.apply(node.op, *operands), factors)]
    if place is None:
        return g.emit(node.op, *operands)
    for port, operand in enumerate(operands):
        if operand is not None and (axis := batch.copies.get((node, port))) is not None:
            operands[port] = g.Slice(operand, [0], [operand.shape[axis] // count], [axis])
    if isinstance(node.op, Squeeze) and len(operands) == 1:
        operands.append(g.const([axis for axis, dim in enumerate(node.operands[0].shape) if dim == 1]))
    if isinstance(count, int) and not isinstance(node.op, Slice | Tile):
        port = SIZE_PORTS.get(node.op.kind, len(operands))
        if port < len(operands) and (sizes := operands[port]):
            operands[port] = _divided(g, sizes, _size_index(node, sizes, place), count)
    outputs = g.emit(node.op, *operands)
    for old, new in zip(node.outputs, outputs):
        axis = batch.places[old].axis
        if new.type.contradicts(old.type.with_shape(with_size(old.shape, axis, old.shape[axis] // count))):
            raise Unsupported(f"its result would be {new.type}")
    return outputs


def _size_index(node: Operation, sizes: Value, place: Place) -> int | None:
    """Which of an operand's sizes is that of the axis with the batch."""
    rank = node.output.rank
    axes = getattr(node.op, "axes", None) or range(-sizes.type.static_dim(0), 0)
    return next((index for index, axis in enumerate(axes) if axis % rank == place.axis), None)


def _divided(g: Builder, sizes: Value, index: int | None, count: int) -> Value:
    if index is None or sizes.type.elements[index] in (-1, 0, 1):  # these stand for a size, and still do
        return sizes
    before, size, after = (
        g.Slice(sizes, [a], [b]) for a, b in pairwise((0, index, index + 1, len(sizes.type.elements)))
    )
    return g.Concat(before, g.Div(size, count), after, axis=0)
