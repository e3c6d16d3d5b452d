"""Does without the attributes and operands that an op gained after the chosen opset."""

from collections.abc import Sequence

import numpy as np

from mo.opset import (
    BEYOND_ANY_AXIS,
    GroupNormalization,
    Mod,
    Pad,
    ReduceMax,
    ReduceMean,
    ReduceMin,
    ReduceProd,
    Reshape,
    Resize,
    Shape,
    SpaceToDepth,
    Split,
    along_channels,
)
from mo.plugin import INT64, Builder, Operation, Value, context_of, rule
from mo.toolkit import is_float, lowest, normal_axes, normal_axis

from ..opsets import opset_of


def _before(opset: int, g: Builder) -> bool:
    return opset_of(context_of(g.graph)) < opset


@rule(Reshape)
def reshape_without_allowzero(g: Builder, node: Operation[Reshape]) -> Value | None:
    x, target = node.operands
    if not _before(14, g) or not node.op.allowzero:
        return None
    # A zero then copies the input's size, which is right if that is zero too.
    sizes, dims = target.type.elements, x.type.dims or ()
    never_empty = x.type.dims is not None and lowest(x.type.size) >= 1
    if never_empty or all(size == -1 or lowest(size) >= 1 or size in dims[i : i + 1] for i, size in enumerate(sizes)):
        return g.Reshape(x, target)
    flat = g.Reshape(x, [-1])
    ones_unless_empty = g.Tile(g.Min(g.Shape(flat), 1), [len(sizes)])
    return g.Reshape(g.Expand(flat, ones_unless_empty), target)


@rule(Shape)
def slice_whole_shape(g: Builder, node: Operation[Shape]) -> Value | None:
    if not _before(15, g) or node.op == Shape():
        return None
    [x], end = node.operands, BEYOND_ANY_AXIS if node.op.end is None else node.op.end
    # One Shape serves all the slices of a tensor.
    whole = next((other.output for other in x.consumers if other.op == Shape()), None) or g.Shape(x)
    return g.Slice(whole, [node.op.start], [end])


@rule(Split)
def split_by_sizes(g: Builder, node: Operation[Split]) -> Sequence[Value] | None:
    if not _before(18, g) or (count := node.op.num_outputs) is None:
        return None
    x, axis = node.operands[0], node.op.axis
    whole = None if x.type.dims is None else x.shape[normal_axis(axis, x.rank)]
    if isinstance(whole, int):
        return g.Split(x, node.op.sizes(whole, None), axis=axis)
    size = g.Gather(g.Shape(x), [axis])
    part = g.Div(g.Add(size, count - 1), count)
    return g.Split(x, g.vector(*[part] * (count - 1), g.Sub(size, g.Mul(part, count - 1))), axis=axis)


@rule(Pad)
def pad_every_axis(g: Builder, node: Operation[Pad]) -> Value | None:
    """In any opset, since the runtime overlooks the axes when it moves a Transpose past a Pad."""
    if len(node.inputs) < 4 or node.inputs[3] is None:
        return None
    x, pads, *_, axes = node.operands
    if axes.is_constant:
        pads = _for_every_axis(g, pads, axes.ints, x.rank, 0, 0)
    else:
        axes = g.Mod(g.cast(axes, INT64), x.rank)
        pads = g.ScatterElements(np.zeros(2 * x.rank, INT64), g.Concat(axes, g.Add(axes, x.rank), axis=0), pads)
    return g.Pad(x, pads, node.inputs[2], mode=node.op.mode)


def _for_every_axis(g: Builder, given: Value, axes: Sequence[int], rank: int, *neutral: float) -> Value:
    """Turns runs of one number per listed axis into runs of one per axis, each filled up with its neutral number."""
    listed, runs = normal_axes(axes, rank), range(len(neutral))
    places = [
        run * len(listed) + listed.index(axis) if axis in listed else len(runs) * len(listed) + run
        for run in runs
        for axis in range(rank)
    ]
    return g.Gather(g.Concat(given, neutral, axis=0), places)


