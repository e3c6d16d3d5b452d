"""Writes the ops whose form differs from ONNX's, and passes on those that we do not know."""

from functools import partial
from typing import Any

from mo.opset import If, Loop, MaxPoolWithIndices
from mo.plugin import Context, Opaque, Operation, Unsupported, Value

from ...formats.onnx import NEWEST_MEANING_SINCE, STANDARD_DOMAIN, dialect_of, nested_nodes
from ...formats.onnx_schemas import schema_of
from .lowering.chains import Chain
from .node import Body, Node, Verbatim, onnx
from .opsets import opset_of, source_opset
from .standard import check, naming_the_opset_needed


@onnx.writes(If)
def branch(node: Operation[If], condition: Value, *captures: Value, context: Context) -> Node:
    branches = {name: Body(graph, captures) for name, graph in zip(If.body_names, node.op.bodies)}
    return _checked(Node("If", [condition], branches), node, context)


@onnx.writes(Loop)
def loop(node: Operation[Loop], *inputs: Any, context: Context) -> Node:
    own = 2 + node.op.carried
    return _checked(
        Node("Loop", [*inputs, None, None][:own], {"body": Body(node.op.body, inputs[own:])}), node, context
    )


@onnx.writes(MaxPoolWithIndices)
def max_pool(node: Operation[MaxPoolWithIndices], x: Value, *, context: Context) -> Node:
    return _checked(
        Node("MaxPool", [x], {name: value for name, value in node.op.attributes.items() if value}), node, context
    )


@onnx.writes(Chain)
def chain(node: Operation[Chain], *inputs: Value) -> Node:
    return Node(node.op.op_type, inputs)


@onnx.writes(Opaque)
def verbatim(node: Operation[Opaque], *inputs: Value | None, context: Context) -> Verbatim:
    source = node.op.source
    if context.source.framework != "onnx" or source.message is None:
        raise Unsupported(node.op.reason)
    message, own = source.message(), len(inputs) - source.captures
    if any(name and value is None for name, value in zip(message.input, inputs)) or None in inputs[own:]:
        raise Unsupported(node.op.reason)  # it reads a sequence that exists only during translation
    written_for = source.version if source.dialect == STANDARD_DOMAIN else source_opset(context)

    def carry_over(opset: int) -> None:
        for each in nested_nodes([message]):
            if dialect_of(each.domain) == STANDARD_DOMAIN:
                _require_same_meaning(each, written_for, opset)
        if source.dialect == STANDARD_DOMAIN:
            check(Node(source.op_type, inputs[:own], source.attrs), node.outputs, opset)

    naming_the_opset_needed(carry_over, opset_of(context))
    outer_names = [
        value.name for body in source.bodies[:1] for value in body.inputs[len(body.inputs) - source.captures :]
    ]
    return Verbatim(message, inputs[:own], {name: value for name, value in zip(outer_names, inputs[own:]) if value})


def _checked(spelled: Node, node: Operation, context: Context) -> Node:
    return naming_the_opset_needed(partial(check, spelled, node.outputs), opset_of(context))


def _require_same_meaning(message: Any, written_for: int, opset: int) -> None:
    old, new = schema_of(message.op_type, written_for), schema_of(message.op_type, opset)
    if old is None:
        raise Unsupported(f"opset {written_for} has no op {message.op_type}")
    since, stated = NEWEST_MEANING_SINCE.get(message.op_type, 0), {attribute.name for attribute in message.attribute}
    if new is None or (written_for < since) != (opset < since) or not new.required <= stated <= set(new.attributes):
        raise Unsupported(f"opset {opset} lacks {message.op_type} as the source has it")
