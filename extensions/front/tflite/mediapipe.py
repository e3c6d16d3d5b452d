"""MediaPipe's custom layers."""

import numpy as np

from mo.opset import MaxPool
from mo.plugin import FLOAT32, INT32, Builder, Operation, Unsupported, Value
from mo.toolkit import window_taps

from ...load.tflite.operators import Operator
from ..tf.operands import channels_first, require_rank
from ..tf.windows import convolve_back
from .dialect import activated, is_same, tflite
from .quantization import reordered

# An index is a float, with this much added so that it survives rounding.
_INDEX_MARGIN = 0.1


@tflite.translates("Convolution2DTransposeBias")
def transposed_convolution(
    g: Builder,
    x: Value,
    w: Value,
    bias: Value,
    *,
    node: Operation[Operator],
    padding: str,
    stride_h: int,
    stride_w: int,
) -> Value:
    """The size of a padded result is the file's, as long as that of the input is."""

    def convolve(first: Value) -> Value:
        if not is_same(padding):
            return g.ConvTranspose(first, filters, bias, strides=strides)
        stated, result = node.op.operands[0], node.op.declared[0]
        is_stated = stated and stated.type.dims and stated.type.shape[1:] == x.shape[1:] and result.is_static
        sizes = g.const(result.shape[1:3]) if is_stated and result.dims else g.Mul(g.Shape(first, start=2), strides)
        return convolve_back(g, first, filters, bias, sizes, None, strides=strides)

    filters, strides = reordered(g, w, (3, 0, 1, 2)), (stride_h, stride_w)
    return channels_first(g, x, "NHWC", convolve)


@tflite.translates("MaxPoolingWithArgmax2D")
def pool_with_indices(
    g: Builder,
    x: Value,
    *,
    padding: str,
    stride_h: int,
    stride_w: int,
    filter_height: int,
    filter_width: int,
    activation: str,
) -> tuple[Value, Value]:
    """An index counts through its own window, row by row."""

    def indices(x: Value) -> Value:
        taps = [g.Unsqueeze(tap, [0]) for tap in window_taps(g, op, x, -np.inf)]
        return g.Add(g.cast(g.ArgMax(g.Concat(*taps, axis=0), keepdims=0), FLOAT32), _INDEX_MARGIN)

    auto_pad = "SAME_UPPER" if is_same(padding) else "VALID"
    op = MaxPool(kernel_shape=(filter_height, filter_width), strides=(stride_h, stride_w), auto_pad=auto_pad)
    maxima = channels_first(g, x, "NHWC", lambda x: activated(g, g.apply(op, x), activation))
    return maxima, channels_first(g, x, "NHWC", indices)


@tflite.translates("MaxUnpooling2D", ignores=("padding", "activation"))
def unpool(
    g: Builder, x: Value, indices: Value, *, stride_h: int, stride_w: int, filter_height: int, filter_width: int
) -> Value:
    """Puts each number at its index within a window of zeros."""
    require_rank(x, 4, 4)
    if (stride_h, stride_w) != (filter_height, filter_width):
        raise Unsupported("windows that overlap or leave gaps are not supported")
    places = g.Reshape(g.Range(0, stride_h * stride_w, 1), [stride_h, 1, stride_w, 1])
    is_here = g.Equal(g.Unsqueeze(g.cast(indices, INT32), [2, 4]), g.cast(places, INT32))
    shape = g.Mul(g.Shape(x), [1, stride_h, stride_w, 1])
    return g.Reshape(g.Where(is_here, g.Unsqueeze(x, [2, 4]), 0), shape)
