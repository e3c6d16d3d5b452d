"""Folds what the optimiser leaves to keep a file small, since delegates compute no constants."""

from mo.opset import Cast
from mo.plugin import FLOAT16, FLOAT32, Builder, Operation, Value
from mo.toolkit import as_constant, highest

MOST_FOLDED_ELEMENTS = 1 << 18


def fold_for_delegates(g: Builder, node: Operation) -> Value | None:
    op = node.op
    computable = op.foldable and not op.random and hasattr(op, "evaluate") and len(node.outputs) == 1
    if not computable or not all(x.is_constant for x in node.operands) or not node.output.type.is_static:
        return None
    if isinstance(op, Cast):
        return None if (node.operands[0].dtype, op.to) == (FLOAT16, FLOAT32) else as_constant(g, node)
    return as_constant(g, node) if highest(node.output.type.size) <= MOST_FOLDED_ELEMENTS else None
