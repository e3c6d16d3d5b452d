"""How blobs hold integers: a signed input arrives as int32, and every other number is a float."""

from mo.opset import Cast, Transpose
from mo.plugin import Operation, Parameter, Value

from .ops import Crop, Embed, PerSample, Sized, View

MOST_EXACT_INTEGER = 1 << 24
# Bounds the search for an input. After so many steps, the integers are decoded.
_MOST_MOVES = 16


def _moves_bits(node: Operation) -> bool:
    if isinstance(node.op, Cast):
        return node.op.to.kind == "i" and node.op.to.itemsize >= 4
    return isinstance(node.op, View | Crop | Transpose)


def holds_int32(value: Value, moves: int = _MOST_MOVES) -> bool:
    """Whether this is a signed input, at most moved about."""
    if value.dtype.kind != "i":
        return False
    node = value.producer
    if isinstance(node.op, Parameter):
        return True
    return moves > 0 and _moves_bits(node) and holds_int32(node.operands[0], moves - 1)


def takes_int32(node: Operation, port: int) -> bool:
    """Whether a node that gets int32 at this port can take it as it is."""
    if isinstance(node.op, Embed | PerSample) or (isinstance(node.op, Sized) and port > 0):
        return True
    return _moves_bits(node) and holds_int32(node.output)
