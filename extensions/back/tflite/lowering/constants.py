"""Folds what the optimiser leaves to keep a file small, since delegates compute no constants."""

import numpy as np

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


def fold_empty(g: Builder, node: Operation) -> Value | None:
    """XNNPACK fails on a tensor without elements, so what is or reads one is worked out here."""
    if len(node.outputs) != 1 or not hasattr(node.op, "evaluate"):
        return None
    if _is_empty(node.output):
        return _no_elements(g, node.output)
    if not any(_is_empty(x) and not x.is_constant for x in node.operands):
        return None
    return g.apply(node.op, *(_no_elements(g, x) if x and _is_empty(x) else x for x in node.inputs))


def _is_empty(x: Value) -> bool:
    return x.type.is_static and 0 in x.shape


def _no_elements(g: Builder, x: Value) -> Value:
    return g.const(np.zeros(x.type.static_shape, x.dtype))
