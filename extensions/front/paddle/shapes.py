"""Ops that read a shape, or rearrange the elements of one tensor."""

from collections.abc import Sequence

from mo.plugin import INT32, Builder, NotKnown, Value
from mo.toolkit import differ, lowest, merge_axes, normal_axes, normal_axis, roll, transposed

from ..shared import flipped, shuffled_channels
from .dialect import Ints, Node, name_of, protobuf_form, translates
from .operands import as_declared, channels_first, entries, flattened, vector


@translates("assign", "share_data", arrays=True)
def copy(g: Builder, x: Value) -> Value:
    return x


@translates("assign_out", arrays=True)
def overwrite(g: Builder, x: Value, old: Value) -> Value:
    return x


@translates("shape", "shape64")
def shape_of(g: Builder, x: Value, *, node: Node) -> Value:
    return g.cast(g.Shape(x), INT32) if node.kind == "shape" else g.Shape(x)


@translates("numel")
def size_of(g: Builder, x: Value, *, node: Node) -> Value:
    return as_declared(g, g.ReduceProd(g.Shape(x), keepdims=0), node)


@translates("reshape")
def reshape(g: Builder, x: Value, shape: Ints) -> Value:
    return g.Reshape(x, vector(g, shape))


@translates("flatten")
def flatten(g: Builder, x: Value, *, start_axis: int = 1, stop_axis: int = 1) -> Value:
    return merge_axes(g, x, start_axis, stop_axis) if x.rank else flattened(g, x)


@protobuf_form.translates("flatten2")
def to_matrix(g: Builder, x: Value, *, axis: int = 1) -> Value:
    return g.Flatten(x, axis=axis)


@translates("squeeze")
def squeeze(g: Builder, x: Value, axes: Ints = (), *, node: Node) -> Value:
    """An axis whose size is not 1 stays. For a dynamic one, the rank that the file declares tells."""
    named = {normal_axis(axis, x.rank) for axis in vector(g, axes).ints} if x.rank else set()
    dropped = [axis for axis in sorted(named or range(x.rank)) if not differ(x.shape[axis], 1)]
    certain = [axis for axis in dropped if x.shape[axis] == 1]
    if dropped != certain and (count := x.rank - node.op.declared[0].rank) != len(dropped):
        if count != len(certain):
            raise NotKnown("it is not known which of its dynamic axes have the size 1")
        dropped = certain
    return as_declared(g, g.Squeeze(x, dropped), node) if dropped else x


@translates("unsqueeze")
def unsqueeze(g: Builder, x: Value, axes: Ints) -> Value:
    """The axes are inserted one after another."""
    for axis in vector(g, axes).ints:
        x = g.Unsqueeze(x, [axis])
    return x


@translates("transpose", ignores=["data_format"])
def transpose(g: Builder, x: Value, *, perm: Sequence[int]) -> Value:
    return transposed(g, x, normal_axes(perm, x.rank))


@translates("expand")
def expand(g: Builder, x: Value, shape: Ints) -> Value:
    """A size of -1 keeps the axis as it is."""
    sizes = vector(g, shape)
    return g.Expand(x, sizes if all(lowest(size) >= 0 for size in sizes.type.elements) else g.Abs(sizes))


@translates("expand_as")
def expand_as(g: Builder, x: Value, like: Value | None = None, *, target_shape: Sequence[int] = ()) -> Value:
    return expand(g, x, g.Shape(like) if like else g.const(target_shape))


@translates("tile")
def tile(g: Builder, x: Value, repeats: Ints) -> Value:
    """Whichever is shorter, the shape or the list, gets ones in front."""
    counts = vector(g, repeats)
    missing = counts.type.static_dim(0) - x.rank
    return g.Tile(g.Unsqueeze(x, range(missing)) if missing > 0 else x, g.vector(*[1] * -missing, counts))


@translates("flip")
def flip(g: Builder, x: Value, *, axis: Sequence[int]) -> Value:
    return flipped(g, x, axis)


@translates("roll")
def rotate(g: Builder, x: Value, shifts: Ints, *, axis: Sequence[int] = ()) -> Value:
    y = x if axis else flattened(g, x)
    for shift, each in zip(entries(g, shifts), axis or [0], strict=True):
        y = roll(g, y, shift, each)
    return y if axis else g.Reshape(y, g.Shape(x))


@translates("tril", "triu")
@protobuf_form.translates("tril_triu")
def triangle(g: Builder, x: Value, *, node: Node, diagonal: int = 0, lower: bool = False) -> Value:
    return g.Trilu(x, diagonal, upper=int(not lower and name_of(node) != "tril"))


@translates("pixel_shuffle")
def to_pixels(g: Builder, x: Value, *, upscale_factor: int = 1, data_format: str = "NCHW") -> Value:
    return channels_first(g, x, data_format, lambda x: g.DepthToSpace(x, blocksize=upscale_factor, mode="CRD"))


@translates("pixel_unshuffle")
def to_channels(g: Builder, x: Value, *, downscale_factor: int = 1, data_format: str = "NCHW") -> Value:
    return channels_first(g, x, data_format, lambda x: g.SpaceToDepth(x, blocksize=downscale_factor, mode="CRD"))


@translates("channel_shuffle")
def shuffle_channels(g: Builder, x: Value, *, groups: int = 1, data_format: str = "NCHW") -> Value:
    return channels_first(g, x, data_format, lambda x: shuffled_channels(g, x, groups))
