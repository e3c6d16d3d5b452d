"""Ops that find, read or write elements by their indices."""

import numpy as np

from mo.opset import Gather, GatherElements, ScatterND, Squeeze, TopK, Unique
from mo.plugin import INT64, Builder, Operation, Value, rule
from mo.toolkit import is_float, normal_axis

from ..tensor_ops import GatherFittedElements, ScatterFromStart


@rule(Gather)
def repeat_single_entry(g: Builder, node: Operation[Gather]) -> Value | None:
    """After an Unsqueeze, the runtime drops both ops as if the index were a scalar."""
    x, indices = node.operands
    axis = normal_axis(node.op.axis, x.rank)
    if x.shape[axis] != 1 or not indices.is_constant or not indices.rank:
        return None
    spread = g.Unsqueeze(x, range(axis + 1, axis + indices.rank)) if indices.rank > 1 else x
    return g.Expand(spread, [*indices.shape, *[1] * (x.rank - axis - 1)])


@rule(Gather)
def hide_channel_order(g: Builder, node: Operation[Gather]) -> Value | None:
    """The runtime takes distinct indices for a swap of channels, which it applies to the next weights uninverted.

    It does so with a table of indices too. It does not see through a Squeeze.
    """
    x, indices = node.operands
    axis = normal_axis(node.op.axis, x.rank)
    if not indices.is_constant or not indices.rank or indices.type.size != x.shape[axis] or not is_float(x.dtype):
        return None
    order = indices.array.ravel() % indices.array.size
    is_own_inverse = indices.rank == 1 and np.array_equal(order[order], np.arange(len(order)))
    if is_own_inverse or all(isinstance(reader.op, Squeeze) for reader in node.output.consumers):
        return None
    return g.Squeeze(g.apply(node.op, x, g.Unsqueeze(indices, [0])), [axis])


@rule(GatherElements)
def crop_data_to_indices(g: Builder, node: Operation[GatherElements]) -> Value | None:
    x, indices = node.operands
    along = normal_axis(node.op.axis, x.rank)
    axes = [axis for axis in range(x.rank) if axis != along and x.shape[axis] != indices.shape[axis]]
    if not axes:
        return None
    cropped = g.Slice(x, [0] * len(axes), g.Gather(g.Shape(indices), axes), axes)
    return g.apply(GatherFittedElements(axis=along), cropped, indices)


@rule(ScatterND)
def scatter_as_older_releases_do(g: Builder, node: Operation[ScatterND]) -> Value:
    """Their ScatterND takes neither negative indices nor a reduction, but their ScatterElements has reductions."""
    x, indices, updates = node.operands
    indices, count = g.cast(indices, INT64), indices.type.static_dim(-1)
    indices = g.Where(g.Less(indices, 0), g.Add(indices, g.Shape(x, end=count)), indices)
    if node.op.reduction == "none":
        return g.apply(ScatterFromStart(), x, indices, updates)
    rows = g.const([0])
    for axis in range(count):
        rows = g.Add(g.Mul(rows, g.dim(x, axis)), g.Gather(indices, [axis], axis=-1))
    updates = g.Flatten(updates, axis=indices.rank - 1)
    rows = g.Expand(g.Reshape(rows, [-1, 1]), g.Shape(updates))
    table = g.ScatterElements(g.Flatten(x, axis=count), rows, updates, reduction=node.op.reduction)
    return g.Reshape(table, g.Shape(x), allowzero=1)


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
