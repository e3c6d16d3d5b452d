"""Ops that select, rearrange or generate elements."""

from mo.opset import Concat, Identity, Reshape, Reshaping, ReverseSequence, Squeeze, Tile, Transpose, Unsqueeze
from mo.plugin import Dim, Operation, Unsupported, Value
from mo.toolkit import at_most, lowest, normal_axes, normal_axis, order_of

from ..kernels import USUAL_RANK
from ..operator import WORDS, Operator, tflite, words
from ..ops import BroadcastTo, Coordinates, Count, Draw, GatherFromStart, PadByRows, StridedSlice


def fixed_target(y: Value) -> list[int] | None:
    """A shape in which -1 stands for the only size that is not known."""
    sizes = [size if isinstance(size, int) else -1 for size in y.shape]
    return sizes if sizes.count(-1) <= (0 not in sizes) else None


def may_copy_sizes(node: Operation[Reshape]) -> bool:
    return not node.op.allowzero and any(size != -1 and lowest(size) < 1 for size in node.operands[1].type.elements)


@tflite.writes(*Reshaping.kinds(), Identity)
def reshape(node: Operation, x: Value, other: Value | None = None) -> Operator:
    if (target := fixed_target(node.output)) is not None:
        return Operator("RESHAPE", x, target)
    match node.op:
        case Identity():
            return Operator("CAST", x)
        case Reshape() if other and not may_copy_sizes(node):
            return Operator("RESHAPE", x, words(other))
        case Squeeze() if other and other.ints:
            return Operator("SQUEEZE", x, squeeze_dims=normal_axes(other.ints, x.rank))
        case Unsqueeze() if other and len(other.ints) == 1:
            return Operator("EXPAND_DIMS", x, normal_axis(other.ints[0], node.output.rank))
    raise Unsupported("the shape of its result is not known")


@tflite.writes(Transpose)
def transpose(node: Operation[Transpose], x: Value) -> Operator:
    return Operator("TRANSPOSE", x, order_of(node), version={5: 4, 6: 6}.get(x.rank, 1))


@tflite.writes(Concat)
def concat(node: Operation[Concat], *parts: Value) -> Operator:
    return Operator("CONCATENATION", *parts, axis=normal_axis(node.op.axis, node.output.rank))


@tflite.writes(StridedSlice)
def strided_slice(
    node: Operation[StridedSlice], x: Value, starts: Value, ends: Value, _: None, steps: Value
) -> Operator:
    wide = x.rank > USUAL_RANK
    if starts.is_constant and ends.is_constant and steps.type.known_ints == (1,) * x.rank:
        sizes = [size if isinstance(size, int) else -1 for size in node.output.shape]
        if all(map(_lies_within, starts.ints, ends.ints, sizes, x.shape)):
            return Operator("SLICE", x, starts.ints, sizes, version=5 if wide else 1)
    return Operator("STRIDED_SLICE", x, *map(words, (starts, ends, steps)), version=4 if wide else 1)


def _lies_within(start: int, end: int, size: int, whole: Dim) -> bool:
    """SLICE does not clamp. A size of -1 takes all that is left."""
    return start >= 0 and (at_most(start + size, whole) if size > 0 else end == WORDS.max and at_most(start, whole))


@tflite.writes(GatherFromStart)
def gather(node: Operation[GatherFromStart], x: Value, indices: Value) -> Operator:
    return Operator("GATHER", x, words(indices), axis=normal_axis(node.op.axis, x.rank))


@tflite.writes(PadByRows)
def pad(node: Operation[PadByRows], x: Value, amounts: Value, fill: Value | None = None) -> Operator:
    if node.op.mode == "reflect":
        return Operator("MIRROR_PAD", x, words(amounts), mode="REFLECT")
    version = 4 if x.rank > USUAL_RANK else 1
    return Operator("PADV2" if fill else "PAD", x, words(amounts), *filter(None, [fill]), version=version)


@tflite.writes(BroadcastTo)
def broadcast(node: Operation[BroadcastTo], x: Value, shape: Value) -> Operator:
    return Operator("BROADCAST_TO", x, words(shape))


@tflite.writes(Tile)
def tile(node: Operation[Tile], x: Value, repeats: Value) -> Operator:
    return Operator("TILE", x, words(repeats))


@tflite.writes(ReverseSequence)
def reverse_sequence(node: Operation[ReverseSequence], x: Value, lengths: Value) -> Operator:
    return Operator("REVERSE_SEQUENCE", x, words(lengths), seq_dim=node.op.time_axis, batch_dim=node.op.batch_axis)


@tflite.writes(Count)
def count(node: Operation[Count], limit: Value) -> Operator:
    return Operator("RANGE", 0, limit, 1)


@tflite.writes(Coordinates)
def coordinates(node: Operation[Coordinates], x: Value) -> Operator:
    return Operator("WHERE", x)


@tflite.writes(Draw)
def draw(node: Operation[Draw], shape: Value) -> Operator:
    return Operator("RANDOM_UNIFORM", shape, seed=node.op.seed)
