"""If, Loop and Scan."""

from collections.abc import Sequence
from typing import Any

from mo.front.translation import emit_with_bodies, inline
from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.structure import SourceOp
from mo.opset.control_flow import If, Loop

from .dialect import onnx


@onnx.translates("If")
def branch(g: Builder, condition: Value, *captures: Value, then_branch: Graph, else_branch: Graph) -> Sequence[Any]:
    if condition.is_constant:
        return inline(g, then_branch if condition.array.item() else else_branch, captures)
    return emit_with_bodies(g, If(then_branch=then_branch, else_branch=else_branch), condition, *captures)


@onnx.translates("Loop")
def loop(g: Builder, *inputs: Value | None, node: Operation[SourceOp], body: Graph) -> Sequence[Any]:
    return emit_with_bodies(g, Loop(body=body, carried=max(len(inputs) - 2 - node.op.captures, 0)), *inputs)
