"""ONNX's own ops. An attribute of None is left out, and the runtime vetoes what an opset lacks."""

from typing import Any

import numpy as np

from ..case import Tensor
from ..draft import need
from ..onnx_source import OnnxDraft
from .book import Book

ONNX = Book()
recipe = ONNX.recipe


@recipe(4)
def activation(d: OnnxDraft, x: Tensor) -> Tensor:
    name = d.pick(*"LeakyRelu HardSigmoid Elu Celu ThresholdedRelu HardSwish Mish Gelu Clip Clip PRelu PRelu".split())
    if name == "Clip":
        return d.op(name, x, min=d.pick(None, 0.0, -0.5), max=d.pick(None, 6.0, 0.75), exact=True)
    if name == "PRelu":
        slope = d.constant_for(x)
        need(all(np.broadcast_shapes(value.shape, slope.shape) == value.shape for value in x.values))
        return d.op(name, x, slope)
    return d.op(name, x, alpha=None if name in ("HardSwish", "Mish", "Gelu") else d.pick(None, 0.25, 1.5))


@recipe(3, "i")
def remainder(d: OnnxDraft, x: Tensor) -> Tensor:
    return d.op("Mod", x, d.constant_for(x, positive=True), fmod=d.pick(0, 1))


@recipe(2)
def softmax(d: OnnxDraft, x: Tensor) -> Tensor:
    return d.op(d.pick("Softmax", "Softmax", "LogSoftmax"), x, axis=d.axis(x))


@recipe(1)
def other_reduction(d: OnnxDraft, x: Tensor) -> Tensor:
    return d.reduce(d.pick("L1", "L2", "SumSquare", "LogSumExp"), x, d.axes(x), d.chance())


@recipe(2)
def along_an_axis(d: OnnxDraft, x: Tensor) -> Tensor:
    axis, name = d.axis(x), d.pick("ArgMax", "ArgMin", "TopK", "CumSum", "Trilu", "GatherElements")
    if name == "TopK":
        return d.op(name, x, [d.random.randint(1, x.least(axis))], axis=axis, largest=d.pick(None, 0), exact=True)
    if name == "CumSum":
        return d.op(name, x, axis, exclusive=d.pick(0, 1), reverse=d.pick(0, 1))
    if name == "Trilu":
        return d.op(name, x, d.pick(-1, 0, 1), upper=d.pick(0, 1), exact=True)
    if name == "GatherElements":
        return d.op(name, x, d.op("ArgMax", d.partner(x), axis=axis), axis=axis, exact=True)
    return d.op(name, x, axis=axis, keepdims=d.pick(0, 1), select_last_index=d.pick(None, None, 1))


@recipe(4)
def normalisation(d: OnnxDraft, x: Tensor) -> Tensor:
    name = d.pick("Batch", "Batch", "Batch", "Instance", "Layer", "Group", "RMS", "Lp", "LRN")
    if name == "Lp":
        return d.op("LpNormalization", x, axis=d.axis(x), p=d.pick(1, 2))
    if name in ("Layer", "RMS"):
        axis = d.pick(-1, d.axis(x))
        shape = [d.fixed(x, each) for each in range(x.rank)[axis:]]
        shift = d.weights(*shape) if name == "Layer" and d.chance() else None
        return d.op(f"{name}Normalization", x, d.weights(*shape), shift, axis=axis, epsilon=1e-2)
    channels = d.fixed(x, 1)
    if name == "LRN":
        return d.op(name, x, size=d.pick(1, 3, 5), alpha=0.5, beta=d.pick(0.5, 0.75), bias=d.pick(1.0, 2.0))
    statistics = [d.weights(channels), d.weights(channels, positive=True)] if name == "Batch" else []
    groups = d.pick(1, 2, channels) if name == "Group" else None
    need(name != "Group" or d.source.opset >= 21)
    vectors = d.weights(channels), d.weights(channels), *statistics
    return d.op(f"{name}Normalization", x, *vectors, epsilon=1e-2, num_groups=groups)


