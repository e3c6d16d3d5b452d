"""Ops that find, read or write elements by their indices."""

from mo.opset import BEYOND_ANY_AXIS, GatherElements, TopK, Unique
from mo.plugin import Builder, Operation, Value, rule
from mo.toolkit import normal_axis

from ..tensor_ops import GatherFittedElements


@rule(GatherElements)
def crop_data_to_indices(g: Builder, node: Operation[GatherElements]) -> Value | None:
    x, indices = node.operands
    along = normal_axis(node.op.axis, x.rank)
    axes = [axis for axis in range(x.rank) if axis != along and x.shape[axis] != indices.shape[axis]]
    if not axes:
        return None
    # The runtime would remove a slice that starts at 0, and then find that the sizes differ.
    cropped = g.Slice(x, [-BEYOND_ANY_AXIS] * len(axes), g.Gather(g.Shape(indices), axes), axes)
    return g.apply(GatherFittedElements(axis=along), cropped, indices)


@rule(TopK)
def give_top_k_a_scalar(g: Builder, node: Operation[TopK]) -> tuple[Value, ...] | None:
    x, k = node.operands
    return None if k.is_constant or not k.rank else g.emit(node.op, x, g.Reshape(k, []))


@rule(Unique)
def sort_then_restore_order(g: Builder, node: Operation[Unique]) -> tuple[Value, ...] | None:
    """Unsorted, the runtime gives wrong values unless the indices are read too."""
    if node.op.sorted:
        return None
    distinct, first, inverse, counts = g.emit(node.op.replace(sorted=1), *node.operands)
    first, order = g.TopK(first, g.Shape(first), largest=0)
    _, ranks = g.TopK(order, g.Shape(order), largest=0)
    return g.Gather(distinct, order, axis=node.op.axis or 0), first, g.Gather(ranks, inverse), g.Gather(counts, order)
