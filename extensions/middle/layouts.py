"""The ops that work with their axes in any order, and how each is told of another one."""

from collections.abc import Sequence

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.types import normal_axis
from mo.opset.activation import LogSoftmax, Softmax
from mo.opset.arithmetic import Clip
from mo.opset.assembly import Concat, Pad, Split, Tile
from mo.opset.bases import Elementwise
from mo.opset.normalization import LpNormalization, Moments, Standardize
from mo.opset.quantization import DequantizeLinear, QuantizeLinear
from mo.opset.reduction import Reduction
from mo.opset.resize import Resize
from mo.opset.searching import ArgMax, ArgMin, TopK
from mo.opset.shape import Expand, Shape
from mo.opset.slicing import Gather, Slice
from mo.opset.unit_length import L2Normalize

from .views import Order, inverse, operand_at, reduced_axes, source, without

_WITH_AXIS = (Concat, Split, Softmax, LogSoftmax, LpNormalization, TopK, ArgMax, ArgMin, Gather)
_WITH_AXES = (Standardize, Moments, L2Normalize)


def laid_out_operands(node: Operation) -> list[Value]:
    """The operands whose axes may be put in another order. An op that is bound to one order has none."""
    op, operands = node.op, node.operands
    if not operands or any(value.type.dims is None for value in (*operands, *node.outputs)):
        return []
    if isinstance(op, Concat | Elementwise) and None not in node.inputs:
        return operands
    return operands[:1] if _takes_any_order(node) else []


def _takes_any_order(node: Operation) -> bool:
    x, *others = node.operands
    match node.op:
        case QuantizeLinear() | DequantizeLinear():
            return all(value.type.size == 1 for value in others) and not node.op.block_size
        case Gather():
            return others[0].rank == 1
        case Reduction():
            return all(axes.is_constant for axes in others)
        case Slice() | Pad():
            axes = operand_at(node, 3)
            return others[0].type.is_static and (axes is None or axes.is_constant)
        case Expand():
            return others[0].shape == (x.rank,)
        case Resize():  # runtimes are at their best with channels first, so only one with channels last may change
            last = x.rank > 2 and x.shape[1] != node.output.shape[1] and x.shape[-1] == node.output.shape[-1]
            return last and operand_at(node, 1) is None and node.op.axes is None
    return isinstance(node.op, (*_WITH_AXIS, *_WITH_AXES, Clip, Tile, Shape))


def rank_of(node: Operation) -> int:
    return node.output.rank if isinstance(node.op, Elementwise) else source(node).rank


def result_order(node: Operation, order: Order) -> Order:
    """The order of the results' axes, when the operands have theirs in `order`."""
    op, rank = node.op, len(order)
    if isinstance(op, Shape):
        return (0,)
    if node.output.rank == rank:
        return order
    if isinstance(op, Reduction):
        return without(order, reduced_axes(node))
    return without(order, op.reduced(rank) if isinstance(op, Moments) else [normal_axis(op.axis, rank)])


def in_order(g: Builder, node: Operation, operands: Sequence[Value], order: Order) -> tuple[Value, ...]:
    """The node again, on `laid_out_operands` that were transposed by `order`."""
    op, rank, place = node.op, len(order), inverse(order)
    x, others = operands[0], node.inputs[len(operands) :]
    if isinstance(op, _WITH_AXIS):
        op = op.replace(axis=place[op.axis])
    elif isinstance(op, _WITH_AXES) and op.axes is not None:
        op = op.replace(axes=sorted(place[axis] for axis in op.axes))
    elif isinstance(op, Shape):
        return (g.Gather(g.Shape(x), list(place[op.start : op.end])),)
    elif isinstance(op, Reduction):
        return g.emit(op, x, sorted(place[axis] for axis in reduced_axes(node)))
    elif isinstance(op, Slice | Pad) and (axes := operand_at(node, 3)):
        others[2] = g.const([place[axis] for axis in axes.ints], axes.dtype)
    elif isinstance(op, Slice):
        starts = node.operands[1]
        others[2:3] = [g.const(place[: starts.type.static_dim(0)], starts.dtype)]
    elif isinstance(op, Pad):
        others[0] = g.Gather(others[0], [*order, *(rank + axis for axis in order)])
    elif isinstance(op, Tile | Expand | Resize):
        others = [by_axis and g.Gather(by_axis, list(order)) for by_axis in others]
    return g.emit(op, *operands, *others)
