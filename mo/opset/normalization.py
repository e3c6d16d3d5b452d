"""Normalisations, and the statistics that they rest on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import agree, broadcast, differ
from mo.graph.op import EVERY_OPERAND, Cost, Op
from mo.graph.operation import Value
from mo.graph.types import TensorType, normal_axes, normal_axis
from mo.opset.bases import AlongAxis, ChannelsFirst
from mo.opset.pooling import AveragePool
from mo.utils.error import ShapeError


class Moments(Op):
    """Mean and variance over `axes`, or over all. Reduced axes are dropped, or 1 with `keep_dims`."""

    axes: tuple[int, ...] | None = None
    keep_dims: bool = False
    standard = False

    def reduced(self, rank: int) -> tuple[int, ...]:
        return tuple(range(rank)) if self.axes is None else tuple(sorted(normal_axes(self.axes, rank)))

    def infer(self, x: TensorType) -> tuple[TensorType, TensorType]:
        axes = self.reduced(x.rank)
        shape = [1 if axis in axes else dim for axis, dim in enumerate(x.shape) if self.keep_dims or axis not in axes]
        return x.with_shape(shape), x.with_shape(shape)

    def infer_unranked(self, x: TensorType) -> tuple[TensorType, TensorType]:
        return x.with_shape(None), x.with_shape(None)

    def evaluate(self, x: Array) -> tuple[Any, Any]:
        axes, keep = self.reduced(x.ndim), bool(self.keep_dims)
        return x.mean(axes, np.float64, keepdims=keep), x.var(axes, np.float64, keepdims=keep)

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=2 * x.size)

    def label_axes(self, x: TensorType) -> Axes:
        return Axes.reducing(self.reduced(x.rank), x, self.keep_dims, 2, reordering=Reordering(attribute="axes"))

    def expand(self, g: Builder, x: Value) -> tuple[Value, Value]:
        if not (axes := self.reduced(x.rank)):
            return x, g.Sub(x, x)
        mean = g.ReduceMean(x, axes)
        centred = g.Sub(x, mean)
        variance = g.ReduceMean(g.Mul(centred, centred), axes, keepdims=int(self.keep_dims))
        return mean if self.keep_dims else g.Squeeze(mean, axes), variance


def along_channels(g: Builder, vector: Value, rank: int) -> Value:
    """A vector with one value per channel, shaped to broadcast along axis 1 of a tensor of that rank."""
    return vector if rank <= 2 else g.Reshape(vector, [1, -1] + [1] * (rank - 2))


def _per_channel(vector: Array, rank: int) -> Array:
    return vector.astype(np.float64).reshape(-1, *[1] * (rank - 2))


def _standardised(x: Array, axes: Sequence[int], epsilon: float) -> Any:
    x = x.astype(np.float64)
    return (x - x.mean(tuple(axes), keepdims=True)) / np.sqrt(x.var(tuple(axes), keepdims=True) + epsilon)


class _Norm(Op, abstract=True):
    epsilon: float = 1e-5
    same_dtype = EVERY_OPERAND
    reads_weights = True
    takes_only_floats = True

    def cost(self, x: TensorType, *others: TensorType | None) -> Cost:
        affine = any(tensor is not None and not _is_trivial(tensor, trivial) for tensor, trivial in zip(others, (1, 0)))
        return Cost(flops=(4 if affine else 2) * x.size)


def _is_trivial(tensor: TensorType, number: int) -> bool:
    """Sources without a scale or shift get ones or zeros, since ONNX's ops need the operand."""
    return tensor.constant is not None and bool(np.all(tensor.array == number))


def _affine(g: Builder, x: Value, scale: Value, shift: Value | None = None) -> Value:
    scaled = x if _is_trivial(scale.type, 1) else g.Mul(x, scale)
    return scaled if shift is None or _is_trivial(shift.type, 0) else g.Add(scaled, shift)


