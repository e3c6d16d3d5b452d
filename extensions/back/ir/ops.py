"""Ops that only OpenVINO has, which lowering produces."""

from typing import Any

import numpy as np

from mo.opset import DFT, LSTM, Attention, Conv, ConvTranspose, MatMul, NonMaxSuppression, Recurrent, Resize
from mo.plugin import Array, Op, TensorType
from mo.toolkit import is_float

# Which of the op set's gates the runtime has in each place.
LSTM_GATE_ORDER = (2, 0, 3, 1)


class TransposingMatMul(Op):
    """MatMul that may first swap the last two axes of an operand, so that weights are written as they are stored."""

    transpose_a: bool = False
    transpose_b: bool = False
    multiplies_matrices = True
    standard = False

    def infer(self, a: TensorType, b: TensorType) -> TensorType:
        return MatMul().infer(_swapped(a) if self.transpose_a else a, _swapped(b) if self.transpose_b else b)

    def evaluate(self, a: Array, b: Array) -> Any:
        return (a.mT if self.transpose_a else a) @ (b.mT if self.transpose_b else b)


def _swapped(x: TensorType) -> TensorType:
    return x.with_shape((*x.shape[:-2], x.shape[-1], x.shape[-2]))


class GroupedConvolution(Op):
    """A convolution whose weights have the group as an axis of its own, in front."""

    convolution: Conv | ConvTranspose
    standard = False

    def infer(self, x: TensorType, w: TensorType) -> TensorType:
        return self.convolution.infer(x, w.with_shape((w.shape[0] * w.shape[1], *w.shape[2:])))

    def evaluate(self, x: Array, w: Array) -> Any:
        return self.convolution.evaluate(x, w.reshape(-1, *w.shape[2:]))


class Interpolate(Op):
    """A resize of its `axes` in a form that the runtime computes correctly. The operand holds sizes, or else scales."""

    resize: Resize
    standard = False

    def infer(self, x: TensorType, target: TensorType) -> TensorType:
        return self.resize.infer(x, None, *((target, None) if is_float(target.dtype) else (None, target)))

    def evaluate(self, x: Array, target: Array) -> Any:
        return self.resize.evaluate(x, None, *((target, None) if is_float(target.dtype) else (None, target)))


class InclusiveSuppression(NonMaxSuppression):
    """Also drops a box whose overlap equals the threshold. No operand may be omitted."""

    standard = False

    def evaluate(self, *operands: Any) -> Array:
        boxes, scores, most, overlap, least_score = operands
        return super().evaluate(boxes, scores, most, np.nextafter(overlap, -1), least_score)


class RecurrentSequence(Op):
    """A recurrent layer with the runtime's operands: x, the first states, lengths, both weights, and one bias.

    The batch comes first, and every step's state is `[batch, directions, steps, hidden]`. An LSTM's gates are forget,
    input, candidate and output. A GRU that resets after the product has a fourth bias, for that product.
    """

    layer: Recurrent
    standard = False

    def infer(self, x: TensorType, *others: TensorType) -> tuple[TensorType, ...]:
        *_, w, r, _ = others
        every, *last = self.layer.infer(x, w, r)
        return every.with_shape(every.shape[axis] for axis in (0, 2, 1, 3)), *last

    def evaluate(self, x: Array, *others: Array) -> tuple[Array, ...]:
        *states, lengths, w, r, bias = others
        rows, hidden = r.shape[1:]
        if isinstance(self.layer, LSTM):
            order = np.arange(rows).reshape(4, hidden)[np.argsort(LSTM_GATE_ORDER)].ravel()
            w, r, bias = w[:, order], r[:, order], bias[:, order]
        both = np.insert(bias, [rows] * (2 * rows - bias.shape[1]), 0, axis=1)
        every, *last = self.layer.evaluate(x, w, r, both, lengths, *states)
        return every.swapaxes(1, 2), *last


class ScaledDotProductAttention(Op):
    """Attention on operands by head, with a mask to add or else a causal one."""

    causal: bool = False
    scale: float | None = None
    standard = False

    def infer(self, q: TensorType, k: TensorType, v: TensorType, bias: TensorType | None = None) -> TensorType:
        return Attention().infer(q, k, v, bias)[0]

    def evaluate(self, q: Array, k: Array, v: Array, bias: Array | None = None) -> Array:
        return Attention(is_causal=int(self.causal), scale=self.scale).evaluate(q, k, v, bias)[0]


class FakeQuantize(Op):
    """An 8-bit QuantizeLinear by constants, with its result still in floats.

    The operands are x, and the numbers that become `least` and `most`.
    """

    least: float
    most: float
    standard = False
    foldable = False

    def infer(self, x: TensorType, low: TensorType, high: TensorType) -> TensorType:
        return x

    def evaluate(self, x: Array, low: Array, high: Array) -> Any:
        return np.rint((x.clip(low, high) - low) / (high - low) * (self.most - self.least)) + self.least


class Fourier(Op):
    """A DFT with the runtime's operands: the signal, and a vector of one axis.

    A real signal has no axis for its parts.
    """

    dft: DFT
    standard = False

    def infer(self, x: TensorType, axes: TensorType) -> TensorType:
        y = self.dft.infer(x.with_shape((*x.shape, 1)) if self.reads_real else x, None, axes)
        return y.with_shape(y.shape[:-1]) if self.writes_real else y

    def evaluate(self, x: Array, axes: Array) -> Any:
        y = self.dft.evaluate(x[..., None] if self.reads_real else x, None, axes)
        return y[..., 0] if self.writes_real else y

    @property
    def reads_real(self) -> bool:
        return bool(self.dft.onesided and not self.dft.inverse)

    @property
    def writes_real(self) -> bool:
        return bool(self.dft.onesided and self.dft.inverse)