def _window(d: OnnxDraft, x: Tensor, dilates: bool) -> dict[str, Any]:
    need(3 <= x.rank <= 5)
    count = x.rank - 2
    kernel = [d.pick(1, 2, 3, 3) for _ in range(count)] if d.chance(0.75) else [1] * count
    window = {"kernel_shape": kernel, "strides": d.ints(1, d.pick(1, 2, 3), count)}
    if d.chance(0.25):
        return window | {"auto_pad": d.pick("SAME_UPPER", "SAME_LOWER", "VALID")}
    dilations = d.ints(1, 2, count) if dilates and d.chance(0.3) else None
    return window | {"pads": [d.random.randrange(size) for size in kernel * 2], "dilations": dilations}


def _require_fit(x: Tensor, window: dict[str, Any]) -> None:
    """Runtimes differ on a window that is larger than its padded input, and on padding that would be negative."""
    count = x.rank - 2
    pads, dilations = window.get("pads", [0] * 2 * count), window.get("dilations") or [1] * count
    for axis, (size, stride) in enumerate(zip(window["kernel_shape"], window["strides"])):
        if window.get("auto_pad", "").startswith("SAME"):
            need(stride <= size)
        else:
            need(x.least(2 + axis) + pads[axis] + pads[count + axis] > (size - 1) * dilations[axis])


