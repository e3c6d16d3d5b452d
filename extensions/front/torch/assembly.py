"""Ops that join, repeat, pad or rearrange tensors."""

from collections.abc import Sequence

from mo.opset import positions
from mo.plugin import INT64, Builder, ShapeError, Unsupported, Value
from mo.toolkit import MOST_RANK, normal_axis, roll

from ..shared import flipped, joined, shuffled_channels
from .arithmetic import subtract
from .dialect import Int, Ints, Node, Operand, aten, name_of
from .logic import unequal
from .operands import as_type, axes_of, promoted, reshape, size_of, sizes_of
from .shapes import flatten, move_axes, swap, to_shape_of, with_least_rank
from .slicing import diagonal, part

_PADDINGS = {"constant": "constant", "reflect": "reflect", "replicate": "edge"}
_STACKS = {"vstack": 2, "row_stack": 2, "hstack": 1, "dstack": 3}


@aten("cat", "concat", "concatenate")
def concatenate(g: Builder, tensors: list[Value], *, dim: int = 0) -> Value:
    return joined(g, promoted(g, *tensors), dim)


@aten("stack")
def stack(g: Builder, tensors: list[Value], *, dim: int = 0) -> Value:
    return concatenate(g, [g.Unsqueeze(x, [dim]) for x in tensors], dim=dim)


@aten(*_STACKS)
def stack_along_named_axis(g: Builder, tensors: list[Value], *, node: Node) -> Value:
    rank = _STACKS[name_of(node)]
    parts = [with_least_rank(g, x, rank) for x in tensors]
    return concatenate(g, parts, dim={1: min(parts[0].rank - 1, 1), 2: 0, 3: 2}[rank])


@aten("column_stack")
def stack_columns(g: Builder, tensors: list[Value]) -> Value:
    return concatenate(g, [x if x.rank > 1 else g.Unsqueeze(flatten(g, x), [1]) for x in tensors], dim=1)


@aten("repeat", "tile")
def tile(g: Builder, x: Value, repeats: Ints) -> Value:
    if len(repeats) > x.rank:
        x = g.Unsqueeze(x, range(len(repeats) - x.rank))
    return g.Tile(x, g.vector(*[1] * (x.rank - len(repeats)), *repeats)) if any(n != 1 for n in repeats) else x


@aten("repeat_interleave", ignores=["output_size"])
def repeat_entries(g: Builder, x: Value, *, repeats: Int | None = None, dim: int | None = None) -> Value:
    if repeats is None:  # the only argument holds the counts
        x, repeats = g.cast(positions(g, g.dim(x, 0)), x.dtype), x
    x, axis = (flatten(g, x), 0) if dim is None else (x, normal_axis(dim, x.rank))
    if isinstance(repeats, Value) and repeats.type.size != 1:
        ends = g.CumSum(repeats, 0)
        passed = g.GreaterOrEqual(positions(g, g.Gather(ends, -1), trailing=1), g.cast(ends, INT64))
        return g.Gather(x, g.ReduceSum(g.cast(passed, INT64), [1], keepdims=0), axis=axis)
    copies = g.Expand(g.Unsqueeze(x, [axis + 1]), g.vector(repeats, *[1] * (x.rank - axis - 1)))
    return flatten(g, copies, start_dim=axis, end_dim=axis + 1)


