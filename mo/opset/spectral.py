"""Fourier transforms. A signal's last axis holds a real number, or a real and an imaginary part."""

from __future__ import annotations

from typing import Any

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, highest, unknown, unknown_shape
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import INT64, TensorType, normal_axis
from mo.utils.error import NotKnown, ShapeError, Unsupported


def _fast_transform_cost(signals: Dim, length: Dim) -> Cost:
    """The customary 5 n log2(n) for each signal."""
    if not isinstance(length, int):
        raise NotKnown("the length of the transform is not known")
    return Cost(flops=signals * 5 * length * (length - 1).bit_length())


class DFT(Op):
    """Operands: the signal, a length to pad or cut it to, and the axis, by default the last before the parts.

    With `onesided`, the signal is real and the spectrum has only its first half.
    """

    inverse: int = 0
    onesided: int = 0

    def _length(self, size: Dim, length: TensorType | None) -> Dim:
        return length.as_shape[0] if length else 2 * (size - 1) if self.inverse and self.onesided else size

    def infer(self, x: TensorType, length: TensorType | None = None, axis: TensorType | None = None) -> TensorType:
        if x.rank < 2 or (isinstance(x.shape[-1], int) and x.shape[-1] not in (1, 2)):
            raise ShapeError("the last axis of its signal must hold one or two parts")
        if self.onesided and x.shape[-1] == (1 if self.inverse else 2):
            raise ShapeError("a one-sided transform leads from a real signal to a complex spectrum, or back")
        dims = [*x.shape[:-1], 1 if self.inverse and self.onesided else 2]
        if length is None and not self.onesided:
            return x.with_shape(dims)
        if axis is not None and axis.constant is None:
            return x.with_shape((*unknown_shape(x.rank - 1), dims[-1]))
        along = normal_axis(axis.ints[0] if axis else -2, x.rank)
        size = self._length(dims[along], length)
        dims[along] = size // 2 + 1 if self.onesided and not self.inverse else size
        return x.with_shape(dims)

    def evaluate(self, x: Array, length: Array | None = None, axis: Array | None = None) -> Any:
        parts = x.astype(np.float64)
        signal = parts[..., 0] if x.shape[-1] == 1 else parts[..., 0] + 1j * parts[..., 1]
        transform = getattr(np.fft, "i" * bool(self.inverse) + "r" * bool(self.onesided) + "fft")
        y = transform(signal, None if length is None else length.item(), (-2 if axis is None else axis.item()) % x.ndim)
        return np.stack([y.real, y.imag], -1) if np.iscomplexobj(y) else y[..., None]

    def cost(self, x: TensorType, length: TensorType | None = None, axis: TensorType | None = None) -> Cost:
        size = x.shape[axis.ints[0] if axis else -2]
        return _fast_transform_cost(x.size // (size * x.shape[-1]), self._length(size, length))

    def label_axes(self, x: TensorType, length: TensorType | None = None, axis: TensorType | None = None) -> Axes:
        return Axes.across([axis.ints[0] if axis else -2, -1], x)

    def expand(self, g: Builder, x: Value, length: Value | None = None, axis: Value | None = None) -> Value:
        """In terms of a transform with no length, or else of a two-sided one."""

        def fitted(x: Value, size: Value) -> Value:
            kept = g.Slice(x, [0], size, axes)
            return g.Pad(kept, g.vector(0, g.Sub(size, g.Gather(g.Shape(kept), axes))), None, axes)

        axes = g.vector(axis or -2)
        size = g.Gather(g.Shape(x), axes)
        if self.inverse and self.onesided:
            whole = g.vector(length) if length else g.Mul(g.Sub(size, 1), 2)
            # Each frequency but the first and the middle one also stands for its mirror image.
            ends = g.Add(g.Div(whole, 2), 1), g.Div(g.Add(whole, 1), 2), [1]
            kept, mirrored, first = (fitted(g.Slice(x, [0], end, axes), whole) for end in ends)
            return g.Slice(g.DFT(g.Sub(g.Add(kept, mirrored), first), None, axis, inverse=1), [0], [1], [-1])
        if length is not None:
            return g.apply(self, fitted(x, g.vector(length)), None, axis)
        if not self.onesided:
            raise Unsupported("it has no simpler form")
        return g.Slice(g.DFT(x, None, axis), [0], g.Add(g.Div(size, 2), 1), axes)


class STFT(Op):
    """Transforms overlapping frames of a signal `[batch, samples, parts]`.

    Operands: the signal, the step between frames, a window to multiply by, and the length of a frame.
    """

    onesided: int = 1
    same_dtype = (0, 2)

    @staticmethod
    def _frame_length(x: TensorType, window: TensorType | None = None, length: TensorType | None = None) -> Dim:
        return window.shape[0] if window else length.as_shape[0] if length else x.shape[1]

    def infer(self, x: TensorType, step: TensorType, *framing: TensorType | None) -> TensorType:
        length = self._frame_length(x, *framing)
        if x.rank not in (2, 3) or highest(step.elements[0]) < 1 or highest(x.shape[1] - length) < 0:
            raise ShapeError("it needs a batch of signals that are at least a frame long, and a positive step")
        frames = (x.shape[1] - length) // step.ints[0] + 1 if step.constant else unknown()
        return x.with_shape((x.shape[0], frames, length // 2 + 1 if self.onesided else length, 2))

    def infer_unranked(self, x: TensorType, *others: TensorType | None) -> TensorType:
        return x.with_shape((*unknown_shape(3), 2))

    def evaluate(self, x: Array, step: Array, window: Array | None = None, length: Array | None = None) -> Any:
        size = len(window) if window is not None else x.shape[1] if length is None else length.item()
        frames = np.atleast_3d(x)[:, np.arange(0, x.shape[1] - size + 1, step.item())[:, None] + np.arange(size)]
        return DFT(onesided=self.onesided).evaluate(frames if window is None else frames * window[:, None])

    def cost(self, x: TensorType, step: TensorType, *framing: TensorType | None) -> Cost:
        batch, frames = self.infer(x, step, *framing).shape[:2]
        return _fast_transform_cost(batch * frames, self._frame_length(x, *framing))

    def expand(
        self, g: Builder, x: Value, step: Value, window: Value | None = None, length: Value | None = None
    ) -> Value:
        samples = g.Gather(g.Shape(x), 1)
        size = g.Gather(g.Shape(window), 0) if window else g.Squeeze(g.cast(length, INT64)) if length else samples
        starts = g.Range(0, g.Add(g.Sub(samples, size), 1), g.Squeeze(g.cast(step, INT64)))
        signal = x if x.rank == 3 else g.Unsqueeze(x, [2])
        frames = g.Gather(signal, g.Add(g.Unsqueeze(starts, [1]), g.Range(0, size, 1)), axis=1)
        return g.DFT(frames if window is None else g.Mul(frames, g.Unsqueeze(window, [1])), onesided=self.onesided)
