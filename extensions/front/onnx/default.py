"""Most ONNX ops are ops of the op set as they stand."""

from typing import Any

from mo.front.dialect import ANY_OP, NoTranslator
from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.structure import SourceOp

from .dialect import onnx


@onnx.translates(ANY_OP)
def same_name(g: Builder, *inputs: Value | None, node: Operation[SourceOp], **attributes: Any) -> tuple[Value, ...]:
    op = g.graph.context.registry.ops.get(node.op.op_type)
    if op is None or not op.standard:
        raise NoTranslator
    return g.emit(op(**attributes), *inputs)