@aten("pad", "constant_pad_nd")
def pad(g: Builder, x: Value, amounts: Ints, *, mode: str = "constant", value: Operand | None = None) -> Value:
    """The amounts come in pairs, from the last axis backwards."""
    if mode not in (*_PADDINGS, "circular") or len(amounts) % 2 or len(amounts) > 2 * x.rank:
        raise ShapeError(f"it cannot pad by {len(amounts)} amounts in the mode '{mode}'")
    if mode != "constant" and any(isinstance(amount, int) and amount < 0 for amount in amounts):
        raise Unsupported(f"it crops in the mode '{mode}'")
    if all(amount == 0 for amount in amounts):
        return x
    if mode == "circular":  # few runtimes have it
        for axis, before, after in zip(range(-1, -x.rank - 1, -1), amounts[::2], amounts[1::2]):
            head, tail = part(g, x, dim=axis, start=g.Sub(size_of(g, x, axis), before)), part(g, x, dim=axis, end=after)
            x = g.Concat(*(piece for piece in (head, x, tail) if piece.shape[axis] != 0), axis=axis)
        return x
    others = [0] * (x.rank - len(amounts) // 2)
    pads = g.vector(*others, *amounts[-2::-2], *others, *amounts[::-2])
    return g.Pad(x, pads, as_type(g, value, x.dtype) if value else None, mode=_PADDINGS[mode])


@aten(*(f"{kind}_pad{count}d" for kind in ("reflection", "replication") for count in (1, 2, 3)))
def pad_from_inside(g: Builder, x: Value, amounts: Ints, *, node: Node) -> Value:
    return pad(g, x, amounts, mode="reflect" if "reflection" in node.kind else "replicate")


@aten("flip")
def flip(g: Builder, x: Value, dims: Sequence[int]) -> Value:
    return flipped(g, x, axes_of(x, dims) if dims else [])


@aten("flipud", "fliplr")
def flip_named_axis(g: Builder, x: Value, *, node: Node) -> Value:
    return flip(g, x, [int(name_of(node) == "fliplr")])


@aten("rot90")
def rotate(g: Builder, x: Value, *, k: int = 1, dims: Sequence[int] = (0, 1)) -> Value:
    mirrored = flip(g, x, ((), dims[1:], dims, dims[:1])[k % 4])
    return swap(g, mirrored, *dims) if k % 2 else mirrored


@aten("roll")
def shift_around(g: Builder, x: Value, shifts: Ints, *, dims: Sequence[int] = ()) -> Value:
    if not dims:
        return to_shape_of(g, shift_around(g, flatten(g, x), shifts, dims=[0]), x)
    for shift, axis in zip(shifts, dims, strict=True):
        x = roll(g, x, shift, axis)
    return x


@aten("diff")
def differences(
    g: Builder, x: Value, *, n: int = 1, dim: int = -1, prepend: Value | None = None, append: Value | None = None
) -> Value:
    if n > MOST_RANK:
        raise Unsupported(f"its order is above {MOST_RANK}")
    x = concatenate(g, [each for each in (prepend, x, append) if each], dim=dim) if n else x
    for _ in range(n):
        x = (unequal if x.dtype == bool else subtract)(g, part(g, x, dim=dim, start=1), part(g, x, dim=dim, end=-1))
    return x


@aten("tril", "triu")
def triangle(g: Builder, x: Value, *, node: Node, diagonal: Int = 0) -> Value:
    return g.Trilu(x, diagonal, upper=int(name_of(node) == "triu"))


@aten("diag_embed")
def on_diagonal(g: Builder, x: Value, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Value:
    count = size_of(g, x, -1)
    is_diagonal = g.Equal(positions(g, count, trailing=1), positions(g, count))
    square = g.Where(is_diagonal, g.Unsqueeze(x, [-1]), g.const(0, x.dtype))
    above, below = max(offset, 0), max(-offset, 0)
    return move_axes(g, pad(g, square, [above, below, below, above]), [-2, -1], [dim1, dim2])


@aten("diag", "diagflat")
def to_or_from_diagonal(g: Builder, x: Value, offset: int = 0, *, node: Node) -> Value:
    if name_of(node) == "diag" and x.rank == 2:
        return diagonal(g, x, offset=offset)
    return on_diagonal(g, flatten(g, x), offset=offset)


@aten("pixel_shuffle", "pixel_unshuffle")
def trade_channels_for_pixels(g: Builder, x: Value, factor: int, *, node: Node) -> Value:
    trade = g.DepthToSpace if name_of(node) == "pixel_shuffle" else g.SpaceToDepth
    if x.rank == 4:
        return trade(x, blocksize=factor, mode="CRD")
    y = trade(reshape(g, x, -1, *sizes_of(g, x)[-3:]), blocksize=factor, mode="CRD")
    return reshape(g, y, *sizes_of(g, x)[:-3], *sizes_of(g, y)[1:])


@aten("channel_shuffle", "native_channel_shuffle")
def shuffle_channels(g: Builder, x: Value, groups: int) -> Value:
    return shuffled_channels(g, x, groups)
