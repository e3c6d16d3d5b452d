"""Elementwise ops on dynamic tensors of more than six axes.

The runtime generates a kernel for six axes, or for more if the tensor has them. It then reuses that kernel for the same
op at another rank, where it skips elements.
"""

from functools import reduce

from mo.opset import Elementwise
from mo.plugin import BackReplacementPattern, Builder, Graph, Operation, Value
from mo.toolkit import Editor, with_rank

from .neighbours import is_wide
from .tensor_ops import Copy


class FlattenWideArithmetic(BackReplacementPattern):
    """Computes an elementwise op of more than six axes on vectors, where OpenVINO would skip elements."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        wide = [node for node in graph.ordered() if isinstance(node.op, Elementwise | Copy) and is_wide(node.output)]
        editor = Editor(graph)
        for node in wide:
            g = editor.builder(node)
            editor.commit("flatten_wide_arithmetic", g, node, _on_vectors(g, node))


def _on_vectors(g: Builder, node: Operation) -> Value:
    def enlarged(x: Value, other: Value) -> Value:
        return x if x.shape == node.output.shape else g.Expand(with_rank(g, x, node.output.rank), g.Shape(other))

    def flat(x: Value) -> Value:
        if x.type.size == 1:
            return g.Reshape(x, [])
        return g.apply(Copy(), g.Reshape(enlarged(x, whole), [-1]))  # or the runtime moves the op before the reshape

    whole = reduce(enlarged, sorted(node.operands, key=lambda x: x.shape != node.output.shape))
    return g.Reshape(g.apply(node.op, *(x and flat(x) for x in node.inputs)), g.Shape(whole), allowzero=1)
