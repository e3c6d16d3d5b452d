"""Layers that read shapes, or select and rearrange elements."""

import numpy as np

from mo.opset import (
    Concat,
    ConstantOfShape,
    DepthToSpace,
    Expand,
    Gather,
    Range,
    Reshape,
    ReverseSequence,
    Shape,
    Slice,
    SpaceToDepth,
    Split,
    Squeeze,
    Tile,
    Transpose,
    Unsqueeze,
)
from mo.plugin import Constant, Operation, Unsupported, Value
from mo.toolkit import normal_axis

from ..layer import Layer, element_type, ir
from ..tensor_ops import ExpandToShape, JoinPairs, OrderedRange, PadSides, RandomOfShape, SplitPairs
from ..words import require_words


@ir.writes(Shape)
def shape_of(node: Operation[Shape], x: Value) -> Layer:
    if node.op != Shape():
        raise Unsupported("ShapeOf gives the whole shape")
    return Layer("ShapeOf", 3, x, output_type="i64")


@ir.writes(Reshape)
def reshape(node: Operation[Reshape], x: Value, target: Value) -> Layer:
    return Layer("Reshape", 1, x, target, special_zero=not node.op.allowzero)


@ir.writes(Squeeze)
def squeeze(node: Operation[Squeeze], x: Value, axes: Value | None = None) -> Layer:
    return Layer("Squeeze", 1, x, axes or [axis for axis, dim in enumerate(x.shape) if dim == 1])


@ir.writes(Unsqueeze, Tile)
def same_operands(node: Operation, x: Value, other: Value) -> Layer:
    return Layer(node.kind, 1, x, other)


@ir.writes(Transpose)
def transpose(node: Operation[Transpose], x: Value) -> Layer:
    return Layer("Transpose", 1, x, node.op.order(x.rank))


@ir.writes(Expand, ExpandToShape)
def broadcast(node: Operation[Expand], x: Value, shape: Value) -> Layer:
    return Layer("Broadcast", 3, x, shape, mode="numpy" if isinstance(node.op, ExpandToShape) else "bidirectional")


@ir.writes(ConstantOfShape)
def fill(node: Operation[ConstantOfShape], shape: Value) -> Layer:
    return Layer("Broadcast", 3, Constant.of(node.op.value.read().reshape(())), shape, mode="numpy")


@ir.writes(Range, OrderedRange)
def arange(node: Operation[Range], start: Value, limit: Value, delta: Value) -> Layer:
    return Layer("Range", 4, start, limit, delta, output_type=element_type(start.dtype))


@ir.writes(RandomOfShape)
def random_uniform(node: Operation[RandomOfShape], shape: Value) -> Layer:
    like, dtype = node.op.like, node.op.dtype
    bounds, seed = (np.array(bound, dtype) for bound in (like.low, like.high)), like.whole_seed or 0
    return Layer("RandomUniform", 8, shape, *bounds, output_type=element_type(dtype), global_seed=seed, op_seed=seed)


@ir.writes(Concat)
def concat(node: Operation[Concat], *parts: Value) -> Layer:
    return Layer("Concat", 1, *parts, axis=normal_axis(node.op.axis, node.output.rank))


@ir.writes(Split)
def split(node: Operation[Split], x: Value, sizes: Value | None = None) -> Layer:
    axis = normal_axis(node.op.axis, x.rank)
    return Layer("VariadicSplit", 1, x, axis, sizes or [part.type.static_dim(axis) for part in node.outputs])


@ir.writes(JoinPairs)
def join_pairs(node: Operation[JoinPairs], a: Value, b: Value) -> Layer:
    return Layer("Concat", 1, a, b, axis=-1)


@ir.writes(SplitPairs)
def split_pairs(node: Operation[SplitPairs], x: Value) -> Layer:
    return Layer("Split", 1, x, -1, num_splits=2)


@ir.writes(PadSides)
def pad(node: Operation[PadSides], *operands: Value) -> Layer:
    return Layer("Pad", 12, *operands, pad_mode=node.op.mode)


@ir.writes(Slice)
def slice_axes(
    node: Operation[Slice], x: Value, starts: Value, ends: Value, axes: Value | None = None, steps: Value | None = None
) -> Layer:
    steps_or_ones = steps or np.ones(starts.type.static_shape, starts.dtype)
    return Layer("Slice", 8, x, starts, ends, steps_or_ones, *([axes] if axes else []))


@ir.writes(Gather)
def gather(node: Operation[Gather], x: Value, indices: Value) -> Layer:
    require_words(x)
    return Layer("Gather", 8, x, indices, node.op.axis, batch_dims=0)


@ir.writes(DepthToSpace, SpaceToDepth)
def move_blocks(node: Operation[DepthToSpace | SpaceToDepth], x: Value) -> Layer:
    mode = "blocks_first" if node.op.mode == "DCR" else "depth_first"
    return Layer(node.kind, 1, x, block_size=node.op.blocksize, mode=mode)


@ir.writes(ReverseSequence)
def reverse_sequence(node: Operation[ReverseSequence], x: Value, lengths: Value) -> Layer:
    return Layer("ReverseSequence", 1, x, lengths, batch_axis=node.op.batch_axis, seq_axis=node.op.time_axis)
