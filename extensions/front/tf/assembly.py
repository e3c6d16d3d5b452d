"""Ops that join, split, pad, repeat or rearrange tensors."""

from collections.abc import Sequence

from mo.opset import BEYOND_ANY_AXIS
from mo.plugin import Builder, Operation, ShapeError, SourceOp, Value
from mo.toolkit import differ, normal_axes, normal_axis, roll, transposed

from ..shared import flipped, joined
from .dialect import tf
from .operands import channels_first, require_rank, single, wide


@tf.translates("ConcatV2")
def concat(g: Builder, *operands: Value) -> Value:
    *parts, axis = operands
    return parts[0] if len(parts) == 1 else joined(g, parts, single(axis))


@tf.translates("Concat")
def concat_with_axis_first(g: Builder, axis: Value, *parts: Value) -> Value:
    return concat(g, *parts, axis)


@tf.translates("Pack")
def stack(g: Builder, *parts: Value, axis: int = 0) -> Value:
    rows = [g.Unsqueeze(part, [axis]) for part in parts]
    return rows[0] if len(rows) == 1 else g.Concat(*rows, axis=axis)


@tf.translates("Unpack")
def unstack(g: Builder, x: Value, *, num: int, axis: int = 0) -> list[Value]:
    if x.type.dims is not None and differ(x.shape[normal_axis(axis, x.rank)], num):
        raise ShapeError(f"axis {axis} does not have the {num} parts that it unpacks")
    return [g.Squeeze(part, [axis]) for part in (g.Split(x, axis=axis, num_outputs=num) if num > 1 else [x])]


@tf.translates("Split")
def split(g: Builder, axis: Value, x: Value, *, num_split: int) -> tuple[Value, ...]:
    if x.type.dims is not None and differ(x.shape[normal_axis(single(axis), x.rank)] % num_split, 0):
        raise ShapeError(f"axis {single(axis)} cannot be split into {num_split} equal parts")
    return g.Split(x, axis=single(axis), num_outputs=num_split)


@tf.translates("SplitV", ignores=("Tlen", "num_split"))
def split_by_sizes(g: Builder, x: Value, sizes: Value, axis: Value) -> tuple[Value, ...]:
    """One size may be -1, for what is left."""
    sizes = wide(g, sizes)
    rest = g.Sub(g.dim(x, single(axis)), g.ReduceSum(sizes))
    return g.Split(x, g.Add(sizes, g.Mul(g.Min(sizes, 0), g.Neg(rest))), axis=single(axis))


@tf.translates("Tile", ignores=("Tmultiples",))
def tile(g: Builder, x: Value, repeats: Value) -> Value:
    return g.Tile(x, wide(g, repeats))


def flat_pads(g: Builder, pairs: Value) -> Value:
    """A pair of amounts for each axis, as the op set's Pad takes them."""
    return g.Reshape(g.Transpose(wide(g, pairs), perm=(1, 0)), [-1])


@tf.translates("Pad", "PadV2", ignores=("Tpaddings",))
def pad(g: Builder, x: Value, amounts: Value, value: Value | None = None) -> Value:
    return g.Pad(x, flat_pads(g, amounts), value)


@tf.translates("MirrorPad", ignores=("Tpaddings",))
def mirror_pad(g: Builder, x: Value, amounts: Value, *, mode: str) -> Value:
    if mode == "REFLECT":
        return g.Pad(x, flat_pads(g, amounts), mode="reflect")
    # SYMMETRIC repeats the edge.
    if max(amounts.ints, default=0) <= 1:
        return g.Pad(x, flat_pads(g, amounts), mode="edge")
    for axis, (before, after) in enumerate(amounts.array.tolist()):
        head = [g.Slice(x, [before - 1], [-BEYOND_ANY_AXIS], [axis], [-1])] if before else []
        tail = [g.Slice(x, [-1], [-after - 1], [axis], [-1])] if after else []
        x = g.Concat(*head, x, *tail, axis=axis) if before or after else x
    return x


