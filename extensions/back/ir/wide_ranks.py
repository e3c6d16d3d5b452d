"""Elementwise ops on dynamic tensors of more than six axes.

The runtime generates a kernel for six axes, or for more if the tensor has them. It then reuses that kernel for the same
op at another rank, where it skips elements.
"""

from functools import partial, reduce

from mo.opset import Elementwise, Expand
from mo.plugin import BackReplacementPattern, Builder, Graph, Operation, Value
from mo.toolkit import Editor, broadcast_sizes

from .neighbours import is_wide
from .tensor_ops import Copy, ExpandToShape

# The ops that the runtime generates such a kernel for.
_GENERATED = Elementwise | Copy | Expand


class FlattenWideArithmetic(BackReplacementPattern):
    """Computes an elementwise op of more than six axes on vectors, where OpenVINO would skip elements."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        wide = [node for node in graph.ordered() if isinstance(node.op, _GENERATED) and is_wide(node.output)]
        editor = Editor(graph)
        for node in wide:
            g = editor.builder(node)
            y = _expanded(g, *node.operands) if isinstance(node.op, Expand) else _on_vectors(g, node)
            editor.commit("flatten_wide_arithmetic", g, node, y)


def _expanded(g: Builder, x: Value, sizes: Value) -> Value:
    return g.apply(ExpandToShape(), x, broadcast_sizes(g, g.Shape(x), sizes))


def _on_vectors(g: Builder, node: Operation) -> Value:
    def flat(x: Value) -> Value:
        if x.type.size == 1:
            return g.Reshape(x, [])
        whole = x if x.shape == node.output.shape else g.apply(ExpandToShape(), x, sizes)
        return g.apply(Copy(), g.Reshape(whole, [-1]))  # or the runtime moves the op before the reshape

    sizes = reduce(partial(broadcast_sizes, g), map(g.Shape, node.operands))
    return g.Reshape(g.apply(node.op, *(x and flat(x) for x in node.inputs)), sizes, allowzero=1)