@rule(ReduceMax, ReduceMean, ReduceMin, ReduceProd)
def reduce_without_noop(g: Builder, node: Operation) -> Value | None:
    x, *axes = node.operands
    if not _before(18, g) or not node.op.noop_with_empty_axes:
        return None
    return g.apply(node.op.replace(noop_with_empty_axes=0), x, *axes) if axes and axes[0].ints else x


@rule(Mod)
def floor_remainder_of_floats(g: Builder, node: Operation[Mod]) -> Value | None:
    a, b = node.operands
    if not _before(28, g) or node.op.fmod or not is_float(a.dtype):
        return None
    rest = g.Mod(a, b, fmod=1)
    return g.Where(g.Less(g.Mul(g.Sign(rest), g.Sign(b)), 0), g.Add(rest, b), rest)


@rule(Mod)
def keep_remainder_of_int64_exact(g: Builder, node: Operation[Mod]) -> Value | None:
    """The runtime takes `fmod` in doubles."""
    a, b = node.operands
    return g.Sub(a, g.Mul(g.Div(a, b), b)) if node.op.fmod and a.dtype.kind in "iu" and a.dtype.itemsize == 8 else None


@rule(SpaceToDepth)
def reorder_depth(g: Builder, node: Operation[SpaceToDepth]) -> Value | None:
    [x] = node.operands
    if not _before(28, g) or node.op.mode == "DCR":
        return None
    order = np.arange(node.output.type.static_dim(1)).reshape(-1, x.type.static_dim(1)).T
    return g.Gather(g.apply(node.op.replace(mode="DCR"), x), order.reshape(-1), axis=1)


@rule(Resize)
def gather_from_tensorflow_centres(g: Builder, node: Operation[Resize]) -> Value | None:
    """Opset 13 dropped them."""
    is_dropped = node.op.coordinate_transformation_mode == "tf_half_pixel_for_nn"
    return node.op.expand(g, node.operands[0], *node.inputs[1:]) if is_dropped else None


@rule(Resize)
def resize_every_axis(g: Builder, node: Operation[Resize]) -> Value | None:
    """In any opset, for the same reason as with Pad."""
    if (axes := node.op.axes) is None or node.op.keep_aspect_ratio_policy != "stretch":
        return None
    x = node.operands[0]
    roi, scales, sizes = (*node.inputs[1:], None, None)[:3]
    if sizes is not None:
        listed = normal_axes(axes, x.rank)
        places = [x.rank + listed.index(axis) if axis in listed else axis for axis in range(x.rank)]
        sizes = g.Gather(g.Concat(g.Shape(x), sizes, axis=0), places)
    roi, scales = (
        roi and _for_every_axis(g, roi, axes, x.rank, 0, 1),
        scales and _for_every_axis(g, scales, axes, x.rank, 1),
    )
    return g.apply(node.op.replace(axes=None), x, roi, scales, sizes)


@rule(GroupNormalization)
def normalise_groups_as_instances(g: Builder, node: Operation[GroupNormalization]) -> Value | None:
    """PyTorch's spelling, which runtimes have one kernel for. Before opset 21 the scale was per group."""
    if not _before(21, g):
        return None
    (x, scale, shift), groups = node.operands, node.op.num_groups
    grouped = g.Reshape(x, [0, groups, -1])
    y = g.Reshape(
        g.InstanceNormalization(grouped, [1] * groups, [0] * groups, epsilon=node.op.epsilon), _shape_of(g, x)
    )
    y = y if scale.is_constant and np.all(scale.array == 1) else g.Mul(y, along_channels(g, scale, x.rank))
    return y if shift.is_constant and not shift.array.any() else g.Add(y, along_channels(g, shift, x.rank))


def _shape_of(g: Builder, x: Value) -> Value:
    """A Reshape target for the shape of `x`, where only the first axis is sure to be in place."""
    sizes = [dim if isinstance(dim, int) else -1 for dim in x.shape[1:]]
    return g.const([0, *sizes]) if sizes.count(-1) <= 1 and 0 not in sizes else g.Shape(x)
