"""Ops that misread a tensor whose channels the runtime may have put last."""

from mo.opset import Concat, Conv, ConvTranspose, Elementwise, Expand, Movement, Reshaping, Shape, Transpose
from mo.plugin import Operation, Value
from mo.toolkit import first_operand, is_reshape, lowest, order_of

from ..neighbours import VIEWS, producers, readers_through_views
from ..ops import GroupedConvolution
from .hazard import hazard


@hazard(Reshaping | Transpose, needs=Transpose)
def splits_a_transposed_image(node: Operation, x: Value) -> bool:
    """The runtime cancels the transpose against its own reordering of five axes, although the split parts them."""
    if not is_reshape(node) or x is not first_operand(node) or (x.rank, node.output.rank) != (4, 5):
        return False
    has_own_order = any(not isinstance(each.op, Elementwise | Movement) for each in readers_through_views([node]))
    return has_own_order and any(isinstance(each.op, Transpose) for each in producers(x, VIEWS))


@hazard(Transpose)
def transposes_a_merged_image(node: Operation, x: Value) -> bool:
    """The runtime cancels one transpose against its own reordering, and then the next against the same one."""
    if not _puts_channels_last(node) or not isinstance(x.producer.op, Reshaping):
        return False
    *_, origin = producers(x, VIEWS)
    return _puts_channels_last(origin) and origin.output.rank == x.rank + 1


def _puts_channels_last(node: Operation) -> bool:
    return isinstance(node.op, Transpose) and order_of(node) == (0, *range(2, node.output.rank), 1)


@hazard(Expand | Concat)
def repeats_in_either_order(node: Operation, x: Value) -> bool:
    """One channel or one place lies alike with the channels first and last.

    A convolution or another reader then decides which it is taken for, and a broadcast writes its result in that order,
    whichever it chose. The runtime makes some Concats a broadcast.
    """
    repeats = isinstance(node.op, Expand) or (set(node.operands) == {x} and x.shape[node.op.axis] == 1)
    if not repeats or x.rank not in (3, 4, 5) or (x.shape[1] != 1 and set(x.shape[2:]) != {1}):
        return False
    if any(isinstance(each.op, Conv | ConvTranspose | GroupedConvolution) for each in producers(x, Elementwise)):
        return True
    return any(reader is not node and not isinstance(reader.op, Shape) for reader in x.consumers)


@hazard(Movement, needs=ConvTranspose)
def moves_a_single_pixel(node: Operation, x: Value) -> bool:
    """After a dynamic transposed convolution that gives one number for each image, the runtime mixes up the axes."""
    if not isinstance(x.producer.op, ConvTranspose) or x.type.is_static:
        return False
    return all(lowest(dim) <= 1 for dim in x.shape[1:])
