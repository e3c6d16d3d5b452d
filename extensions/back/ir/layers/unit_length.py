"""L2 normalisation."""

from mo.opset import L2Normalize
from mo.plugin import Operation, Unsupported, Value

from ..layer import Layer, ir


@ir.writes(L2Normalize)
def normalize_l2(node: Operation[L2Normalize], x: Value) -> Layer:
    op = node.op
    if not op.axes:
        raise Unsupported("it has no axes")
    return Layer("NormalizeL2", 1, x, op.axes, eps=op.epsilon, eps_mode="add" if op.adds_epsilon else "max")
