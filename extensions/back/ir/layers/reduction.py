"""Reductions and normalisations."""

from mo.opset import CumSum, Reduction, Standardize
from mo.plugin import BOOL, Operation, Unsupported, Value
from mo.toolkit import type_of

from ..layer import Layer, ir

_OPSETS = {
    "ReduceSum": 1,
    "ReduceProd": 1,
    "ReduceMean": 1,
    "ReduceMax": 1,
    "ReduceMin": 1,
    "ReduceL1": 4,
    "ReduceL2": 4,
}
_LOGICAL = {"ReduceMax": "ReduceLogicalOr", "ReduceMin": "ReduceLogicalAnd"}


@ir.writes(*_OPSETS)
def reduce(node: Operation[Reduction], x: Value, axes: Value | None = None) -> Layer:
    at_run_time = axes is not None and not axes.is_constant and axes.shape != (0,)
    reduced = axes if at_run_time else node.op.axes(x.rank, type_of(axes))
    if reduced == () or (axes and not axes.type.is_static):
        raise Unsupported("it may have no axes to reduce, which the runtime cannot do")
    type = _LOGICAL[node.kind] if x.dtype == BOOL else node.kind
    return Layer(type, _OPSETS[node.kind], x, reduced, keep_dims=bool(node.op.keepdims))


@ir.writes(Standardize)
def mean_variance_normalization(node: Operation[Standardize], x: Value) -> Layer:
    return Layer("MVN", 6, x, node.op.axes, eps=node.op.epsilon, normalize_variance=True, eps_mode="INSIDE_SQRT")


@ir.writes(CumSum)
def running_sum(node: Operation[CumSum], x: Value, axis: Value) -> Layer:
    along = axis.ints[0] if axis.is_constant else axis
    return Layer("CumSum", 3, x, along, exclusive=bool(node.op.exclusive), reverse=bool(node.op.reverse))
