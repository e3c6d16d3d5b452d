"""Convolutions, pools, resizes and matrix products."""

from collections.abc import Sequence
from typing import Any

from mo.opset import LRN, AveragePool, Conv, ConvTranspose, DepthToSpace, MatMul, MaxPool, Resize, SpaceToDepth
from mo.plugin import Context, Operation, Unsupported, Value
from mo.toolkit import holds_floats

from ..operator import Operator, Scaled, described, tflite, with_op, words
from ..ops import DEPTHWISE_ORDER, Activated, ChannelsLast, FullyConnected, Hybrid
from .elementwise import CLAMPS


@tflite.writes(ChannelsLast)
def channels_last(node: Operation[ChannelsLast], x: Value, *others: Any) -> Operator:
    match layer := node.op.layer:
        case Conv():
            return _convolution(node.op, x, *others)
        case ConvTranspose():
            w, bias, shape = others
            return Operator("TRANSPOSE_CONV", words(shape), w, x, bias, version=3, filter_axis=0, **_window(layer))
        case MaxPool() | AveragePool():
            name = "MAX_POOL_2D" if isinstance(layer, MaxPool) else "AVERAGE_POOL_2D"
            height, width = layer.kernel_shape
            return Operator(name, x, filter_height=height, filter_width=width, **_window(layer))
        case Resize():
            return _resize(layer, x, others[-1])
        case DepthToSpace() | SpaceToDepth():
            name = "DEPTH_TO_SPACE" if isinstance(layer, DepthToSpace) else "SPACE_TO_DEPTH"
            return Operator(name, x, block_size=layer.blocksize)
    assert isinstance(layer, LRN)
    radius, alpha = layer.size // 2, layer.alpha / layer.size
    return Operator("LOCAL_RESPONSE_NORMALIZATION", x, radius=radius, bias=layer.bias, alpha=alpha, beta=layer.beta)


def _by_axis(name: str, numbers: Sequence[int]) -> dict[str, Any]:
    return {f"{name}_{axis}": number for axis, number in zip("whd", reversed(numbers))}


def _window(layer: Conv | ConvTranspose | MaxPool | AveragePool) -> dict[str, Any]:
    return {"padding": "SAME" if layer.pads_to_same else "VALID", **_by_axis("stride", layer.strides)}


def _convolution(op: ChannelsLast, x: Value, w: Value, bias: Value) -> Operator:
    layer = op.layer
    assert isinstance(layer, Conv)
    options = _window(layer) | _by_axis("dilation", layer.dilations)
    if x.rank == 5:
        return Operator("CONV_3D", x, w, bias, **options)
    if op.filter_order != DEPTHWISE_ORDER:
        return Operator("CONV_2D", x, w, bias, version=6 if layer.group > 1 else 1, filter_axis=0, **options)
    options |= {"depth_multiplier": w.type.static_dim(3) // layer.group, "version": 1 + (max(layer.dilations) > 1)}
    return Operator("DEPTHWISE_CONV_2D", x, w, bias, filter_axis=3, **options)


def _resize(layer: Resize, x: Value, sizes: Value) -> Operator:
    corners = layer.coordinate_transformation_mode == "align_corners"
    centres = "half_pixel" in layer.coordinate_transformation_mode
    name = "RESIZE_BILINEAR" if layer.mode == "linear" else "RESIZE_NEAREST_NEIGHBOR"
    version = 3 if centres or (corners and layer.mode != "linear") else 1
    return Operator(name, x, words(sizes), version=version, align_corners=corners, half_pixel_centers=centres)


@tflite.writes(FullyConnected)
def fully_connected(node: Operation[FullyConnected], x: Value, weights: Value, bias: Value) -> Operator:
    keeps_axes = x.rank != 2
    version = 5 if keeps_axes else 1
    return Operator("FULLY_CONNECTED", x, weights, bias, version=version, filter_axis=0, keep_num_dims=keeps_axes)


@tflite.writes(Hybrid)
def hybrid(node: Operation[Hybrid], x: Value, weights: Value, bias: Value) -> Operator:
    operands = x, Scaled(weights, node.op.weights), bias
    options: dict[str, Any] = {"keep_num_dims": x.rank != 2, "asymmetric_quantize_inputs": True}
    return Operator("FULLY_CONNECTED", *operands, version=12, filter_axis=0, **options)


@tflite.writes(MatMul)
def batch_matmul(node: Operation[MatMul], a: Value, b: Value) -> Operator:
    if min(a.rank, b.rank) < 2 or not holds_floats(a):
        raise Unsupported("its factors are not matrices of floats")
    return Operator("BATCH_MATMUL", a, b)


@tflite.writes(Activated)
def activated(node: Operation[Activated], *operands: Value, context: Context) -> Operator:
    operator = described(with_op(node, node.op.layer), context)
    operator.options["activation"] = CLAMPS[node.op.low, node.op.high]
    if operator.name == "TRANSPOSE_CONV":
        operator.version = 4
    return operator