class Standardize(_Norm):
    """`(x - mean) / sqrt(variance + epsilon)` over any axes: the step that the other norms share."""

    axes: tuple[int, ...]
    standard = False

    def infer(self, x: TensorType) -> TensorType:
        normal_axes(self.axes, x.rank)
        return x

    def evaluate(self, x: Array) -> Any:
        return _standardised(x, self.axes, self.epsilon)

    def label_axes(self, x: TensorType) -> Axes:
        return Axes.across(self.axes, x, reordering=Reordering(attribute="axes"))

    def expand(self, g: Builder, x: Value) -> Value:
        wide = g.cast(x, np.float32) if x.dtype.itemsize < 4 else x  # squares overflow a narrow type
        centred = g.Sub(wide, g.ReduceMean(wide, self.axes))
        variance = g.ReduceMean(g.Mul(centred, centred), self.axes)
        return g.cast(g.Div(centred, g.Sqrt(g.Add(variance, self.epsilon))), x.dtype)


class _ChannelNorm(_Norm, ChannelsFirst, abstract=True):
    def infer(self, x: TensorType, *vectors: TensorType) -> TensorType:
        if x.rank < 2:
            raise ShapeError("its input needs a batch axis and a channel axis")
        channels = x.shape[1]
        for vector in vectors:
            channels = agree(channels, vector.size, "it does not have one value per channel")
        return x.with_shape((x.shape[0], channels, *x.shape[2:]))

    @staticmethod
    def _scale_and_shift(g: Builder, x: Value, scale: Value, shift: Value) -> Value:
        return _affine(g, x, along_channels(g, scale, x.rank), along_channels(g, shift, x.rank))


class BatchNormalization(_ChannelNorm):
    """Normalises each channel by stored statistics. Operands: x, scale, shift, mean, variance."""

    def evaluate(self, x: Array, *vectors: Array) -> Any:
        scale, shift, mean, variance = (_per_channel(vector, x.ndim) for vector in vectors)
        return (x - mean) / np.sqrt(variance + self.epsilon) * scale + shift

    def expand(self, g: Builder, x: Value, scale: Value, shift: Value, mean: Value, variance: Value) -> Value:
        factor = g.Div(scale, g.Sqrt(g.Add(variance, self.epsilon)))
        return self._scale_and_shift(g, x, factor, g.Sub(shift, g.Mul(mean, factor)))


class InstanceNormalization(_ChannelNorm):
    """Normalises each channel of each sample by its own statistics."""

    def evaluate(self, x: Array, scale: Array, shift: Array) -> Any:
        standard = _standardised(x, range(2, x.ndim), self.epsilon)
        return standard * _per_channel(scale, x.ndim) + _per_channel(shift, x.ndim)

    def expand(self, g: Builder, x: Value, scale: Value, shift: Value) -> Value:
        return self._scale_and_shift(g, g.Standardize(x, axes=range(2, x.rank), epsilon=self.epsilon), scale, shift)


class GroupNormalization(_ChannelNorm):
    """Normalises each group of channels of each sample. Scale and shift are per channel."""

    num_groups: int

    def infer(self, x: TensorType, *vectors: TensorType) -> TensorType:
        result = super().infer(x, *vectors)
        if self.num_groups < 1 or differ(result.shape[1] % self.num_groups, 0):
            raise ShapeError(f"{result.shape[1]} channels cannot be split into {self.num_groups} groups")
        return result

    def evaluate(self, x: Array, scale: Array, shift: Array) -> Any:
        standard = _standardised(x.reshape(len(x), self.num_groups, -1), [2], self.epsilon).reshape(x.shape)
        return standard * _per_channel(scale, x.ndim) + _per_channel(shift, x.ndim)

    def expand(self, g: Builder, x: Value, scale: Value, shift: Value) -> Value:
        standard = g.Standardize(g.Reshape(x, [0, self.num_groups, -1]), axes=[2], epsilon=self.epsilon)
        return self._scale_and_shift(g, g.Reshape(standard, g.Shape(x)), scale, shift)


