"""Reductions, and other ops that combine the entries of an axis."""

from mo.opset import ReduceMax, ReduceMean, ReduceMin, ReduceProd, ReduceSum, ReduceSumSquare, Reduction, Softmax
from mo.plugin import Op, Operation, Unsupported, Value
from mo.toolkit import is_float, type_of

from ..layer import Layer, blob_axis, ncnn, require_no_wrapping
from ..ops import RunningSum

REDUCTION_CODES: dict[type[Op], int] = {
    ReduceSum: 0,
    ReduceSumSquare: 2,
    ReduceMean: 3,
    ReduceMax: 4,
    ReduceMin: 5,
    ReduceProd: 6,
}


@ncnn.writes(*REDUCTION_CODES)
def reduction(node: Operation[Reduction], x: Value, axes: Value | None = None) -> Layer:
    op, reduced = node.op, [blob_axis(axis, x) for axis in node.op.axes(x.rank, type_of(axes))]
    if not reduced or (isinstance(op, ReduceMean) and not is_float(x.dtype)):
        raise Unsupported("ncnn reduces at least one axis, and does not round a mean")
    if not isinstance(op, ReduceMax | ReduceMin):
        require_no_wrapping(x)
    if isinstance(op, ReduceMax | ReduceMean) and (x.rank, reduced, op.keepdims) == (4, [1, 2], 0):
        return Layer("Pooling", [x], {0: isinstance(op, ReduceMean), 4: 1})
    # ncnn takes a layer without the last parameter for one from before it counted axes as it does now.
    return Layer("Reduction", [x], {0: REDUCTION_CODES[type(op)], 1: 0, 3: reduced, 4: bool(op.keepdims), 5: 1})


@ncnn.writes(Softmax)
def softmax(node: Operation[Softmax], x: Value) -> Layer:
    return Layer("Softmax", [x], {0: blob_axis(node.op.axis, x), 1: 1})


@ncnn.writes(RunningSum)
def running_sum(node: Operation[RunningSum], x: Value) -> Layer:
    require_no_wrapping(x)
    return Layer("CumulativeSum", [x], {0: node.op.axis - 1})