@tf.translates("ReverseV2")
def reverse(g: Builder, x: Value, axes: Value) -> Value:
    return flipped(g, x, axes.ints)


@tf.translates("ReverseSequence", ignores=("Tlen",))
def reverse_sequence(g: Builder, x: Value, lengths: Value, *, seq_dim: int, batch_dim: int = 0) -> Value:
    batch, time = normal_axes((batch_dim, seq_dim), x.rank)
    order = [*sorted((batch, time)), *(axis for axis in range(x.rank) if axis not in (batch, time))]
    y = g.ReverseSequence(
        transposed(g, x, order), wide(g, lengths), batch_axis=order.index(batch), time_axis=order.index(time)
    )
    return transposed(g, y, [order.index(axis) for axis in range(x.rank)])


@tf.translates("Roll", ignores=("Tshift", "Taxis"))
def rotate(g: Builder, x: Value, shifts: Value, axes: Value) -> Value:
    for index, axis in enumerate(axes.ints):
        x = roll(g, x, g.Gather(g.vector(shifts), [index]), axis)
    return x


@tf.translates("DepthToSpace", "SpaceToDepth")
def move_blocks(
    g: Builder, x: Value, *, node: Operation[SourceOp], block_size: int, data_format: str = "NHWC"
) -> Value:
    move = g.DepthToSpace if node.kind == "DepthToSpace" else g.SpaceToDepth
    return channels_first(g, x, data_format, lambda x: move(x, blocksize=block_size))


def _pad_axes(g: Builder, x: Value, amounts: Value, axes: Sequence[int]) -> Value:
    return g.Pad(x, flat_pads(g, amounts), None, axes)


@tf.translates("SpaceToBatchND", ignores=("Tblock_shape", "Tpaddings"))
def space_to_batch(g: Builder, x: Value, block_shape: Value, amounts: Value) -> Value:
    blocks, count = block_shape.ints, len(block_shape.ints)
    x = _pad_axes(g, x, amounts, range(1, count + 1))
    sizes, rest = [g.Div(g.dim(x, axis), block) for axis, block in enumerate(blocks, 1)], g.Shape(x, start=count + 1)
    split = g.Reshape(x, g.vector(g.dim(x, 0), *(part for pair in zip(sizes, blocks) for part in pair), rest))
    order = [*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count, 2), *range(2 * count + 1, split.rank)]
    return g.Reshape(transposed(g, split, order), g.vector(-1, *sizes, rest))


@tf.translates("BatchToSpaceND", ignores=("Tblock_shape", "Tcrops"))
def batch_to_space(g: Builder, x: Value, block_shape: Value, crops: Value) -> Value:
    blocks, count = block_shape.ints, len(block_shape.ints)
    split = g.Reshape(x, g.vector(*blocks, -1, g.Shape(x, start=1)))
    pairs = (axis for index in range(count) for axis in (count + 1 + index, index))
    moved = transposed(g, split, [count, *pairs, *range(2 * count + 1, split.rank)])
    sizes = (g.Mul(g.dim(x, axis), block) for axis, block in enumerate(blocks, 1))
    whole = g.Reshape(moved, g.vector(-1, *sizes, g.Shape(x, start=count + 1)))
    return _pad_axes(g, whole, g.Neg(crops), range(1, count + 1))


@tf.translates("SpaceToBatch", "BatchToSpace", ignores=("Tpaddings",))
def move_square_blocks(g: Builder, x: Value, amounts: Value, *, node: Operation[SourceOp], block_size: int) -> Value:
    require_rank(x, 4, 4)
    return (space_to_batch if node.kind == "SpaceToBatch" else batch_to_space)(g, x, g.const([block_size] * 2), amounts)


@tf.translates("_PadThenCrop")
def pad_then_crop(g: Builder, x: Value, amounts: Value, crops: Value, *, axes: Sequence[int]) -> Value:
    """What `RestoreDilations` leaves of a SpaceToBatchND and its BatchToSpaceND."""
    return _pad_axes(g, x, g.Sub(wide(g, amounts), wide(g, crops)), axes)
