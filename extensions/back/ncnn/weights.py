"""Folds what the optimiser leaves to keep a file small, since ncnn neither shares weights nor computes them."""

from collections.abc import Sequence

from mo.opset import Elementwise, Movement
from mo.plugin import Builder, Operation, Value
from mo.toolkit import MOST_FOLDED_BYTES, as_constant, highest


def fold_into_weights(g: Builder, node: Operation) -> Sequence[Value] | None:
    """The result of an op on constants, such as dequantised weights, unless it is only a large broadcast."""
    computable = hasattr(node.op, "evaluate") and not node.op.random and not node.op.bodies
    if not computable or not node.operands or not all(x.is_constant for x in node.operands):
        return None
    if len(node.outputs) > 1 or not node.output.type.is_static:
        return None
    type = node.output.type
    size = highest(type.size)
    is_weight = any(port and not isinstance(user.op, Elementwise | Movement) for user, port in node.output.uses)
    grows = size > sum(highest(x.type.size) for x in node.operands)
    if grows and not (is_weight and size * type.dtype.itemsize <= MOST_FOLDED_BYTES):
        return None
    return [as_constant(g, node)]
