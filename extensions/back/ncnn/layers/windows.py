"""Matrix products, convolutions, pools and interpolation."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mo.opset import (
    AveragePool,
    Clip,
    Conv,
    ConvTranspose,
    HardSwish,
    LeakyRelu,
    MatMul,
    MaxPool,
    Mish,
    Pool,
    Relu,
    Sigmoid,
    WindowAxis,
    Windowed,
)
from mo.plugin import FLOAT32, Array, Constant, Op, Operation, Unsupported, Value
from mo.toolkit import is_float

from ..formulas import expression
from ..layer import (
    BF16_STORAGE,
    FP16_ARITHMETIC,
    TURNED_OFF,
    Layer,
    Weights,
    ncnn,
    require_no_wrapping,
    size_of,
    vectors,
)
from ..ops import MOST_STEPS, Activated, Interpolate, MatMulByWeights, OnIntegers
from .elementwise import HARD_SWISH

ACTIVATION_CODES: dict[type[Op], int] = {Relu: 1, LeakyRelu: 2, Clip: 3, Sigmoid: 4, Mish: 5, HardSwish: 6}
_SUFFIXES = {1: "1D", 2: "", 3: "3D"}
# What stands for `auto_pad`: in a convolution's padding, and as a pool's mode.
_SAME_PADDING = {"SAME_UPPER": -233, "SAME_LOWER": -234}
_POOL_MODES = {"SAME_UPPER": 2, "SAME_LOWER": 3}
_ROUND_DOWN = 1
_DEQUANTISES, _REQUANTISES = 1, 101
# A channel of smaller weights would need a factor that overflows.
_LEAST_WEIGHT = 1e-20


@ncnn.writes(MatMul)
def matmul(node: Operation, a: Value, b: Value) -> Layer:
    require_no_wrapping(a)
    if not a.rank == b.rank >= 3:
        raise Unsupported("its operands cannot be seen as blobs of matrices")
    return Layer("MatMul", [a, b])


@ncnn.writes(MatMulByWeights)
def inner_product(node: Operation, x: Value, w: Value, bias: Value | None = None) -> Layer:
    require_no_wrapping(x)
    return Layer("InnerProduct", [x], {0: w.shape[0], 1: bias is not None, 2: size_of(w)}, [Weights(w), *vectors(bias)])


def _by_axis(keys: Sequence[int], numbers: Iterable[Any]) -> dict[int, Any]:
    """ncnn's keys go by width, height, depth."""
    return dict(zip(keys, reversed(list(numbers))))


def _layer_name(stem: str, window: Sequence[WindowAxis]) -> str:
    if len(window) not in _SUFFIXES:
        raise Unsupported("ncnn slides windows over at most 3 axes")
    return stem + _SUFFIXES[len(window)]


def has_fixed_padding(window: Sequence[WindowAxis]) -> bool:
    return all(isinstance(amount, int) for axis in window for amount in (axis.before, axis.after))


def _padding(op: Windowed, window: Sequence[WindowAxis]) -> list[tuple[Any, Any]] | None:
    """The amounts before and after each axis, or None where ncnn is to work out those of `auto_pad`."""
    if has_fixed_padding(window):
        return [(axis.before, axis.after) for axis in window]
    misplaces_depth = len(window) == 3 and op.auto_pad == "SAME_LOWER"  # ncnn pads that axis as for SAME_UPPER
    if isinstance(op, ConvTranspose) or misplaces_depth or any(axis.extent < axis.stride for axis in window):
        raise Unsupported("its padding depends on a dynamic size")
    return None


def _faulty_modes(op: Conv | ConvTranspose, window: Sequence[WindowAxis], x: Value, y: Value) -> int:
    """The 16-bit modes in which ncnn gets this convolution wrong."""
    if op.group == 1 or len(window) != 2:
        return 0
    if not op.group == x.shape[1] == y.shape[1]:  # on x86, each group takes its FP32 input for bfloat16
        return BF16_STORAGE
    # On ARM, the code for these depthwise windows reads a wrong pixel at the end of some widths.
    halves = isinstance(op, Conv) and all((axis.kernel, axis.dilation, axis.stride) == (3, 1, 2) for axis in window)
    return FP16_ARITHMETIC if halves and op.group % 8 == 0 and y.shape[-1] % 4 not in (0, 1) else 0


