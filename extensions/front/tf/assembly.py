"""Ops that join, split, pad, repeat or rearrange tensors."""

from mo.graph.builder import Builder
from mo.graph.dims import differ
from mo.graph.operation import Operation, Value
from mo.graph.structure import SourceOp
from mo.graph.types import normal_axes, normal_axis
from mo.opset.slicing import BEYOND_ANY_AXIS
from mo.utils.error import ShapeError, Unsupported

from .dialect import tf
from .operands import channels_first, length, positions, require_rank, single, transposed, wide


@tf.translates("ConcatV2")
def concat(g: Builder, *operands: Value) -> Value:
    *parts, axis = operands
    # TensorFlow lets an empty vector stand beside parts of any rank.
    parts = [part for part in parts if part.type.dims != (0,)] or parts[:1]
    return parts[0] if len(parts) == 1 else g.Concat(*parts, axis=single(axis))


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
    count = len(axes.ints)
    return g.Slice(x, [-1] * count, [-BEYOND_ANY_AXIS] * count, axes.ints, [-1] * count) if count else x


@tf.translates("ReverseSequence", ignores=("Tlen",))
def reverse_sequence(g: Builder, x: Value, lengths: Value, *, seq_dim: int, batch_dim: int = 0) -> Value:
    batch, time = normal_axes((batch_dim, seq_dim), x.rank)
    order = [*sorted((batch, time)), *(axis for axis in range(x.rank) if axis not in (batch, time))]
    y = g.ReverseSequence(
        transposed(g, x, order), wide(g, lengths), batch_axis=order.index(batch), time_axis=order.index(time)
    )
    return transposed(g, y, [order.index(axis) for axis in range(x.rank)])


@tf.translates("Roll", ignores=("Tshift", "Taxis"))
def roll(g: Builder, x: Value, shifts: Value, axes: Value) -> Value:
    for index, axis in enumerate(axes.ints):
        start = g.Mod(g.Neg(g.Gather(g.vector(shifts), [index])), g.dim(x, axis))
        x = g.Concat(g.Slice(x, start, [BEYOND_ANY_AXIS], [axis]), g.Slice(x, [0], start, [axis]), axis=axis)
    return x


@tf.translates("DepthToSpace", "SpaceToDepth")
def move_blocks(
    g: Builder, x: Value, *, node: Operation[SourceOp], block_size: int, data_format: str = "NHWC"
) -> Value:
    move = g.DepthToSpace if node.kind == "DepthToSpace" else g.SpaceToDepth
    return channels_first(g, x, data_format, lambda x: move(x, blocksize=block_size))


def _pad_space(g: Builder, x: Value, amounts: Value, count: int) -> Value:
    return g.Pad(x, flat_pads(g, g.Pad(wide(g, amounts), [1, 0, x.rank - count - 1, 0])))


@tf.translates("SpaceToBatchND", ignores=("Tblock_shape", "Tpaddings"))
def space_to_batch(g: Builder, x: Value, block_shape: Value, amounts: Value) -> Value:
    blocks, count = block_shape.ints, len(block_shape.ints)
    x = _pad_space(g, x, amounts, count)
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
    return _pad_space(g, g.Reshape(moved, g.vector(-1, *sizes, g.Shape(x, start=count + 1))), g.Neg(crops), count)


@tf.translates("SpaceToBatch", "BatchToSpace", ignores=("Tpaddings",))
def move_square_blocks(g: Builder, x: Value, amounts: Value, *, node: Operation[SourceOp], block_size: int) -> Value:
    require_rank(x, 4, 4)
    return (space_to_batch if node.kind == "SpaceToBatch" else batch_to_space)(g, x, g.const([block_size] * 2), amounts)


@tf.translates("_PadThenCrop")
def pad_then_crop(g: Builder, x: Value, amounts: Value, crops: Value, *, count: int) -> Value:
    """What `RestoreDilations` leaves of a SpaceToBatchND and its BatchToSpaceND."""
    return _pad_space(g, x, g.Sub(wide(g, amounts), wide(g, crops)), count)


def _above_diagonal(g: Builder, rows: Value, columns: Value) -> Value:
    """How far each element of a matrix is above the main diagonal."""
    return g.Sub(positions(g, columns), g.Unsqueeze(positions(g, rows), [1]))


@tf.translates("MatrixBandPart", ignores=("Tindex",))
def band(g: Builder, x: Value, lower: Value, upper: Value) -> Value:
    """A negative count keeps the whole triangle."""
    require_rank(x, 2)
    for count, keeps_upper in ((wide(g, lower), True), (wide(g, upper), False)):
        if not count.is_constant:
            count = g.Where(g.Less(count, 0), g.Max(length(g, x, -2), length(g, x, -1)), count)
        elif single(count) < 0:
            continue
        x = g.Trilu(x, g.Neg(count) if keeps_upper else count, upper=int(keeps_upper))
    return x


def _require_main_diagonal(k: Value | None) -> None:
    if k is not None and any(k.ints):
        raise Unsupported("only the main diagonal is supported")


@tf.translates("MatrixDiag", "MatrixDiagV2", "MatrixDiagV3", ignores=("align",))
def diagonal_matrix(
    g: Builder,
    x: Value,
    k: Value | None = None,
    rows: Value | None = None,
    columns: Value | None = None,
    padding: Value | None = None,
) -> Value:
    _require_main_diagonal(k)
    if any(count is not None and single(count) != -1 for count in (rows, columns)):
        raise Unsupported("only square matrices are supported")
    on_diagonal = g.Equal(_above_diagonal(g, g.dim(x, -1), g.dim(x, -1)), 0)
    return g.Where(on_diagonal, g.Unsqueeze(x, [-1]), padding or 0)


@tf.translates("MatrixDiagPart", "MatrixDiagPartV2", "MatrixDiagPartV3", ignores=("align",))
def diagonal(g: Builder, x: Value, k: Value | None = None, padding: Value | None = None) -> Value:
    _require_main_diagonal(k)
    rows, columns = g.dim(x, -2), g.dim(x, -1)
    flat = g.Reshape(x, g.vector(g.Shape(x, end=-2), -1))
    return g.Gather(flat, g.Mul(positions(g, g.Min(rows, columns)), g.Add(columns, 1)), axis=-1)


@tf.translates("MatrixSetDiag", "MatrixSetDiagV2", "MatrixSetDiagV3", ignores=("align",))
def set_diagonal(g: Builder, x: Value, values: Value, k: Value | None = None) -> Value:
    _require_main_diagonal(k)
    rows = g.dim(x, -2)
    per_row = g.Pad(values, g.vector(*[0] * (2 * values.rank - 1), g.Sub(rows, g.dim(values, -1))))
    return g.Where(g.Equal(_above_diagonal(g, rows, g.dim(x, -1)), 0), g.Unsqueeze(per_row, [-1]), x)
