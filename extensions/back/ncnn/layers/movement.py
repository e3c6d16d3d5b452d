"""Ops that select or rearrange elements."""

from itertools import permutations

from mo.opset import Concat, DepthToSpace, Pad, SpaceToDepth, Split, Transpose
from mo.plugin import Operation, Unsupported, Value
from mo.toolkit import at_most, lowest, maximum, type_of

from ..blobs import is_sample
from ..formulas import Call, Size, expression
from ..integers import holds_int32
from ..layer import Layer, Weights, alias, blob_axis, blob_sizes, ncnn, number, require_blob, size_of
from ..ops import Crop, Embed, Flip, PerSample, Repeat, Shuffle, Stretch, View

PADDING_MODES = ("constant", "edge", "reflect")


@ncnn.writes(PerSample)
def per_sample(node: Operation, *inputs: Value) -> Layer:
    """The file holds only its body."""
    return Layer("", [])


@ncnn.writes(View)
def reshape(node: Operation[View], x: Value, *others: Value) -> Layer:
    sizes = node.op.sizes
    # A tensor that is no sample lies beside an op that is refused, and that is the one to report.
    if not (is_sample(x) and is_sample(node.output)) or blob_sizes(x.shape) == blob_sizes(node.output.shape):
        return alias(x)
    if all(isinstance(size, int) for size in sizes):
        return Layer("Reshape", [x], blob_sizes(sizes), checked=False)
    return Layer("Reshape", [x, *others], {6: expression(sizes[:0:-1], [x, *others])})


@ncnn.writes(Transpose)
def permute(node: Operation[Transpose], x: Value) -> Layer:
    require_blob(x)
    first, *order = node.op.order(x.rank)
    if first != 0:
        raise Unsupported("it moves the batch axis")
    return Layer("Permute", [x], {0: list(permutations(range(1, x.rank))).index(tuple(order))})


@ncnn.writes(Concat)
def concat(node: Operation[Concat], *parts: Value) -> Layer:
    return Layer("Concat", parts, {0: blob_axis(node.op.axis, node.output)})


@ncnn.writes(Split)
def split(node: Operation[Split], x: Value, sizes: Value | None = None) -> Layer:
    axis = blob_axis(node.op.axis, x)
    return Layer("Slice", [x], {0: [part.type.static_dim(node.op.axis) for part in node.outputs], 1: axis})


@ncnn.writes(Crop)
def crop(node: Operation[Crop], *operands: Value) -> Layer:
    (start, end), axis = node.op.sizes, node.op.axis - 1
    require_blob(node.output)
    if isinstance(start, int) and isinstance(end, int):
        return Layer("Crop", operands, {9: [start], 10: [end], 11: [axis]})
    if lowest(node.op.worked_out(operands)[1]) < 1:
        # ncnn takes an end of 0 for the whole axis. Starting there too makes it fail, as on any other empty result.
        start = Call("+", start, Call("*", Size(0, axis + 1), Call("max", 0, Call("+", 1, Call("*", -1, end)))))
    return Layer(
        "Crop", operands, {key: expression([each], operands) for key, each in enumerate((start, end, axis), 19)}
    )


@ncnn.writes(Flip)
def flip(node: Operation[Flip], x: Value) -> Layer:
    return Layer("Flip", [x], {0: [node.op.axis - 1]})


@ncnn.writes(Shuffle)
def shuffle_channel(node: Operation[Shuffle], x: Value) -> Layer:
    return Layer("ShuffleChannel", [x], {0: node.op.groups})


@ncnn.writes(Repeat)
def tile(node: Operation[Repeat], x: Value) -> Layer:
    return Layer("Tile", [x], {0: node.op.axis - 1, 1: node.op.count})


@ncnn.writes(Stretch)
def stretch(node: Operation[Stretch], *operands: Value) -> Layer:
    return Layer("Interp", operands, {0: 1, 9: expression([Size(0, 3), *node.op.sizes], operands)})


@ncnn.writes(Pad)
def padding(node: Operation[Pad], x: Value, pads: Value, fill: Value | None = None, axes: Value | None = None) -> Layer:
    amounts = node.op.amounts(x.rank, pads.type, type_of(axes))
    value = 0.0 if fill is None or node.op.mode != "constant" else number(fill)
    if value is None or not all(isinstance(amount, int) and amount >= 0 for pair in amounts for amount in pair):
        raise Unsupported("its amounts must follow from the sizes of the inputs")
    if node.op.mode not in PADDING_MODES or set(amounts[: max(x.rank - 3, 1)]) != {(0, 0)}:
        raise Unsupported("ncnn pads only the last three axes, and does not wrap")
    if node.op.mode == "reflect" and any(at_most(size, maximum(*pair)) for size, pair in zip(x.shape, amounts)):
        raise Unsupported("it reflects more than the axis holds")
    keyed = zip((2, 3, 0, 1, 7, 8), (amount for pair in amounts[:0:-1] for amount in pair))
    return Layer("Padding", [x], {**dict(keyed), 4: PADDING_MODES.index(node.op.mode), 5: value})


@ncnn.writes(DepthToSpace, SpaceToDepth)
def blocks(node: Operation[DepthToSpace | SpaceToDepth], x: Value) -> Layer:
    type = "PixelShuffle" if isinstance(node.op, DepthToSpace) else "Reorg"
    return Layer(type, [x], {0: node.op.blocksize, 1: node.op.mode == "DCR"})


@ncnn.writes(Embed)
def embed(node: Operation, indices: Value, table: Value) -> Layer:
    if not holds_int32(indices):
        raise Unsupported("its indices must come from an input")
    return Layer("Embed", [indices], {0: table.shape[1], 1: table.shape[0], 3: size_of(table)}, [Weights(table)])
