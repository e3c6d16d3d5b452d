"""ONNX's Sum, Min and Max take any number of operands, where the op set's take two."""

from functools import reduce
from typing import Any

import numpy as np

from mo.opset import Add, Elementwise, Max, Min
from mo.plugin import Array, Builder, Operation, Value, rule
from mo.toolkit import is_float

_FUNCTIONS: dict[str, np.ufunc] = {"Sum": np.add, "Min": np.minimum, "Max": np.maximum}
_MOST_OPERANDS = 64  # each step of a merge copies them all


class Chain(Elementwise):
    op_type: str
    standard = False

    def evaluate(self, *operands: Array) -> Any:
        return reduce(_FUNCTIONS[self.op_type], operands)


@rule(Add, Min, Max)
def merge_chain(g: Builder, node: Operation) -> Value | None:
    first, last = node.operands
    inner, chain = first.producer, Chain(op_type="Sum" if isinstance(node.op, Add) else node.kind)
    # Only what was one node in the source: runtimes look for Add in their fusions.
    if inner.op not in (node.op, chain) or len(first.uses) > 1 or len(inner.inputs) >= _MOST_OPERANDS:
        return None
    return g.apply(chain, *inner.inputs, last) if is_float(first.dtype) and inner.origins == node.origins else None
