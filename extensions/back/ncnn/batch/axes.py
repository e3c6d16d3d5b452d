"""For each op, the axes along which it treats every entry alike and apart from the others."""

from collections.abc import Collection, Hashable, Sequence
from functools import singledispatch
from typing import NamedTuple, TypeAlias

from mo.graph.op import Op
from mo.graph.operation import Operation, type_of
from mo.graph.types import normal_axes, normal_axis
from mo.opset.activation import LogSoftmax, Softmax
from mo.opset.assembly import Concat, Pad, Split, Tile
from mo.opset.bases import Elementwise
from mo.opset.detection import DetectionOutput
from mo.opset.indexing import GatherElements
from mo.opset.linear import MatMul
from mo.opset.normalization import (
    LRN,
    BatchNormalization,
    GroupNormalization,
    InstanceNormalization,
    LayerNormalization,
    RMSNormalization,
    Standardize,
)
from mo.opset.rearrangement import DepthToSpace, SpaceToDepth
from mo.opset.recurrent import Recurrent
from mo.opset.reduction import CumSum, Reduction
from mo.opset.resize import Resize
from mo.opset.searching import TopK
from mo.opset.shape import Expand, Identity, Transpose
from mo.opset.slicing import Gather, Slice
from mo.opset.window import Windowed

Labels: TypeAlias = Sequence[Hashable]


class Axes(NamedTuple):
    """Labels for the axes of the first operands and of the results, as in an einsum.

    The op is free along an axis whose label a result also has. It works across one labelled None, and across all axes
    of the operands that are not listed.
    """

    operands: Sequence[Labels]
    results: Sequence[Labels]


@singledispatch
def free_axes(op: Op, node: Operation) -> Axes:
    return Axes((), ())


def has_free_axes(op: type[Op]) -> bool:
    return free_axes.dispatch(op) is not free_axes.dispatch(Op)


def _all_but(node: Operation, worked_on: Collection[int], operands: int = 1) -> Axes:
    """For an op whose axes keep their places, and whose first operands line up with its results from the back."""
    labels = [None if axis in worked_on else axis for axis in range(node.output.rank)]
    lined_up = [labels[len(labels) - x.rank :] if x else () for x in node.inputs[:operands]]
    return Axes(lined_up, [labels] * len(node.outputs))


@free_axes.register
def _elementwise(op: Elementwise | Identity, node: Operation) -> Axes:
    return _all_but(node, (), len(node.inputs))


@free_axes.register
def _repeating(op: Expand | Tile, node: Operation) -> Axes:
    return _all_but(node, ())


@free_axes.register
def _along_one_axis(op: Softmax | LogSoftmax | Split | TopK | Concat, node: Operation) -> Axes:
    return _all_but(node, [normal_axis(op.axis, node.output.rank)], len(node.inputs) if isinstance(op, Concat) else 1)


@free_axes.register
def _gather_elements(op: GatherElements, node: Operation) -> Axes:
    return _all_but(node, [normal_axis(op.axis, node.output.rank)], 2)


@free_axes.register
def _running(op: CumSum, node: Operation) -> Axes:
    return _all_but(node, normal_axes(node.operands[1].ints, node.output.rank))


@free_axes.register(Windowed)
@free_axes.register(BatchNormalization)
@free_axes.register(InstanceNormalization)
@free_axes.register(GroupNormalization)
@free_axes.register(LRN)
@free_axes.register(DepthToSpace)
@free_axes.register(SpaceToDepth)
def _batch_first(op: Op, node: Operation) -> Axes:
    return _all_but(node, range(1, node.output.rank))


@free_axes.register
def _trailing_norm(op: LayerNormalization | RMSNormalization, node: Operation) -> Axes:
    return _all_but(node, op.axes(node.output.rank), len(node.inputs))


@free_axes.register
def _standardize(op: Standardize, node: Operation) -> Axes:
    return _all_but(node, normal_axes(op.axes, node.output.rank))


@free_axes.register
def _reduction(op: Reduction, node: Operation) -> Axes:
    x, axes = (*node.inputs, None)[:2]
    assert x is not None
    reduced = op.axes(x.rank, type_of(axes))
    labels = [None if axis in reduced else axis for axis in range(x.rank)]
    return Axes([labels], [[label for label in labels if op.keepdims or label is not None]])


@free_axes.register
def _pad(op: Pad, node: Operation) -> Axes:
    amounts = op.amounts(node.output.rank, node.operands[1].type, (*node.input_types, None, None)[3])
    return _all_but(node, [axis for axis, amount in enumerate(amounts) if amount != (0, 0)])


@free_axes.register
def _slice(op: Slice, node: Operation) -> Axes:
    """A forward slice that leaves an axis its size takes it whole."""
    axes, steps = (*node.inputs, None, None)[3:5]
    strides = steps.ints if steps else ()
    sliced = normal_axes(axes.ints if axes else range(len(strides)), node.output.rank)
    return _all_but(node, [axis for axis, step in zip(sliced, strides) if step != 1])


@free_axes.register
def _transpose(op: Transpose, node: Operation) -> Axes:
    return Axes([range(node.output.rank)], [op.order(node.output.rank)])


@free_axes.register
def _gather(op: Gather, node: Operation) -> Axes:
    x, indices = node.operands
    axis, labels = normal_axis(op.axis, x.rank), range(node.output.rank)
    return Axes([[*labels[:axis], None, *labels[axis + indices.rank :]], labels[axis : axis + indices.rank]], [labels])


@free_axes.register
def _matmul(op: MatMul, node: Operation) -> Axes:
    a, b = node.operands
    rows, columns = ["row"] * (a.rank > 1), ["column"] * (b.rank > 1)
    left, right, result = (range(2 - rank, 0) for rank in (a.rank, b.rank, max(a.rank, b.rank)))
    return Axes([[*left, *rows, None], [*right, None, *columns]], [[*result, *rows, *columns]])


@free_axes.register
def _resize(op: Resize, node: Operation) -> Axes:
    x, _, scales, sizes = (*node.input_types, None, None, None)[:4]
    assert x is not None
    return _all_but(node, [each.axis for each in op.resized(x, scales, sizes)])


@free_axes.register
def _recurrent(op: Recurrent, node: Operation) -> Axes:
    batch = ["batch", None, None] if op.layout else [None, "batch", None]
    every = [*batch, None] if op.layout else [None, *batch]
    return Axes([batch, (), (), (), ["batch"], *[batch] * op.states], [every, *[batch] * op.states])


@free_axes.register
def _detection(op: DetectionOutput, node: Operation) -> Axes:
    """Its rows are those of all samples together."""
    return Axes((), ())
