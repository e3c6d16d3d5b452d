"""Most ONNX ops are ops of the op set as they stand. Many others are defined by the standard in terms of those."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, cast

from mo.plugin import (
    ANY_OP,
    LAST_RESORT,
    UNKNOWN,
    Builder,
    NodeError,
    NoTranslator,
    Opaque,
    Operation,
    SourceOp,
    Unsupported,
    Value,
    context_of,
    inline,
)

from ...formats.onnx import NEWEST_MEANING_SINCE, code_of, proto
from ...load.onnx import OnnxLoader
from .dialect import onnx, preview


@onnx.translates(ANY_OP)
def same_name(g: Builder, *inputs: Value | None, node: Operation[SourceOp], **attributes: Any) -> tuple[Value, ...]:
    op = g.graph.context.registry.ops.get(node.op.op_type)
    if op is None or not op.standard:
        raise NoTranslator
    if node.op.version < (since := NEWEST_MEANING_SINCE.get(node.op.op_type, 0)):
        raise Unsupported(f"its form before opset {since} is not supported")
    return g.emit(op(**attributes), *inputs)


@onnx.translates(LAST_RESORT, ignores=("*",))
@preview.translates(LAST_RESORT, ignores=("*",))
def by_definition(g: Builder, *inputs: Value | None, node: Operation[SourceOp]) -> list[Value | None]:
    """Expands the function body that the standard gives the op."""
    from ...formats.onnx_schemas import definition_of, schema_of

    op, schema = node.op, schema_of(node.op.op_type, node.op.version, node.op.dialect)
    if schema is None or op.message is None or op.captures or any(x and x.dtype == UNKNOWN for x in inputs):
        raise NoTranslator
    call = op.message()
    if not schema.required <= {attribute.name for attribute in call.attribute} <= set(schema.attributes):
        raise NoTranslator
    call.name = op.op_type
    call.input[:] = [f"input_{port}" if x else "" for port, x in enumerate(inputs)]
    call.output[:] = [name and f"output_{port}" for port, name in enumerate(call.output)]
    if (function := definition_of(call, op.version, list(map(_type_message, inputs)))) is None:
        raise NoTranslator
    body = cast(OnnxLoader, context_of(g.graph).source.loader).model.read_call(call, function)
    size_before = len(g.graph)
    try:
        results = iter(inline(g, body, list(filter(None, inputs))))
    except NodeError as error:
        raise Unsupported(f"its definition does not fit its inputs: {error.cause}") from error
    if _any_opaque(islice(reversed(g.graph.operations.values()), len(g.graph) - size_before)):
        raise Unsupported("its definition holds an op that is not supported")
    return [next(results) if name else None for name in call.output]


def _type_message(x: Value | None) -> Any:
    message = proto.TypeProto()
    if x is not None:
        message.tensor_type.elem_type = code_of(x.dtype)
        if x.type.dims is not None:
            message.tensor_type.shape.SetInParent()
            for dim in x.shape:
                message.tensor_type.shape.dim.add(dim_value=dim if isinstance(dim, int) else None)
    return message


def _any_opaque(nodes: Iterable[Operation]) -> bool:
    return any(
        isinstance(node.op, Opaque) or any(_any_opaque(body.walk()) for body in node.op.bodies) for node in nodes
    )
