"""Matrix products, convolutions and pools."""

from collections.abc import Sequence
from typing import Any

from mo.opset import (
    AveragePool,
    Conv,
    ConvTranspose,
    DeformConv,
    MatMul,
    MaxPool,
    MaxPoolWithIndices,
    Pool,
    WindowAxis,
    Windowed,
)
from mo.plugin import INT64, Operation, Unsupported, Value
from mo.toolkit import at_most, highest, lowest

from ..layer import Layer, ir
from ..ops import GroupedConvolution, TransposingMatMul


@ir.writes(MatMul, TransposingMatMul)
def matmul(node: Operation, a: Value, b: Value) -> Layer:
    return Layer("MatMul", 1, a, b, **{"transpose_a": False, "transpose_b": False} | node.op.attributes)


def _geometry(op: Windowed, window: Sequence[WindowAxis]) -> dict[str, Any]:
    if len(window) > 3:
        raise Unsupported("the runtime slides windows over at most 3 axes")
    explicit = all(isinstance(amount, int) for axis in window for amount in (axis.before, axis.after))
    if not explicit and (isinstance(op, ConvTranspose) or not op.pads_to_same):
        raise Unsupported("its padding depends on a dynamic size")
    return {
        "strides": [axis.stride for axis in window],
        "dilations": [axis.dilation for axis in window],
        "pads_begin": [axis.before if explicit else 0 for axis in window],
        "pads_end": [axis.after if explicit else 0 for axis in window],
        "auto_pad": "explicit" if explicit else op.auto_pad.lower(),
    }


@ir.writes(Conv, ConvTranspose, GroupedConvolution)
def convolution(node: Operation, x: Value, w: Value, bias: Value | None = None) -> Layer:
    grouped = isinstance(node.op, GroupedConvolution)
    op = node.op.convolution if grouped else node.op
    if bias is not None or (op.group > 1 and not grouped):
        raise Unsupported("the shape of its weights must be known")
    data = _geometry(op, op.window(x.shape[2:], w.type.static_shape[2 + grouped :]))
    if isinstance(op, Conv):
        return Layer("GroupConvolution" if grouped else "Convolution", 1, x, w, **data)
    data["output_padding"] = [max(-after, 0) for after in data["pads_end"]]
    data["pads_end"] = [max(after, 0) for after in data["pads_end"]]
    return Layer("GroupConvolutionBackpropData" if grouped else "ConvolutionBackpropData", 1, x, w, **data)


@ir.writes(DeformConv)
def deformable(node: Operation[DeformConv], x: Value, w: Value, offsets: Value, *others: Value | None) -> Layer:
    op, (bias, *mask) = node.op, others or (None,)
    if x.rank != 4 or bias is not None:
        raise Unsupported("the runtime deforms only convolutions over two axes")
    data = _geometry(op, op.window(x.shape[2:], op.kernel(w.type)))
    data |= {"group": op.group, "deformable_group": op.offset_group, "bilinear_interpolation_pad": True}
    return Layer("DeformableConvolution", 8, x, offsets, w, *mask, **data)


def _pool_data(op: Pool, x: Value) -> dict[str, Any]:
    window = op.window(x.shape[2:], op.kernel_shape)
    data = _geometry(op, window) | {"kernel": op.kernel_shape}
    for axis in window:
        if not all(lowest(amount) >= 0 and not at_most(axis.extent, amount) for amount in (axis.before, axis.after)):
            raise Unsupported("the runtime needs padding that is shorter than the window, and not negative")
        if highest(axis.size + axis.before + axis.after) < axis.extent:
            raise Unsupported("the runtime needs a window that fits")
    if data["auto_pad"] != "explicit" and max(data["dilations"]) > 1:
        raise Unsupported("the runtime does not pad a dilated window by itself")
    if _overhangs(op):  # older releases can only round up in a way that keeps a window which starts in the padding
        data["pads_end"] = [min(after + axis.stride, axis.extent) - 1 for axis, after in zip(window, data["pads_end"])]
    return data | {"rounding_type": "floor"}


def _overhangs(op: Pool) -> bool:
    return bool(op.ceil_mode) and not op.pads_to_same


@ir.writes(MaxPool)
def max_pool(node: Operation[MaxPool], x: Value) -> Layer:
    data = _pool_data(node.op, x)
    if max(data["dilations"]) > 1:
        indices = node.output.type.with_dtype(INT64)
        return Layer("MaxPool", 8, x, spare_outputs=[indices], index_element_type="i64", axis=0, **data)
    del data["dilations"]
    return Layer("MaxPool", 1, x, **data)


@ir.writes(MaxPoolWithIndices)
def max_pool_with_indices(node: Operation[MaxPoolWithIndices], x: Value) -> Layer:
    data = _pool_data(node.op.pool, x)
    if data["auto_pad"] != "explicit":
        raise Unsupported("its padding depends on a dynamic size")
    return Layer("MaxPool", 8, x, index_element_type="i64", axis=0, **data)


@ir.writes(AveragePool)
def average_pool(node: Operation[AveragePool], x: Value) -> Layer:
    op, data = node.op, _pool_data(node.op, x)
    if max(data.pop("dilations")) > 1:
        raise Unsupported("older releases cannot dilate its window")
    counts_padding = op.count_include_pad and (op.pads_to_same or (op.auto_pad == "NOTSET" and any(op.pads)))
    if counts_padding and _overhangs(op):
        raise Unsupported("the runtime also counts what lies beyond the padding")
    data["exclude-pad"] = not counts_padding
    return Layer("AvgPool", 1, x, **data)
