"""Ops that make a tensor from a formula or from random numbers."""

from typing import Any

import numpy as np

from mo.opset import positions
from mo.plugin import FLOAT32, INT64, Builder, Operation, SourceOp, Unsupported, Value

from ...formats.onnx import dtype_of
from .dialect import onnx


@onnx.translates("EyeLike")
def eye_like(g: Builder, x: Value, *, dtype: int = 0, k: int = 0) -> Value:
    rows, columns = positions(g, g.dim(x, 0), trailing=1), positions(g, g.dim(x, 1))
    return g.cast(g.Equal(g.Add(rows, k), columns), dtype_of(dtype) if dtype else x.dtype)


@onnx.translates("MelWeightMatrix")
def mel_weight_matrix(
    g: Builder, bands: Value, length: Value, rate: Value, lowest: Value, highest: Value, *, output_datatype: int = 1
) -> Value:
    """Triangles whose corners are evenly spaced on the mel scale, and then rounded down to whole bins."""
    bands, length = g.cast(bands, INT64), g.cast(length, INT64)
    low, high = (g.Log(g.Add(g.Div(g.cast(hertz, FLOAT32), 700), 1)) for hertz in (lowest, highest))
    count = g.Add(bands, 2)
    mels = g.Add(g.Mul(g.cast(positions(g, count), FLOAT32), g.Div(g.Sub(high, low), g.cast(count, FLOAT32))), low)
    hertz = g.Mul(g.Sub(g.Exp(mels), 1), 700)
    corners = g.Floor(g.Div(g.Mul(hertz, g.cast(g.Add(length, 1), FLOAT32)), g.cast(rate, FLOAT32)))
    left, peak, right = (g.Slice(corners, [start], g.vector(g.Add(bands, start))) for start in range(3))
    offsets = g.Sub(g.cast(positions(g, g.Add(g.Div(length, 2), 1), trailing=1), FLOAT32), peak)
    rise = g.Add(1, g.Div(offsets, g.Max(g.Sub(peak, left), 1)))
    fall = g.Sub(1, g.Div(offsets, g.Max(g.Sub(right, peak), 1)))
    return g.cast(g.Relu(g.Min(rise, fall)), dtype_of(output_datatype))


@onnx.translates("RandomUniformLike", "RandomNormalLike")
def random_like(g: Builder, x: Value, *, node: Operation[SourceOp], dtype: int = 0, **attributes: Any) -> Any:
    return getattr(g, node.kind)(g.cast(x, dtype_of(dtype)) if dtype else x, **attributes)


@onnx.translates("RandomUniform", "RandomNormal")
def random_of_shape(
    g: Builder, *, node: Operation[SourceOp], shape: tuple[int, ...], dtype: int = 1, **attributes: Any
) -> Any:
    return getattr(g, f"{node.kind}Like")(g.Expand(np.zeros((), dtype_of(dtype)), shape), **attributes)


@onnx.translates("Multinomial")
def multinomial(g: Builder, logits: Value, *, dtype: int = 6, sample_size: int = 1, seed: float | None = None) -> Value:
    """A sample's class is the number of cumulative probabilities that a uniform number has passed."""
    bounds = g.Unsqueeze(g.CumSum(g.Softmax(g.cast(logits, FLOAT32), axis=1), 1), [1])
    draws = g.RandomUniformLike(g.ConstantOfShape(g.vector(g.dim(logits, 0), sample_size, 1)), seed=seed)
    passed = g.GreaterOrEqual(g.Mul(draws, g.Slice(bounds, [-1], g.dim(logits, 1), [2])), bounds)
    return g.ReduceSum(g.cast(passed, dtype_of(dtype)), [2], keepdims=0)


@onnx.translates("Dropout", before=10, ignores=("ratio",))
def dropout_with_numeric_mask(
    g: Builder, x: Value, *, node: Operation[SourceOp], is_test: int = 0
) -> tuple[Value, Value]:
    if node.op.version < 7 and not is_test:
        raise Unsupported("it is in training mode")
    return x, g.Expand(g.const(1, x.dtype), g.Shape(x))


@onnx.translates("Dropout", since=10, ignores=("ratio",))
def dropout(
    g: Builder, x: Value, ratio: Value | None = None, training: Value | None = None, *, seed: int | None = None
) -> tuple[Value, Value]:
    if training is None or any(value and value.type.constant and not value.array.any() for value in (ratio, training)):
        return x, g.Expand(True, g.Shape(x))
    dropped = g.Where(training, g.cast(ratio, x.dtype) if ratio else g.const(0.5, x.dtype), 0)
    kept = g.GreaterOrEqual(g.RandomUniformLike(x, seed=None if seed is None else float(seed)), dropped)
    return g.Mul(g.Div(x, g.Sub(1, dropped)), g.cast(kept, x.dtype)), kept
