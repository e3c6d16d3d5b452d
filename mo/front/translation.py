"""Builds a typed graph from a source graph, or from a typed one again. The input is left as it is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from mo.context import context_of
from mo.front.dialect import ANY_OP, LAST_RESORT, NonTensor, NoTranslator
from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.graph.op import Op
from mo.graph.operation import Operation, Value, type_of
from mo.graph.structure import ConstOp, Opaque, Parameter, Result, SourceOp
from mo.graph.types import UNKNOWN, TensorType
from mo.utils.error import Error, NotKnown, Unsupported, describe

MOST_NESTING = 32
MOST_NODES = 5_000_000


class NodeError(Error):
    """A node contradicts itself or its operands. `node` is the source operation."""

    def __init__(self, node: Operation, inputs: Sequence[Any], cause: Exception) -> None:
        self.node, self.cause = node, describe(cause).rstrip(".")
        types = ", ".join(_describe_operand(value) for value in inputs[:8] if isinstance(value, Value))
        super().__init__(f"Node '{node.origin}' ({node.kind}): {self.cause}." + (types and f" Its inputs are {types}."))


def _describe_operand(value: Value) -> str:
    return f"the constant '{value.name}' {value.type}" if value.is_constant and value.names else str(value.type)


def translate(source: Graph, *, lenient: bool = False, builder: Callable[[Graph], Builder] = Builder) -> Graph:
    """An op that cannot be translated becomes `Opaque`. With `lenient`, so does one that contradicts its operands."""
    g = builder(Graph(source.context))
    g.lenient = lenient
    g.graph.graph.update(source.graph)
    return _finish(g, source, [_copy_input(g.graph, node, node.output.type) for node in source.parameters])


def retype(body: Graph, types: Sequence[TensorType], within: Builder | None = None) -> Graph:
    """A body translated for inputs of these types. A constant input is also copied in, where passes can see it."""
    if len(types) != len(body.parameters):
        raise Error(f"its body takes {len(body.parameters)} inputs, but gets {len(types)}")
    g = within.derived(Graph(body.context)) if within else Builder(Graph(body.context))
    inputs = [_copy_input(g.graph, parameter, type) for parameter, type in zip(body.parameters, types)]
    return _finish(g, body, [g.const(type.constant) if type.constant else x for x, type in zip(inputs, types)])


def emit_with_bodies(g: Builder, op: Op, *operands: Value | None) -> tuple[Value, ...]:
    """Adds a control-flow op, first translating its bodies for these operands."""
    return g.emit(op.fit_bodies(partial(retype, within=g), list(map(type_of, operands))), *operands)


def inline(g: Builder, source: Graph, arguments: Sequence[Any]) -> list[Any]:
    """Translates a graph into the builder's, as a call with these arguments. Returns what stands for its outputs."""
    if len(arguments) != len(source.parameters):
        raise Error(f"its body takes {len(source.parameters)} inputs, but gets {len(arguments)}")
    if g.depth > MOST_NESTING or len(g.graph) > MOST_NODES:
        raise Error(f"calls and bodies nest more than {MOST_NESTING} deep, or expand to over {MOST_NODES:,} nodes")
    translated: dict[Value, Any] = dict(zip(source.inputs, arguments))
    for node in source.ordered():
        if not isinstance(node.op, Parameter | Result):
            name = f"{g.name}/{node.id}" if g.name else node.id
            builder = g.derived(g.graph, name, g.lineage or node.lineage, fold_weights=False)
            builder.depth = g.depth + 1
            inputs = [value and translated[value] for value in node.inputs]
            for old, new in zip(node.outputs, _translate_node(builder, node, inputs)):
                translated[old] = new
                if isinstance(new, Value) and not g.name:  # names within a call would clash
                    new.names += old.names
            g.created += builder.created
    return [translated[value] for value in source.outputs]


def _copy_input(graph: Graph, parameter: Operation[Parameter], type: TensorType) -> Value:
    type = type.without_elements() if type.constant else type
    value = graph.add(parameter.id, parameter.op.replace(type=type), (), [type], parameter.lineage).output
    value.names = list(parameter.output.names)
    return value


