"""Activations and norms that TensorFlow has no op for, or defines otherwise."""

from mo.plugin import Builder, Value
from mo.toolkit import affine

from .dialect import activated, tflite

# L2_NORMALIZATION divides by at least this.
_LEAST_LENGTH = 1e-6


@tflite.translates("RELU_N1_TO_1")
def clip_around_zero(g: Builder, x: Value) -> Value:
    return g.Clip(x, -1, 1)


@tflite.translates("RELU_0_TO_1")
def clip_to_unit(g: Builder, x: Value) -> Value:
    return g.Clip(x, 0, 1)


@tflite.translates("PRELU")
def prelu(g: Builder, x: Value, slope: Value) -> Value:
    return g.PRelu(x, slope)


@tflite.translates("HARD_SWISH")
def hard_swish(g: Builder, x: Value) -> Value:
    return g.HardSwish(x)


@tflite.translates("GELU")
def gelu(g: Builder, x: Value, *, approximate: bool) -> Value:
    return g.Gelu(x, approximate="tanh" if approximate else "none")


@tflite.translates("SOFTMAX")
def softmax(g: Builder, x: Value, *, beta: float) -> Value:
    return g.Softmax(affine(g, x, beta))


@tflite.translates("L2_NORMALIZATION")
def unit_length(g: Builder, x: Value, *, activation: str) -> Value:
    return activated(g, g.L2Normalize(x, axes=[x.rank - 1], epsilon=_LEAST_LENGTH**2), activation)


@tflite.translates("LOCAL_RESPONSE_NORMALIZATION")
def local_response_norm(g: Builder, x: Value, *, radius: int, bias: float, alpha: float, beta: float) -> Value:
    from ..tf import layers

    return layers.local_response_norm(g, x, depth_radius=radius, bias=bias, alpha=alpha, beta=beta)


@tflite.translates("FAKE_QUANT")
def fake_quantize(g: Builder, x: Value, *, min: float, max: float, num_bits: int, narrow_range: bool) -> Value:
    from ..tf import quantization

    return quantization.fake_quantize(g, x, g.const(min), g.const(max), num_bits=num_bits, narrow_range=narrow_range)
