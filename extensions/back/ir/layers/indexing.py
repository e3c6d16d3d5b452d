"""Layers that find, read or write elements by their indices."""

from mo.opset import GatherElements, GatherND, NonZero, ScatterElements, TopK, Unique
from mo.plugin import Operation, Unsupported, Value
from mo.toolkit import normal_axis

from ..layer import Layer, ir
from ..tensor_ops import GatherFittedElements, ScatterFromStart

_REDUCTIONS = {"none": "none", "add": "sum", "mul": "prod", "max": "max", "min": "min"}


@ir.writes(GatherElements, GatherFittedElements)
def gather_elements(node: Operation[GatherElements], x: Value, indices: Value) -> Layer:
    return Layer("GatherElements", 6, x, indices, axis=normal_axis(node.op.axis, x.rank))


@ir.writes(GatherND)
def gather_nd(node: Operation[GatherND], x: Value, indices: Value) -> Layer:
    return Layer("GatherND", 8, x, indices, batch_dims=node.op.batch_dims)


@ir.writes(ScatterElements)
def scatter_elements(node: Operation[ScatterElements], x: Value, indices: Value, updates: Value) -> Layer:
    if node.op.reduction not in _REDUCTIONS:
        raise Unsupported(f"the runtime cannot scatter with the reduction '{node.op.reduction}'")
    axis, reduction = normal_axis(node.op.axis, x.rank), _REDUCTIONS[node.op.reduction]
    return Layer("ScatterElementsUpdate", 12, x, indices, updates, axis, reduction=reduction, use_init_val=True)


@ir.writes(ScatterFromStart)
def scatter_nd(node: Operation[ScatterFromStart], x: Value, indices: Value, updates: Value) -> Layer:
    return Layer("ScatterNDUpdate", 4, x, indices, updates)


@ir.writes(TopK)
def top_k(node: Operation[TopK], x: Value, k: Value) -> Layer:
    axis, mode = normal_axis(node.op.axis, x.rank), "max" if node.op.largest else "min"
    count = k.ints[0] if k.is_constant else k
    return Layer("TopK", 11, x, count, axis=axis, mode=mode, sort="value", index_element_type="i64", stable=True)


@ir.writes(NonZero)
def non_zero(node: Operation[NonZero], x: Value) -> Layer:
    return Layer("NonZero", 3, x, output_type="i64")


@ir.writes(Unique)
def unique(node: Operation[Unique], x: Value) -> Layer:
    axis = [] if node.op.axis is None else [normal_axis(node.op.axis, x.rank)]
    return Layer(
        "Unique", 10, x, *axis, sorted=bool(node.op.sorted), index_element_type="i64", count_element_type="i64"
    )
