"""The local simplifications, which run before the fusions and again after them."""

from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.rules import rule, rules_in
from mo.middle.replacement import MiddleReplacementPattern
from mo.opset.shape import Transpose

from . import broadcasts, dropout, no_ops, reshapes, slices
from .sizes import RebuildSizes
from .twins import MergeTwins
from .views import is_reshape, order_of, reshaped, source
from .windows import drop_idle_window_axis


class Simplify(MiddleReplacementPattern):
    """Removes ops that do nothing, shortens chains of reshapes and slices, and makes computed targets constant."""

    rules = [*rules_in(no_ops, dropout, reshapes, broadcasts, slices), drop_idle_window_axis]


@rule(Transpose)
def reshape_instead_of_transposing(g: Builder, node: Operation[Transpose]) -> Value | None:
    """Left for the end, since a transpose can cancel against another and a reshape cannot."""
    return reshaped(g, source(node), node.output.shape) if is_reshape(node) and order_of(node)[0] == 0 else None


class TidyUp(MiddleReplacementPattern):
    """Simplifies, rebuilds sizes and merges twins again, in what the fusions have left."""

    rules = [*Simplify.rules, reshape_instead_of_transposing]

    def find_and_replace_pattern(self, graph: Graph) -> None:
        super().find_and_replace_pattern(graph)
        RebuildSizes().find_and_replace_pattern(graph)
        MergeTwins().find_and_replace_pattern(graph)
