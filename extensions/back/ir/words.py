"""The CPU runtime holds every integer in 32 bits, and does some integer arithmetic in float32."""

import numpy as np

from mo.opset import Expand
from mo.plugin import INT64, Expr, Operation, Result, Unsupported, Value
from mo.toolkit import first_operand, is_small

TOO_WIDE = "its constant needs more than the 32 bits in which the runtime computes"
# Up to here float32 holds every integer.
_EXACT_AS_FLOAT = 2**24


def fits_a_word(x: Value) -> bool:
    """False only for a small constant that is seen not to. The runtime would saturate it."""
    elements = x.type.known_elements
    if elements is None or not x.is_constant:
        return True
    return all(-(2**31) <= number < 2**31 for number in elements.flat)


def require_words(*operands: Value) -> None:
    if not all(map(fits_a_word, operands)):
        raise Unsupported(TOO_WIDE)


def spreads_wide_constant(node: Operation) -> bool:
    """Whether it fills a tensor or an output with one. A number near the type's own limits only stands for "any"."""
    if not isinstance(node.op, Expand | Result) or not is_small(x := first_operand(node)) or x.dtype != INT64:
        return False
    sizes = np.abs(x.array.astype(float))
    return bool(((sizes > 2**31) & (sizes < 2**62)).any())


def is_exact_as_float(x: Value) -> bool:
    """A size is taken to be."""
    if x.dtype.kind not in "iu" or x.dtype.itemsize <= 2:
        return True
    elements = x.type.known_elements
    return elements is not None and all(
        (size.low if isinstance(size, Expr) else -abs(size)) > -_EXACT_AS_FLOAT for size in elements.flat
    )
