"""Simulated quantisation, and weights that are stored quantised."""

import numpy as np

from mo.plugin import FLOAT32, Builder, DType, Unsupported, Value
from mo.toolkit import normal_axis

from .dialect import tf


@tf.translates("FakeQuantWithMinMaxVars", "FakeQuantWithMinMaxVarsPerChannel")
def fake_quantize(
    g: Builder, x: Value, low: Value, high: Value, *, num_bits: int = 8, narrow_range: bool = False
) -> Value:
    """The range is first nudged so that it holds 0 exactly. Halves round up."""
    levels = 2**num_bits - 1 - narrow_range
    span = g.Sub(high, low)
    span = g.Where(g.Equal(span, 0), np.finfo(np.float32).tiny * levels, span)
    step = g.Div(span, levels)
    zero = g.Floor(g.Add(g.Clip(g.Neg(g.Div(low, step)), 0, levels), 0.5))
    low, high = g.Mul(g.Neg(zero), step), g.Mul(g.Sub(levels, zero), step)
    level = g.Floor(g.Add(g.Add(g.Mul(g.Max(g.Min(x, high), low), g.Reciprocal(step)), zero), 0.5))
    return g.Mul(g.Sub(level, zero), step)


@tf.translates("FakeQuantWithMinMaxArgs")
def fake_quantize_by_attributes(
    g: Builder, x: Value, *, min: float = -6.0, max: float = 6.0, num_bits: int = 8, narrow_range: bool = False
) -> Value:
    return fake_quantize(g, x, g.const(min), g.const(max), num_bits=num_bits, narrow_range=narrow_range)


def _along(g: Builder, x: Value, axis: int, *bounds: Value) -> list[Value]:
    """Bounds for each entry of an axis, or with -1 for the whole tensor, shaped to broadcast against it."""
    trailing = 0 if axis == -1 else x.rank - 1 - normal_axis(axis, x.rank)
    return [g.Unsqueeze(bound, range(1, trailing + 1)) if trailing else bound for bound in bounds]


@tf.translates("QuantizeAndDequantizeV2", "QuantizeAndDequantizeV4")
def round_to_levels(
    g: Builder,
    x: Value,
    low: Value,
    high: Value,
    *,
    signed_input: bool = True,
    num_bits: int = 8,
    range_given: bool = False,
    round_mode: str = "HALF_TO_EVEN",
    narrow_range: bool = False,
    axis: int = -1,
) -> Value:
    """The levels are even around 0, and as fine as lets them cover the range."""
    if range_given:
        low, high = _along(g, x, axis, low, high)
    else:
        others = [other for other in range(x.rank) if other != axis]
        low, high = g.ReduceMin(x, others, noop_with_empty_axes=1), g.ReduceMax(x, others, noop_with_empty_axes=1)
    most = 2 ** (num_bits - signed_input) - 1
    least = narrow_range - most - 1 if signed_input else 0
    from_low, from_high = (
        g.Where(g.Greater(g.Mul(bound, level), 0), g.Div(level, bound), np.finfo(x.dtype).max)
        for bound, level in ((low, least), (high, most))
    )
    scale = g.Min(from_low, from_high)
    scaled = g.Clip(g.Mul(x, scale), least, most)
    return g.Div(g.Round(scaled) if round_mode == "HALF_TO_EVEN" else g.Floor(g.Add(scaled, 0.5)), scale)


@tf.translates("Dequantize")
def dequantize(
    g: Builder,
    x: Value,
    low: Value,
    high: Value,
    *,
    mode: str = "MIN_COMBINED",
    narrow_range: bool = False,
    axis: int = -1,
    dtype: DType = FLOAT32,
) -> Value:
    if x.dtype.itemsize > 2:
        raise Unsupported("only 8 and 16 bits are supported")
    levels, (low, high) = np.iinfo(x.dtype), _along(g, x, axis, low, high)
    if mode == "SCALED":
        step = g.Div(high, levels.max)
        step = g.Max(g.Div(low, levels.min + narrow_range), step) if levels.min else step
        return g.cast(g.Mul(g.cast(x, FLOAT32), step), dtype)
    step = g.Div(g.Sub(high, low), levels.max - levels.min)
    if mode == "MIN_FIRST":  # the least value is itself rounded to a step
        steps = g.Div(low, step)
        low = g.Where(g.Equal(step, 0), low, g.Mul(g.Mul(g.Sign(steps), g.Floor(g.Add(g.Abs(steps), 0.5))), step))
    return g.cast(g.Add(g.Mul(g.cast(x, FLOAT32), step), g.Sub(low, g.Mul(step, levels.min))), dtype)
