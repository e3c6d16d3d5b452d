"""What the way in which an attention mask is computed says about it."""

import numpy as np

from mo.graph.operation import Value
from mo.graph.patterns import is_near
from mo.opset.arithmetic import Mul, Sub
from mo.opset.logic import Where
from mo.opset.shape import Expand, Reshape, Squeeze, Unsqueeze
from mo.opset.slicing import Slice

_MOST_ELEMENTS_READ = 1 << 20
_MOST_STEPS_BACK = 6


def may_hide_every_key(addend: Value, steps: int = _MOST_STEPS_BACK) -> bool:
    """Whether a row may be -inf throughout. Most models hide a key by a large finite number instead."""
    if (constant := addend.type.constant) is not None:
        return constant.size > _MOST_ELEMENTS_READ or not np.isfinite(constant.read()).all()
    node = addend.producer
    match node.op:
        case Where():
            parts = node.operands[1:]
        case Expand() | Reshape() | Squeeze() | Unsqueeze() | Slice():
            parts = node.operands[:1]
        case Mul():  # (1 - mask) * penalty, where the mask holds zeros and ones
            parts = [operand for operand in node.operands if not _is_complement(operand)]
        case _:
            return True
    return not steps or any(may_hide_every_key(part, steps - 1) for part in parts)


def _is_complement(value: Value) -> bool:
    return isinstance(value.producer.op, Sub) and is_near(value.producer.operands[0], 1)
