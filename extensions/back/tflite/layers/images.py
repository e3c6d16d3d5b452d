"""Resizes, blocks of pixels, and norms over channels."""

import numpy as np

from mo.opset import LRN, DepthToSpace, GroupNormalization, Resize, ResizedAxis, SpaceToDepth, SteppedResize
from mo.plugin import Builder, Operation, Value, rule
from mo.toolkit import inverse, lowest, transposed, type_of

from ..ops import to_channels_last
from .channels import channels_last

_NEAREST = [
    SteppedResize(coordinate_transformation_mode=placing, nearest_mode=rounding)
    for placing, rounding in [
        ("asymmetric", "floor"),
        ("tf_half_pixel_for_nn", "floor"),
        ("align_corners", "round_prefer_ceil"),
    ]
]


@rule(Resize, SteppedResize)
def resize_channels_last(g: Builder, node: Operation[Resize]) -> Value | None:
    """Any other resize is expanded into gathers."""
    op, x, (scales, sizes) = node.op, node.operands[0], node.inputs_at(2, 3)
    resized = {each.axis: each for each in op.resized(x.type, type_of(scales), type_of(sizes))}
    if not resized or x.rank not in (3, 4) or op.keep_aspect_ratio_policy != "stretch":
        return None
    axes = next((axes for axes in ([2, 3], [1, 2]) if set(axes) >= set(resized)), None)
    layer = _nearest(op, x, scales, sizes) if op.mode == "nearest" else _linear(op, x, list(resized.values()))
    if axes is None or layer is None:
        return None
    image = x if x.rank == 4 else g.Unsqueeze(x, [3])
    targets = [_target(g, x, resized[axis], sizes) if axis in resized else g.dim(image, axis) for axis in axes]
    if any(target is None for target in targets):
        return None
    order = (0, 1, 2, 3) if axes == [2, 3] else inverse(to_channels_last(4))
    target = g.vector(*filter(None, targets))
    y = channels_last(g, layer.replace(axes=(2, 3)), transposed(g, image, order), None, None, target)
    y = transposed(g, y, inverse(order))
    return y if x.rank == 4 else g.Squeeze(y, [3])


def _target(g: Builder, x: Value, axis: ResizedAxis, sizes: Value | None) -> Value | None:
    """The new size, if it tells the scale: TFLite takes no other."""
    old = x.shape[axis.axis]
    if sizes is not None:
        return g.Gather(sizes, [axis.place])
    if isinstance(old, int) and isinstance(axis.size, int) and np.float32(axis.size / old) == axis.scale:
        return g.vector(axis.size)
    return g.Mul(g.dim(x, axis.axis), int(axis.scale)) if axis.scale and axis.scale.is_integer() else None


def _nearest(op: Resize, x: Value, scales: Value | None, sizes: Value | None) -> Resize | None:
    candidates = (each.replace(axes=op.axes) for each in _NEAREST)
    return next((c for c in candidates if c == op or op.reads_like(c, x.type, type_of(scales), type_of(sizes))), None)


def _linear(op: Resize, x: Value, resized: list[ResizedAxis]) -> Resize | None:
    placing = op.coordinate_transformation_mode
    if placing == "pytorch_half_pixel" and all(lowest(each.size) > 1 for each in resized):
        placing = "half_pixel"
    smooths = op.antialias and any(each.scale is None or each.scale < 1 for each in resized)
    has_own_steps = isinstance(op, SteppedResize) and (op.steps or op.subdivisions)
    if op.mode != "linear" or smooths or has_own_steps or x.dtype.kind != "f":
        return None
    is_known = placing in ("half_pixel", "asymmetric", "align_corners")
    return SteppedResize(mode="linear", coordinate_transformation_mode=placing) if is_known else None


@rule(DepthToSpace, SpaceToDepth)
def move_blocks_channels_last(g: Builder, node: Operation[DepthToSpace | SpaceToDepth]) -> Value:
    """TFLite has the block major in the channels. For the other order, those are shuffled."""
    op, [x] = node.op.replace(mode="DCR"), node.operands
    if node.op == op:
        return channels_last(g, op, x)
    deep = x if isinstance(op, DepthToSpace) else node.output
    order = np.arange(deep.type.static_dim(1)).reshape(-1, op.blocksize**2).T.reshape(-1)
    if isinstance(op, DepthToSpace):
        return channels_last(g, op, g.Gather(x, order, axis=1))
    return g.Gather(channels_last(g, op, x), np.argsort(order), axis=1)


@rule(LRN)
def normalise_neighbours_channels_last(g: Builder, node: Operation[LRN]) -> Value | None:
    [x] = node.operands
    return channels_last(g, node.op, x) if x.rank == 4 and node.op.size % 2 else None


@rule(GroupNormalization)
def normalise_groups_channels_last(g: Builder, node: Operation[GroupNormalization]) -> Value | None:
    op, (x, scale, shift) = node.op, node.operands
    if x.rank < 3:
        return None
    order = to_channels_last(x.rank)
    pixels = transposed(g, x, order)
    groups = g.Reshape(pixels, [0, -1, op.num_groups, x.type.static_dim(1) // op.num_groups])
    standard = g.Reshape(g.Standardize(groups, axes=(1, 3), epsilon=op.epsilon), g.Shape(pixels))
    return transposed(g, g.Add(g.Mul(standard, scale), shift), inverse(order))