@recipe(9)
def convolution(d: OnnxDraft, x: Tensor) -> Tensor:
    window, channels = _window(d, x, True), d.fixed(x, 1)
    group = d.pick(1, 1, channels, 2 - channels % 2)
    filters = d.pick(1, 2, 3, 4, 8, 16) if group == 1 else d.pick(1, 1, 2)
    bias = d.pick(None, d.weights(filters * group))
    if d.chance(0.7):
        _require_fit(x, window)
        weights = d.weights(filters * group, channels // group, *window["kernel_shape"])
        return d.op("Conv", x, weights, bias, group=group, **window)
    if "auto_pad" in window:
        _require_fit(x, window)
    elif d.chance(0.3):
        window["output_padding"] = [d.random.randrange(stride) for stride in window["strides"]]
    return d.op("ConvTranspose", x, d.weights(channels, filters, *window["kernel_shape"]), bias, group=group, **window)


@recipe(5)
def pool(d: OnnxDraft, x: Tensor) -> Tensor:
    name = d.pick("MaxPool", "AveragePool")
    window = _window(d, x, True)
    if d.chance(0.25):
        return d.op(f"Global{name}", x, exact=name == "MaxPool")
    _require_fit(x, window)
    if window.get("dilations"):  # no window may hold nothing but padding
        need(all(x.least(2 + axis) >= step for axis, step in enumerate(window["dilations"])))
    window["ceil_mode"] = d.pick(0, 0, 1) if "pads" in window else None
    counts_padding = d.pick(0, 1) if name == "AveragePool" else None
    return d.op(name, x, count_include_pad=counts_padding, exact=name == "MaxPool", **window)


@recipe(4)
def resize(d: OnnxDraft, x: Tensor) -> Tensor:
    need(3 <= x.rank <= 5 and d.source.opset >= 13)
    mode = d.pick("nearest", "nearest", "linear", "linear", "cubic")
    if d.chance():
        target = {"scales": [1.0, 1.0, *(d.pick(1.0, 2.0, 2.0, 0.5, 1.5, 3.0) for _ in x.shape[2:])]}
    else:
        sizes, kept = d.ints(1, 9, x.rank - 2), x.shape[:2]
        target = {"sizes": d.concat([d.size(x, 0), d.size(x, 1), sizes], 0) if None in kept else [*kept, *sizes]}
    corners = d.pick("half_pixel", "asymmetric", "align_corners", "pytorch_half_pixel")
    rounding = d.pick(None, "floor", "ceil", "round_prefer_ceil") if mode == "nearest" else None
    attributes = {"mode": mode, "coordinate_transformation_mode": corners, "nearest_mode": rounding}
    return d.op("Resize", x, exact=mode == "nearest", **target, **attributes)


@recipe(3, "fib")
def slicing(d: OnnxDraft, x: Tensor) -> Tensor:
    axes = d.axes(x)
    forward = [(d.pick(0, 0, 1, -2), d.pick(2**63 - 1, -1, 2, 3), d.pick(1, 1, 2, 3)) for _ in axes]
    bounds = [each if d.chance(0.85) else (d.pick(-1, 2), d.pick(-(2**63), 0), d.pick(-1, -2)) for each in forward]
    starts, ends, steps = zip(*bounds)
    return d.op("Slice", x, starts, ends, axes, steps, exact=True)


@recipe(2, "fi")
def split(d: OnnxDraft, x: Tensor) -> Tensor:
    axis = d.axis(x)
    if d.source.opset >= 18 and d.chance():
        return d.op("Split", x, axis=axis, num_outputs=2, exact=True)
    size = d.fixed(x, axis)
    first = d.random.randint(1, size)
    return d.op("Split", x, axis=axis, split=[first, size - first], exact=True)


@recipe(3)
def padding(d: OnnxDraft, x: Tensor) -> Tensor:
    mode, axes = d.pick("constant", "constant", "reflect", "edge", "wrap"), [axis % x.rank for axis in d.axes(x)]
    need(d.source.opset >= (19 if mode == "wrap" else 11))
    least = d.pick(0, 0, -1) if mode == "constant" else 0
    pads = [
        d.random.randint(least, min(2, x.least(axis) - (mode == "reflect"))) * (axis in axes)
        for axis in [*range(x.rank)] * 2
    ]
    return d.op("Pad", x, pads, d.pick(None, 0.0, 1.5) if mode == "constant" else None, mode=mode, exact=True)


@recipe(2, "fib")
def fewer_axes(d: OnnxDraft, x: Tensor) -> Tensor:
    ones = [axis for axis in d.free_axes(x) if x.shape[axis] == 1]
    if ones and d.chance(0.8):
        return d.op("Squeeze", x, axes=[d.pick(*ones)], exact=True)
    return d.op("Flatten", x, axis=1 if d.spares_batch else d.axis(x), exact=True)


@recipe(2)
def blocks(d: OnnxDraft, x: Tensor) -> Tensor:
    need(x.rank == 4)
    if d.fixed(x, 1) % 4:
        return d.op("SpaceToDepth", x, blocksize=2, exact=True)
    return d.op("DepthToSpace", x, blocksize=2, mode=d.pick(None, "CRD"), exact=True)


@recipe(4)
def gemm(d: OnnxDraft, x: Tensor) -> Tensor:
    need(x.rank == 2)
    first, second, width = 0 if d.spares_batch else d.pick(0, 1), d.pick(0, 1), d.pick(1, 3, 8)
    weights = d.weights(*[d.fixed(x, 1 - first), width][:: -1 if second else 1])
    factors = {"alpha": d.pick(None, 0.5), "beta": d.pick(None, 2.0)}
    return d.op(
        "Gemm", x, weights, d.weights(*d.pick((), (width,), (1, width))), transA=first, transB=second, **factors
    )


@recipe(2)
def recurrent(d: OnnxDraft, x: Tensor) -> Tensor:
    need(x.rank == 3)
    (name, gates), hidden = d.pick(("RNN", 1), ("GRU", 3), ("LSTM", 4)), d.pick(1, 3, 4)
    direction = d.pick("forward", "forward", "reverse", "bidirectional")
    rows = (1 + (direction == "bidirectional"), gates * hidden)
    bias = d.pick(None, d.weights(rows[0], 2 * rows[1]))
    steps = d.transpose(x, [1, 0, 2]) if d.spares_batch else x
    operands = steps, d.weights(*rows, d.fixed(x, 2)), d.weights(*rows, hidden), bias
    resets_late = d.pick(0, 1) if name == "GRU" else None
    y = d.op(name, *operands, hidden_size=hidden, direction=direction, linear_before_reset=resets_late)
    if y.rank == 4 and rows[0] == 1:
        y = d.op("Squeeze", y, axes=[1], exact=True)
    return d.transpose(y, [1, 0, 2] if y.rank == 3 else [2, 0, 1, 3]) if d.spares_batch else y


@recipe(1)
def scattering(d: OnnxDraft, x: Tensor) -> Tensor:
    axis, reduction = d.axis(x), d.pick(None, None, "add", "max")
    if d.spares_batch or d.chance():
        updates = d.reduce("Mean", x, [axis], True)
        return d.op("ScatterElements", x, d.op("ArgMax", x, axis=axis), updates, axis=axis, reduction=reduction)
    rows = [[d.random.randrange(-x.least(0), x.least(0))]]
    return d.op("ScatterND", x, rows, d.op("Neg", d.op("GatherND", x, rows, exact=True)), reduction=reduction)
