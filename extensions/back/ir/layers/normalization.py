"""The normalisations that the runtime has a layer for."""

from mo.opset import LRN, Cast, GroupNormalization
from mo.plugin import Operation, Unsupported, Value
from mo.toolkit import first_operand

from ..layer import Layer, ir
from ..neighbours import fusable_before


@ir.writes(LRN)
def local_response(node: Operation[LRN], x: Value) -> Layer:
    if x.rank != 4 or not x.type.is_static or node.op.size % 2 == 0:
        raise Unsupported("the runtime takes images of a fixed size, and centres its window")
    return Layer("LRN", 1, x, [1], **node.op.attributes)


@ir.writes(GroupNormalization)
def group_normalization(node: Operation[GroupNormalization], x: Value, scale: Value, shift: Value) -> Layer:
    if (scale.rank, shift.rank) != (1, 1) or x.rank < 3 or not isinstance(x.shape[1], int):
        raise Unsupported("the runtime takes vectors for a fixed number of channels")
    if any(isinstance(each.op, Cast) and first_operand(each).dtype.itemsize == 1 for each in fusable_before(x)):
        raise Unsupported("the runtime crashes as it fuses the layer with a conversion from bytes")
    return Layer("GroupNormalization", 12, x, scale, shift, **node.op.attributes)