@ncnn.writes(Conv, ConvTranspose)
def convolution(node: Operation, x: Value, w: Value, bias: Value | None = None) -> Layer:
    op: Conv | ConvTranspose = getattr(node.op, "layer", node.op)
    window, transposed = op.window(x.shape[2:], w.type.static_shape[2:]), isinstance(op, ConvTranspose)
    name = _layer_name(("Deconvolution" if transposed else "Convolution") + "DepthWise" * (op.group > 1), window)
    parameters = {0: node.output.shape[1], 5: bias is not None, 6: size_of(w)} | ({7: op.group} if op.group > 1 else {})
    parameters |= _by_axis((1, 11, 21), (axis.kernel for axis in window))
    parameters |= _by_axis((2, 12, 22), (axis.dilation for axis in window))
    parameters |= _by_axis((3, 13, 23), (axis.stride for axis in window))
    if (pads := _padding(op, window)) is None:
        parameters[4] = _SAME_PADDING[op.auto_pad]
    else:
        if min(before if transposed else min(before, after) for before, after in pads) < 0:
            raise Unsupported("its padding is negative")
        parameters |= _by_axis((4, 14, 24), (before for before, _ in pads))
        parameters |= _by_axis((15, 16, 17), (max(after, 0) for _, after in pads))
        parameters |= _by_axis((18, 19, 20), (max(-after, 0) for _, after in pads)) if transposed else {}

    if faulty := _faulty_modes(op, window, x, node.output):
        parameters[TURNED_OFF] = faulty

    def outputs_first(weights: Array) -> Array:
        return weights.reshape(op.group, -1, *weights.shape[1:]).swapaxes(1, 2)

    return Layer(name, [x], parameters, [Weights(w, arrange=outputs_first if transposed else None), *vectors(bias)])


@ncnn.writes(Activated)
def activated(node: Operation[Activated], *operands: Value) -> Layer:
    layer = (inner_product if isinstance(node.op.layer, MatMulByWeights) else convolution)(node, *operands)
    function = node.op.activation
    numbers = HARD_SWISH if isinstance(function, HardSwish) else (*node.op.bounds, *function.attributes.values())
    layer.parameters |= {9: ACTIVATION_CODES[type(function)]} | ({10: list(map(float, numbers))} if numbers else {})
    return layer


@ncnn.writes(OnIntegers)
def on_integers(node: Operation[OnIntegers], x: Value, w: Value, bias: Value | None = None) -> Layer:
    """ncnn's scales are the factors that give integers."""
    op = node.op
    plain: Operation[Any] = Operation(node.id, op.layer, node.lineage)
    plain.inputs, plain.outputs = node.inputs, node.outputs
    if isinstance(op.layer, Activated):
        layer = activated(plain, *node.operands)
    else:
        layer = (inner_product if isinstance(op.layer, MatMulByWeights) else convolution)(plain, x, w, bias)
    stored = w.producer.op.constant

    def factors(numbers: Array) -> Array:
        largest = np.abs(numbers).reshape(len(numbers), -1).max(1)
        return np.asarray(MOST_STEPS / np.where(largest > _LEAST_WEIGHT, largest, 1))

    def integers(numbers: Array) -> Array:
        return np.asarray(np.rint(numbers.reshape(len(numbers), -1) * factors(numbers)[:, None]))

    ends = [Constant.of([1 / scale], FLOAT32) for scale in (op.scale, op.result_scale) if scale]
    scales = [Constant.deferred(FLOAT32, stored.shape[:1], factors, stored), *ends]
    layer.parameters[8] = _REQUANTISES if op.result_scale else _DEQUANTISES
    layer.weights = [
        Weights(stored, arrange=integers, dtype=np.dtype(np.int8)),
        *vectors(bias),
        *(Weights(each, tagged=False) for each in scales),
    ]
    return layer


@ncnn.writes(MaxPool, AveragePool)
def pool(node: Operation[Pool], x: Value) -> Layer:
    op, window = node.op, node.op.window(x.shape[2:], node.op.kernel_shape)
    name, averages = _layer_name("Pooling", window), isinstance(op, AveragePool)
    if any(axis.extent > axis.kernel for axis in window):
        raise Unsupported("ncnn's pools have no dilation")
    counts_padding = bool(op.attributes.get("count_include_pad"))
    parameters: dict[int, Any] = {0: averages, 6: counts_padding}
    parameters |= _by_axis((1, 11, 21), op.kernel_shape) | _by_axis((2, 12, 22), (axis.stride for axis in window))
    if (pads := _padding(op, window)) is None:
        if averages and not counts_padding:
            raise Unsupported("ncnn would count its padding")
        return Layer(name, [x], parameters | {5: _POOL_MODES[op.auto_pad]})
    if op.ceil_mode or min(map(min, pads)) < 0 or (averages and not is_float(x.dtype)):
        raise Unsupported("ncnn would round or pad it in another way")
    parameters |= _by_axis((3, 13, 23), (before for before, _ in pads))
    return Layer(name, [x], parameters | _by_axis((14, 15, 16), (after for _, after in pads)) | {5: _ROUND_DOWN})


@ncnn.writes(Interpolate)
def interp(node: Operation[Interpolate], *operands: Value) -> Layer:
    op = node.op
    parameters = {0: 1 + ("nearest", "linear", "cubic").index(op.mode), 6: op.align_corners}
    if all(isinstance(size, int) for size in op.sizes):
        # Even where there is no height, one of 0 would make ncnn ignore the width.
        return Layer("Interp", operands, parameters | {3: 1} | _by_axis((4, 3), op.sizes))
    return Layer("Interp", operands, {**parameters, 9: expression(op.sizes[::-1], operands)})
