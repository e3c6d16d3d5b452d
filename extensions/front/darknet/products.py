"""Convolutions, fully connected layers, and the norm that either may have."""

from collections.abc import Sequence

from mo.plugin import Builder, ShapeError, Unsupported, Value
from mo.toolkit import differ, product

from .activations import OF_CONVOLUTIONS, activate
from .dialect import darknet, refuse_options, require_multiple
from .sampling import blur

_NORM_EPSILON = 1e-5
# The weights show these, or have been put in order by them.
_STORAGE = ("batch_normalize", "cbn", "filters", "flipped", "output", "share_index")
_TRAINING = "angle assisted_excitation dot grad_centr reverse rotate stretch stretch_sway sway".split()


def require_weights(arrays: Sequence[Value]) -> Sequence[Value]:
    if not arrays:
        raise Unsupported("its weights cannot be found, since it is not known what a layer before it stores")
    return arrays


def _normalised(g: Builder, x: Value, biases: Value, scales: Value, means: Value, variances: Value) -> Value:
    return g.BatchNormalization(x, scales, biases, means, variances, epsilon=_NORM_EPSILON)


@darknet.translates("batchnorm")
def batchnorm(g: Builder, x: Value, *arrays: Value) -> Value:
    return _normalised(g, x, *require_weights(arrays))


@darknet.translates("convolutional", ignores=(*_STORAGE, *_TRAINING, "bin_output"))
def convolutional(
    g: Builder,
    x: Value,
    *arrays: Value,
    size: int = 1,
    groups: int = 1,
    stride: int = 1,
    stride_x: int | None = None,
    stride_y: int | None = None,
    dilation: int = 1,
    pad: int = 0,
    padding: int = 0,
    antialiasing: int = 0,
    activation: str = "logistic",
    binary: int = 0,
    xnor: int = 0,
    coordconv: int = 0,
) -> Value:
    """`pad` is a switch, and `padding` an amount."""
    refuse_options(binary=binary, xnor=xnor, coordconv=coordconv)
    weights, biases, *norm = require_weights(arrays)
    groups, strides = max(groups, 1), (stride_y or stride, stride_x or stride)
    own_strides = (1, 1) if antialiasing else strides
    padding, dilation = size // 2 if pad else padding, dilation if size > 1 else 1
    require_multiple("channels", groups, x.shape[1])
    # In these two cases Darknet reads its input with rows of the wrong length.
    if dilation > 1 and 2 * padding != size - 1:
        raise Unsupported("Darknet computes a dilated convolution properly only with an odd size and pad=1")
    if size == own_strides[1] == 1 and (padding or own_strides[0] > 1):
        raise Unsupported("Darknet does not properly compute a 1x1 convolution with padding, or with only a stride_y")
    if padding < 0:
        raise ShapeError("its padding cannot be negative")
    pads, dilations = [padding * dilation] * 4, [dilation] * 2
    y = g.Conv(x, weights, None if norm else biases, group=groups, strides=own_strides, pads=pads, dilations=dilations)
    y = activate(g, _normalised(g, y, biases, *norm) if norm else y, activation, OF_CONVOLUTIONS)
    return blur(g, y, antialiasing, strides) if antialiasing else y


@darknet.translates("connected", ignores=_STORAGE)
def connected(g: Builder, x: Value, *arrays: Value, activation: str = "logistic") -> Value:
    """Its result is an image of one pixel."""
    weights, biases, *norm = require_weights(arrays)
    if differ(size := product(x.shape[1:]), weights.shape[1]):
        raise ShapeError(f"its weights are for {weights.shape[1]} numbers, but its input has {size}")
    y = g.Gemm(g.Flatten(x), weights, None if norm else biases, transB=1)
    return g.Unsqueeze(activate(g, _normalised(g, y, biases, *norm) if norm else y, activation), [2, 3])
