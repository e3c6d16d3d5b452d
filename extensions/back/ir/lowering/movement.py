"""Ops that read shapes, or select and rearrange elements."""

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule
from mo.opset.shape import Shape


@rule(Shape)
def gather_from_whole_shape(g: Builder, node: Operation[Shape]) -> Value | None:
    [x] = node.operands
    return None if node.op == Shape() else g.Gather(g.Shape(x), range(x.rank)[node.op.start : node.op.end])
