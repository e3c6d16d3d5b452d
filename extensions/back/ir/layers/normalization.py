"""The normalisations that the runtime has a layer for."""

from mo.opset import LRN, GroupNormalization
from mo.plugin import Operation, Unsupported, Value

from ..layer import Layer, ir


@ir.writes(LRN)
def local_response(node: Operation[LRN], x: Value) -> Layer:
    if x.rank != 4 or not x.type.is_static or node.op.size % 2 == 0:
        raise Unsupported("the runtime takes images of a fixed size, and centres its window")
    return Layer("LRN", 1, x, [1], **node.op.attributes)


@ir.writes(GroupNormalization)
def group_normalization(node: Operation[GroupNormalization], x: Value, scale: Value, shift: Value) -> Layer:
    if (scale.rank, shift.rank) != (1, 1) or x.rank < 3 or not isinstance(x.shape[1], int):
        raise Unsupported("the runtime takes vectors for a fixed number of channels")
    return Layer("GroupNormalization", 12, x, scale, shift, **node.op.attributes)
