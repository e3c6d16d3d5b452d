"""Ops that take parts of a tensor, or write into them."""

from typing import NamedTuple

from mo.opset import BEYOND_ANY_AXIS, positions
from mo.plugin import Builder, ShapeError, Unsupported, Value
from mo.toolkit import lowest, move_axis, normal_axis, transposed

from .dialect import tf
from .operands import single, wide


@tf.translates("Slice", ignores=("Index",))
def slice_by_sizes(g: Builder, x: Value, starts: Value, sizes: Value) -> Value:
    """A size of -1 reaches to the end."""
    starts, sizes = wide(g, starts), wide(g, sizes)
    ends: list[Value | int] = []
    for axis, size in enumerate(sizes.type.elements):
        count = g.Gather(sizes, [axis])
        end = g.Add(g.Gather(starts, [axis]), count)
        if lowest(size) < 0:
            end = g.Where(g.Less(count, 0), BEYOND_ANY_AXIS, end)
        ends.append(end)
    return g.Slice(x, starts, g.vector(*ends), range(len(ends))) if ends else x


class _Range(NamedTuple):
    start: Value | int
    end: Value | int
    axis: int
    step: int


@tf.translates("StridedSlice", ignores=("Index",))
def strided_slice(
    g: Builder,
    x: Value,
    starts: Value,
    ends: Value,
    steps: Value,
    *,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Value:
    """Python's indexing. Bit `i` of each mask says what kind of index the `i`th is."""
    starts, ends, count = wide(g, starts), wide(g, ends), len(steps.ints)
    new_axis_mask &= ~ellipsis_mask
    indexed = sum(not (ellipsis_mask | new_axis_mask) >> i & 1 for i in range(count))
    if indexed > x.rank or ellipsis_mask.bit_count() > 1:
        raise ShapeError(f"it has {indexed} indices for {x.rank} axes, or more than one ellipsis")
    ranges: list[_Range] = []
    picked: dict[int, Value] = {}
    added: list[int] = []
    axis = 0
    for i, step in enumerate(steps.ints):
        if ellipsis_mask >> i & 1:
            axis += x.rank - indexed
        elif new_axis_mask >> i & 1:
            added.append(axis - len(picked) + len(added))
        else:
            if shrink_axis_mask >> i & 1:
                picked[axis] = g.Gather(starts, i)
            elif step != 1 or not (begin_mask & end_mask) >> i & 1:
                start = None if begin_mask >> i & 1 else g.Gather(starts, [i])
                ranges.append(_range(g, x, axis, start, None if end_mask >> i & 1 else g.Gather(ends, [i]), step))
            axis += 1
    if ranges:
        x = g.Slice(x, *(g.vector(*column) for column in zip(*ranges)))
    for axis, index in reversed(picked.items()):
        x = g.Gather(x, index, axis=axis)
    return g.Unsqueeze(x, added) if added else x


def _range(g: Builder, x: Value, axis: int, start: Value | None, end: Value | None, step: int) -> _Range:
    if step > 0:
        return _Range(start or 0, end or BEYOND_ANY_AXIS, axis, step)
    stop = end or g.const([-BEYOND_ANY_AXIS])
    if start is not None and lowest(start.type.elements[0]) < -1:
        # Backwards from before the axis gives nothing, where Slice would give the first element.
        stop = g.Where(g.Less(g.Add(start, g.dim(x, axis)), 0), 0, stop)
    return _Range(start or -1, stop, axis, step)


@tf.translates("TensorStridedSliceUpdate", ignores=("Index",))
def update_slice(g: Builder, x: Value, starts: Value, ends: Value, steps: Value, update: Value, **masks: int) -> Value:
    flat = g.Reshape(x, [-1])
    places = strided_slice(g, g.Reshape(positions(g, g.dim(flat, 0)), g.Shape(x)), starts, ends, steps, **masks)
    updates = g.Reshape(g.Expand(update, g.Shape(places)), [-1])
    return g.Reshape(g.ScatterElements(flat, g.Reshape(places, [-1]), updates), g.Shape(x))


@tf.translates("GatherV2", ignores=("Tparams", "Taxis"))
def gather(g: Builder, x: Value, indices: Value, along: Value, *, batch_dims: int = 0) -> Value:
    if not batch_dims:
        return g.Gather(x, indices, axis=single(along))
    axis, shared = normal_axis(single(along), x.rank), batch_dims + indices.rank if batch_dims < 0 else batch_dims
    if shared > axis:
        raise ShapeError(f"it gathers along axis {axis}, which is one of its {shared} batch axes")
    y = g.GatherND(move_axis(g, x, axis, shared), g.Unsqueeze(wide(g, indices), [-1]), batch_dims=shared)
    # The axes between the batch and the gathered one go back in front of those of the indices.
    skipped = range(indices.rank, indices.rank + axis - shared)
    return transposed(g, y, [*range(shared), *skipped, *range(shared, indices.rank), *range(skipped.stop, y.rank)])


@tf.translates("Gather", "ResourceGather", ignores=("Tparams", "dtype", "validate_indices"))
def gather_rows(g: Builder, x: Value, indices: Value, *, batch_dims: int = 0) -> Value:
    return gather(g, x, indices, g.const(batch_dims), batch_dims=batch_dims)


@tf.translates("GatherNd", "ResourceGatherNd", ignores=("Tparams", "dtype"))
def gather_nd(g: Builder, x: Value, indices: Value, *, bad_indices_policy: str = "") -> Value:
    require_checked_indices(bad_indices_policy)
    return g.GatherND(x, wide(g, indices))


def require_checked_indices(policy: str) -> None:
    if policy == "IGNORE":
        raise Unsupported("ignoring indices that are out of range is not supported")
