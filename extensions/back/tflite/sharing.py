"""The runtime computes some ops in their operand's memory, and may so overwrite a tensor that is still to be read."""

from mo.opset import Elementwise, Identity, Max, Reshaping, Shape, Softmax
from mo.plugin import BackReplacementPattern, Builder, Graph, Op, Operation, Value
from mo.toolkit import first_operand

from .kernels import KERNELS
from .ops import Activated, Quantized


class UnshareMemory(BackReplacementPattern):
    """Copies a tensor with several readers before a reshape, if the ops around that would all work in place."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        for node in graph.ordered():
            if isinstance(_plain(node.op), Reshaping | Identity) and _is_overwritten(x := first_operand(node), node):
                g = Builder(graph, f"{node.id}/copy", (node.lineage,))
                if isinstance(node.op, Quantized) and (scaling := node.op.operands[0]):
                    copy = Quantized(layer=Max(), operands=(scaling, scaling), result=scaling)
                    graph.set_input(node, 0, g.apply(copy, x, x))
                elif KERNELS["MAXIMUM"].version_for(x.dtype):  # no arithmetic takes the other types
                    graph.set_input(node, 0, g.Max(x, x))


def _is_overwritten(x: Value, view: Operation) -> bool:
    has_other_readers = sum(not isinstance(reader.op, Shape) for reader in x.consumers) > 1
    return has_other_readers and _works_in_place(x.producer) and any(map(_works_in_place, view.output.consumers))


def _works_in_place(node: Operation) -> bool:
    return isinstance(_plain(node.op), Elementwise | Identity | Reshaping | Softmax)


def _plain(op: Op) -> Op:
    return _plain(op.layer) if isinstance(op, Activated | Quantized) else op
