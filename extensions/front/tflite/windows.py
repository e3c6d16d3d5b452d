"""Convolutions, pools and bilinear resizing, all with the channels last."""

from typing import Any

from mo.plugin import Builder, Operation, ShapeError, Unsupported, Value

from ...load.tflite.operators import Operator
from ..tf.operands import channels_first, wide
from ..tf.windows import convolve_back
from .dialect import activated, is_same, tflite
from .quantization import reordered
from .tensorflow_ops import as_tensorflow

# The axes of each op's filter, in the order that the op set has them in.
_FILTER_AXES = {"CONV_2D": (0, 3, 1, 2), "DEPTHWISE_CONV_2D": (3, 0, 1, 2), "CONV_3D": (4, 3, 0, 1, 2)}
_FILTER_AXES |= {"TRANSPOSE_CONV": (3, 0, 1, 2), "CONV_3D_TRANSPOSE": (4, 3, 0, 1, 2)}


def _steps(
    *,
    stride_h: int,
    stride_w: int,
    stride_d: int | None = None,
    dilation_d: int = 1,
    dilation_h: int = 1,
    dilation_w: int = 1,
    **others: Any,
) -> tuple[str, dict[str, Any]]:
    """The layout of the input, and the strides and dilations of a `Windowed` op."""
    if others:
        raise Unsupported(f"its attribute '{next(iter(others))}' is not supported")
    first = int(stride_d is None)
    strides, dilations = (stride_d, stride_h, stride_w)[first:], (dilation_d, dilation_h, dilation_w)[first:]
    return f"N{'DHW'[first:]}C", {"strides": strides} | ({} if set(dilations) == {1} else {"dilations": dilations})


def _padding(padding: str) -> dict[str, Any]:
    return {"auto_pad": "SAME_UPPER"} if is_same(padding) else {}


@tflite.translates("CONV_2D", "DEPTHWISE_CONV_2D", "CONV_3D", ignores=("depth_multiplier",))
def convolution(
    g: Builder,
    x: Value,
    w: Value,
    bias: Value | None = None,
    *,
    node: Operation[Operator],
    padding: str,
    activation: str,
    **steps: int,
) -> Value:
    """The groups follow from the shapes. Where no count fits, 1 shows the mismatch."""

    def convolve(x: Value) -> Value:
        channels, depth = x.shape[1], filters.type.static_dim(1)
        if not isinstance(channels, int) and node.kind == "DEPTHWISE_CONV_2D":
            channels = filters.type.static_dim(0) // max(node.op.attrs["depth_multiplier"], 1)
        groups = max(channels // depth, 1) if isinstance(channels, int) and depth else 1
        return activated(g, g.Conv(x, filters, bias, group=groups, **window, **_padding(padding)), activation)

    (layout, window), filters = _steps(**steps), reordered(g, w, _FILTER_AXES[node.kind])
    return channels_first(g, x, layout, convolve)


@tflite.translates("TRANSPOSE_CONV", "CONV_3D_TRANSPOSE")
def transposed_convolution(
    g: Builder,
    shape: Value,
    w: Value,
    x: Value,
    bias: Value | None = None,
    *,
    node: Operation[Operator],
    padding: str,
    activation: str,
    **steps: int,
) -> Value:
    (layout, window), filters = _steps(**steps), reordered(g, w, _FILTER_AXES[node.kind])
    if shape.type.static_shape != (len(layout),):
        raise ShapeError(f"the shape of its result must have {len(layout)} sizes")
    sizes = g.Gather(wide(g, shape), range(1, len(layout) - 1))
    before = None if is_same(padding) else [0] * (len(layout) - 2)
    return channels_first(
        g, x, layout, lambda x: activated(g, convolve_back(g, x, filters, bias, sizes, before, **window), activation)
    )


@tflite.translates("MAX_POOL_2D", "AVERAGE_POOL_2D", "L2_POOL_2D")
def pool(
    g: Builder,
    x: Value,
    *,
    node: Operation[Operator],
    padding: str,
    filter_height: int,
    filter_width: int,
    activation: str,
    **steps: int,
) -> Value:
    """L2 is the root of the mean square."""

    def combine(x: Value) -> Value:
        if node.kind == "L2_POOL_2D":
            return g.Sqrt(g.AveragePool(g.Mul(x, x), **window))
        return g.AveragePool(_floats(x), **window) if node.kind == "AVERAGE_POOL_2D" else g.MaxPool(x, **window)

    layout, window = _steps(**steps)
    window |= _padding(padding) | {"kernel_shape": (filter_height, filter_width)}
    return channels_first(g, x, layout, lambda x: activated(g, combine(x), activation))


@tflite.translates("RESIZE_BILINEAR")
def resize(g: Builder, x: Value, size: Value, *, node: Operation[Operator], **placing: bool) -> Value:
    [y] = as_tensorflow(g, node, "ResizeBilinear", _floats(x), size, **placing)
    return g.cast(y, x.dtype)


def _floats(x: Value) -> Value:
    if x.dtype.kind in "iu":
        raise Unsupported("a tensor of integers has no scale")
    return x
