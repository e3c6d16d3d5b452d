"""The local simplifications, which run before the fusions and again after them."""

from mo.opset import Transpose
from mo.plugin import Builder, Graph, MiddleReplacementPattern, Operation, Value, rule, rules_in
from mo.toolkit import (
    first_operand,
    is_reshape,
    merge_reshapes,
    merge_transposes,
    order_of,
    reshaped,
    slice_instead_of_counting,
)

from . import broadcasts, dropout, no_ops, reshapes, slices
from .sizes import RebuildSizes
from .twins import MergeTwins
from .windows import drop_idle_window_axis


class Simplify(MiddleReplacementPattern):
    """Removes ops that do nothing, shortens chains of reshapes and slices, and makes computed targets constant."""

    rules = [
        *rules_in(no_ops, dropout),
        merge_transposes,
        reshapes.make_target_constant,
        reshapes.squeeze_before_transposing,
        reshapes.transpose_before_unsqueezing,
        merge_reshapes,
        reshapes.skip_reshape_before_reshape,
        reshapes.transpose_without_merging_axes,
        reshapes.regroup_before_transposing,
        *rules_in(broadcasts, slices),
        slice_instead_of_counting,
        drop_idle_window_axis,
    ]


@rule(Transpose)
def reshape_instead_of_transposing(g: Builder, node: Operation[Transpose]) -> Value | None:
    """Left for the end, since a transpose can cancel against another and a reshape cannot."""
    return reshaped(g, first_operand(node), node.output.shape) if is_reshape(node) and order_of(node)[0] == 0 else None


class TidyUp(MiddleReplacementPattern):
    """Simplifies, rebuilds sizes and merges twins again, in what the fusions have left."""

    rules = [*Simplify.rules, reshape_instead_of_transposing]

    def find_and_replace_pattern(self, graph: Graph) -> None:
        super().find_and_replace_pattern(graph)
        RebuildSizes().find_and_replace_pattern(graph)
        MergeTwins().find_and_replace_pattern(graph)
