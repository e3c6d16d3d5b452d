"""Puts convolutional networks in channels-first order throughout."""

from mo.opset import ChannelsFirst, Resize
from mo.plugin import Graph, MiddleReplacementPattern, Operation
from mo.toolkit import cancel_transposes


class CancelTransposes(MiddleReplacementPattern):
    """Moves transposes through the ops between them until they cancel."""

    def find_and_replace_pattern(self, graph: Graph) -> None:
        cancel_transposes(graph, _wants_channels_first)


def _wants_channels_first(node: Operation) -> bool:
    if not isinstance(node.op, Resize):
        return isinstance(node.op, ChannelsFirst)
    # Runtimes are at their best with channels first, so only one with channels last may change.
    before, after = node.operands[0].type.dims or (), node.output.type.dims or ()
    return not (len(before) == len(after) > 2 and before[1] != after[1] and before[-1] == after[-1])
