"""Ops that find, read or write elements by their indices."""

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule
from mo.opset.searching import TopK


@rule(TopK)
def give_top_k_a_scalar(g: Builder, node: Operation[TopK]) -> tuple[Value, ...] | None:
    x, k = node.operands
    return None if k.is_constant or not k.rank else g.emit(node.op, x, g.Reshape(k, []))
