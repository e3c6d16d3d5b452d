"""Reductions, searches and sizes."""

from mo.opset import ArgMax, ArgMin, CumSum, LogSoftmax, Reduction, Shape, Softmax, TopK
from mo.plugin import BOOL, INT64, Operation, Unsupported, Value
from mo.toolkit import lowest, normal_axis, reduced_axes

from ..operator import Operator, tflite, words
from ..ops import CombineRows, InWords, SuppressBoxes

_REDUCTIONS = {
    "ReduceSum": "SUM",
    "ReduceMean": "MEAN",
    "ReduceProd": "REDUCE_PROD",
    "ReduceMax": "REDUCE_MAX",
    "ReduceMin": "REDUCE_MIN",
}
_OF_TRUTHS = {"ReduceMax": "REDUCE_ANY", "ReduceMin": "REDUCE_ALL"}
_COMBINATIONS = {"add": "SUM", "mul": "PROD", "max": "MAX", "min": "MIN"}


@tflite.writes(*_REDUCTIONS)
def reduce(node: Operation[Reduction], x: Value, axes: Value | None = None) -> Operator:
    name = (_REDUCTIONS | _OF_TRUTHS if x.dtype == BOOL else _REDUCTIONS)[node.kind]
    if axes is None or axes.is_constant or axes.shape == (0,):
        return Operator(name, x, reduced_axes(node), keep_dims=node.op.keepdims)
    if lowest(axes.type.size) < 1 and not node.op.noop_with_empty_axes:
        raise Unsupported("it may be given no axes, and then reduces all")
    return Operator(name, x, axes, keep_dims=node.op.keepdims)


@tflite.writes(Softmax, LogSoftmax)
def softmax(node: Operation[Softmax | LogSoftmax], x: Value) -> Operator:
    if normal_axis(node.op.axis, x.rank) != x.rank - 1:
        raise Unsupported("its axis is not the last")
    return Operator("SOFTMAX", x, beta=1.0) if isinstance(node.op, Softmax) else Operator("LOG_SOFTMAX", x)


@tflite.writes(CumSum)
def running_sum(node: Operation[CumSum], x: Value, axis: Value) -> Operator:
    return Operator("CUMSUM", x, words(axis), exclusive=node.op.exclusive, reverse=node.op.reverse)


@tflite.writes(ArgMax, ArgMin)
def extreme(node: Operation[ArgMax | ArgMin], x: Value) -> Operator:
    if node.op.keepdims or node.op.select_last_index or x.dtype == INT64:
        raise Unsupported("it keeps its axis, takes the last index or compares int64")
    return _extreme(node.op, x, "int64")


def _extreme(op: ArgMax | ArgMin, x: Value, type: str) -> Operator:
    return Operator("ARG_MAX" if op.largest else "ARG_MIN", x, normal_axis(op.axis, x.rank), output_type=type)


@tflite.writes(InWords)
def in_words(node: Operation[InWords], x: Value, k: Value | None = None) -> Operator:
    match op := node.op.op:
        case Shape():
            return Operator("SHAPE", x, out_type="int32")
        case ArgMax() | ArgMin():
            return _extreme(op, x, "int32")
    assert isinstance(op, TopK) and k
    return Operator("TOPK_V2", x, words(k))


@tflite.writes(CombineRows)
def combine_rows(node: Operation[CombineRows], rows: Value, numbers: Value, count: Value) -> Operator:
    return Operator(f"UNSORTED_SEGMENT_{_COMBINATIONS[node.op.reduction]}", rows, words(numbers), words(count))


@tflite.writes(SuppressBoxes)
def suppress_boxes(
    node: Operation[SuppressBoxes], boxes: Value, scores: Value, most: Value, *limits: Value
) -> Operator:
    return Operator("NON_MAX_SUPPRESSION_V4", boxes, scores, words(most), *limits)
