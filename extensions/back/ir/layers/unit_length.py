"""L2 normalisation."""

from mo.graph.operation import Operation, Value
from mo.opset.unit_length import L2Normalize
from mo.utils.error import Unsupported

from ..layer import Layer, ir


@ir.writes(L2Normalize)
def normalize_l2(node: Operation[L2Normalize], x: Value) -> Layer:
    op = node.op
    if not op.axes:
        raise Unsupported("it has no axes")
    return Layer("NormalizeL2", 1, x, op.axes, eps=op.epsilon, eps_mode="add" if op.adds_epsilon else "max")