def _finish(g: Builder, source: Graph, arguments: Sequence[Value]) -> Graph:
    if len(source.outputs) < len(source.results):
        raise Error(f"Nothing computes the output '{next(r.op.name for r in source.results if not r.operands)}'.")
    for name, value in zip(source.output_names, inline(g, source, arguments)):
        try:
            g.graph.add_output(name, value.tensor(g) if isinstance(value, NonTensor) else value)
        except Unsupported as error:
            raise Unsupported(f"The output '{name}' is no tensor: {error}.") from error
    g.graph.prune()
    return g.graph


def _translate_node(g: Builder, node: Operation, inputs: Sequence[Any]) -> Sequence[Any]:
    if isinstance(node.op, ConstOp):
        return [g.graph.add_const(g.name, node.op.constant, g.lineage)]
    if isinstance(node.op, Opaque):  # more may be known by now
        node = _as_source_node(node)
    try:
        if not isinstance(node.op, SourceOp):
            outputs = emit_with_bodies(g, node.op, *inputs) if node.op.body_names else g.emit(node.op, *inputs)
        else:
            outputs = _translate_source_node(g, node, inputs)
    except Exception as error:
        if isinstance(node.op, SourceOp) and (isinstance(error, Unsupported) or g.lenient):
            return _add_opaque(g, node, inputs, error)
        if isinstance(error, NodeError) and not g.created and node.op.bodies:
            raise
        raise NodeError(node, inputs, error) from error
    if outputs and isinstance(outputs[0], Value):
        g.name_producer(outputs[0])
        if outputs[0].is_constant:
            g.graph.context.journal.folded.append(node.lineage)
        elif any(outputs[0] is x for x in inputs):
            g.graph.context.journal.passed_on.append(node.lineage)
    return outputs


def _translate_source_node(g: Builder, node: Operation[SourceOp], inputs: Sequence[Any]) -> tuple[Any, ...]:
    try:
        return _call_translator(g, node, inputs, node.op.op_type, ANY_OP)
    except Unsupported:
        with suppress(Unsupported):
            return _call_translator(g, node, inputs, LAST_RESORT)
        raise


def _call_translator(g: Builder, node: Operation[SourceOp], inputs: Sequence[Any], *op_types: str) -> tuple[Any, ...]:
    context, op = context_of(g.graph), node.op
    table = context.registry.translators(context.source.framework)
    for op_type in op_types:
        for translator in table.get((op.dialect, op_type), ()):
            if op.version in translator.versions:
                return _complete(node, translator(g, node, inputs))
    raise NoTranslator


def _complete(node: Operation, outputs: tuple[Any, ...]) -> tuple[Any, ...]:
    for value in node.outputs:
        if value.uses and (value.index >= len(outputs) or outputs[value.index] is None):
            raise Unsupported(f"its output {value.index} is not supported")
    return outputs


def _as_source_node(node: Operation[Opaque]) -> Operation[SourceOp]:
    twin = Operation(node.id, node.op.source, node.lineage)
    twin.inputs, twin.outputs = node.inputs, node.outputs
    return twin


def _add_opaque(g: Builder, node: Operation[SourceOp], inputs: Sequence[Any], error: Exception) -> list[Value]:
    values = [_tensor_if_any(g, value) for value in inputs]
    types = (*node.op.declared, *[TensorType()] * len(node.outputs))[: len(node.outputs)]
    collateral = not isinstance(error, NoTranslator) and any(_is_obscured(value, error) for value in values if value)
    op = Opaque(source=node.op, types=types, reason=describe(error).rstrip("."), collateral=collateral)
    return g.graph.add(g.name, op, values, types, g.lineage).outputs


def _tensor_if_any(g: Builder, value: Value | NonTensor | None) -> Value | None:
    with suppress(Unsupported):
        return value.tensor(g) if isinstance(value, NonTensor) else value
    return None


def _is_obscured(value: Value, error: Exception) -> bool:
    """Whether the failure may be due to an opaque node further up, which says nothing of its results."""
    if value.dtype == UNKNOWN:
        return True
    return isinstance(error, NotKnown) and isinstance(value.producer.op, Opaque) and value.type.dims is None
