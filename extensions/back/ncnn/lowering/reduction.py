"""Reductions, normalisations, and other ops that combine the entries of an axis."""

import numpy as np

from mo.opset import (
    CumSum,
    LayerNormalization,
    ReduceMax,
    ReduceMean,
    ReduceSumSquare,
    Reduction,
    RMSNormalization,
    Softmax,
    Standardize,
)
from mo.plugin import Builder, Operation, Value, rule
from mo.toolkit import normal_axes, normal_axis, product, type_of

from ..blobs import Fit, along, flip, is_blob, running_sum, view
from ..layer import is_written
from ..layers.reduction import REDUCTION_CODES


@rule(*REDUCTION_CODES)
def fit_reduction(g: Builder, node: Operation[Reduction]) -> Value | None:
    op, x = node.op, node.operands[0]
    listed = op.axes(x.rank, type_of(node.input(1)))
    if not (axes := [axis for axis in listed if x.shape[axis] != 1]):
        return view(g, g.Mul(x, x) if isinstance(op, ReduceSumSquare) else x, node.output.shape)
    pools = isinstance(op, ReduceMax | ReduceMean) and is_blob(x) and (x.rank, listed) == (4, (2, 3))
    if pools and op.keepdims:
        return view(g, g.apply(op.replace(keepdims=0), x, listed), node.output.shape)
    if is_blob(x) and 0 not in listed and node.output.rank > 1:
        return None
    fit = Fit([x.shape], axes)
    reduced = g.apply(op.replace(keepdims=1), fit.blob(g, x), list(map(fit.axis, axes)))
    return view(g, reduced, node.output.shape, x)


@rule(Softmax)
def fit_softmax(g: Builder, node: Operation[Softmax]) -> Value | None:
    [x] = node.operands
    if (axis := normal_axis(node.op.axis, x.rank)) and is_blob(x):
        return None
    return along(g, x, axis, x.shape[axis], lambda blob, axis: g.Softmax(blob, axis=axis))


@rule(CumSum)
def sum_forwards(g: Builder, node: Operation[CumSum]) -> Value:
    x, (axis,) = node.operands[0], normal_axes(node.operands[1].ints, node.output.rank)
    y = flip(g, x, axis) if node.op.reverse else x
    if node.op.exclusive:
        y = g.Slice(g.Pad(y, [1, 0], None, [axis]), [0], [-1], [axis])
    y = running_sum(g, y, axis)
    return flip(g, y, axis) if node.op.reverse else y


@rule(LayerNormalization, RMSNormalization)
def normalise_rows(g: Builder, node: Operation[LayerNormalization | RMSNormalization]) -> Value | None:
    x, *vectors = node.operands
    first = node.op.axes(x.rank)[0]
    row = x.type.with_shape(x.shape[first:]).static_shape
    if is_written(g, node) or not all(v.is_constant and set(v.shape[: -len(row)]) <= {1} for v in vectors):
        return None
    if isinstance(node.op, LayerNormalization) and len(vectors) == 1:
        vectors.append(g.const(0, x.dtype))
    type = x.type.with_shape([product(row)])
    vectors = [g.computed(type, lambda v: np.broadcast_to(v.reshape(v.shape[-len(row) :]), row), v) for v in vectors]
    rows = view(g, x, (1, product(x.shape[:first]), product(row)))
    result = g.apply(node.op.replace(axis=-1), rows, *vectors)
    return view(g, result, x.shape, x) if is_written(g, result.producer) else None


@rule(Standardize)
def standardize_rows(g: Builder, node: Operation[Standardize]) -> Value | None:
    [x] = node.operands
    axes = sorted(normal_axes(node.op.axes, x.rank))
    if is_written(g, node) or not axes or axes != list(range(axes[0], x.rank)):
        return None
    count, size = product(x.shape[: axes[0]]), product(x.shape[axes[0] :])
    rows = view(g, x, (1, count, size) if isinstance(size, int) else (1, count, 1, size))
    result = g.apply(node.op.replace(axes=range(2, rows.rank)), rows)
    return view(g, result, x.shape, x) if is_written(g, result.producer) else None