class _TrailingNorm(_Norm, abstract=True):
    axis: int = -1

    def axes(self, rank: int) -> range:
        return range(normal_axis(self.axis, rank), rank)

    def infer(self, x: TensorType, scale: TensorType, shift: TensorType | None = None) -> TensorType:
        self.axes(x.rank)
        if x.with_shape(broadcast(x.shape, scale.shape, shift.shape if shift else ())).contradicts(x):
            raise ShapeError("its scale or shift is larger than its input")
        return x

    def label_axes(self, x: TensorType, *vectors: TensorType | None) -> Axes:
        return Axes.across(self.axes(x.rank), x, *vectors, broadcasts=True)


class LayerNormalization(_TrailingNorm):
    """Normalises over the axes from `axis` on. Unlike ONNX's, this op has no outputs for the statistics."""

    def evaluate(self, x: Array, scale: Array, shift: Array | None = None) -> Any:
        return _standardised(x, self.axes(x.ndim), self.epsilon) * scale + (0 if shift is None else shift)

    def expand(self, g: Builder, x: Value, scale: Value, shift: Value | None = None) -> Value:
        return _affine(g, g.Standardize(x, axes=self.axes(x.rank), epsilon=self.epsilon), scale, shift)


class RMSNormalization(_TrailingNorm):
    """Divides by the root mean square over the axes from `axis` on."""

    def evaluate(self, x: Array, scale: Array) -> Any:
        power = np.square(x.astype(np.float64)).mean(tuple(self.axes(x.ndim)), keepdims=True)
        return x / np.sqrt(power + self.epsilon) * scale

    def expand(self, g: Builder, x: Value, scale: Value) -> Value:
        wide = g.cast(x, np.float32) if x.dtype.itemsize < 4 else x
        power = g.ReduceMean(g.Pow(wide, g.const(2, wide.dtype)), [axis - x.rank for axis in self.axes(x.rank)])
        return _affine(g, g.cast(g.Div(wide, g.Sqrt(g.Add(power, self.epsilon))), x.dtype), scale)


class LpNormalization(AlongAxis):
    """Divides by the L1 or L2 norm along one axis. A vector of zeros stays as it is."""

    p: int = 2
    takes_only_floats = True

    def infer(self, x: TensorType) -> TensorType:
        if self.p not in (1, 2):
            raise ShapeError(f"its p is {self.p}, not 1 or 2")
        return super().infer(x)

    def evaluate(self, x: Array) -> Any:
        norm = np.linalg.norm(x.astype(np.float64), self.p, self.axis, keepdims=True)
        return x / np.where(norm == 0, 1, norm)

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=2 * x.size)

    def expand(self, g: Builder, x: Value) -> Value:
        norm = (g.ReduceL1 if self.p == 1 else g.ReduceL2)(x, [self.axis])
        return g.Div(x, g.Where(g.Equal(norm, 0), 1, norm))


class LRN(ChannelsFirst):
    """Divides by `(bias + alpha * mean square) ** beta` over `size` neighbouring channels, padded with zeros."""

    alpha: float = 1e-4
    beta: float = 0.75
    bias: float = 1.0
    size: int
    takes_only_floats = True

    def infer(self, x: TensorType) -> TensorType:
        if x.rank < 2 or self.size < 1:
            raise ShapeError("it needs a channel axis and a positive size")
        return x

    @property
    def _pool(self) -> AveragePool:
        pads = ((self.size - 1) // 2, 0, self.size // 2, 0)
        return AveragePool(kernel_shape=(self.size, 1), pads=pads, count_include_pad=1)

    def evaluate(self, x: Array) -> Any:
        power = self._pool.evaluate(np.square(x.astype(np.float64)).reshape(len(x), 1, x.shape[1], -1))
        return x / (self.bias + self.alpha * power.reshape(x.shape)) ** self.beta

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=2 * x.size)

    def expand(self, g: Builder, x: Value) -> Value:
        power = g.apply(self._pool, g.Unsqueeze(g.Reshape(g.Mul(x, x), [0, 0, -1]), [1]))
        divisor = g.Add(g.Mul(g.Reshape(power, g.Shape(x)), self.alpha), self.bias)
        return g.Div(x, g.Pow(divisor, g.const(self.beta, x.dtype)))
