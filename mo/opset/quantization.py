"""Linear quantisation, and products of quantised tensors. None is folded, so that narrow weights stay narrow."""

from __future__ import annotations

from typing import Any

import numpy as np

from mo.graph.axes import Axes, Reordering
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import ceil_div, differ
from mo.graph.op import Cost, Op
from mo.graph.operation import Value, type_of
from mo.graph.types import FLOAT32, INT32, DType, TensorType, is_float, normal_axis
from mo.opset.convolution import Conv
from mo.opset.linear import MatMul
from mo.opset.window import Windowed
from mo.utils.error import ShapeError, Unsupported

UINT8: DType = np.dtype(np.uint8)


def limits(dtype: DType) -> tuple[float, float]:
    """The least and the greatest number of a quantised type."""
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    import ml_dtypes

    info = (ml_dtypes.finfo if is_float(dtype) else ml_dtypes.iinfo)(dtype)
    return float(info.min), float(info.max)


class _Quantization(Op, abstract=True):
    """Operands: x, a scale and a zero point. Those are single numbers, or one for each index along `axis`, or with
    `block_size` of the rank of x, with one for each block along `axis`."""

    axis: int = 1
    block_size: int = 0
    output_dtype: DType | None = None
    foldable = False
    magnifies_errors = True

    def result_dtype(self, scale: TensorType, zero: TensorType | None) -> DType:
        raise NotImplementedError

    def infer(self, x: TensorType, scale: TensorType, zero: TensorType | None = None) -> TensorType:
        if scale.size != 1:
            axis = normal_axis(self.axis, x.rank)
            blocks = ceil_div(x.shape[axis], max(self.block_size, 1))
            wanted = (*x.shape[:axis], blocks, *x.shape[axis + 1 :]) if self.block_size > 0 else (blocks,)
            if scale.contradicts(scale.with_shape(wanted)):
                raise ShapeError(f"its scale should be {scale.with_shape(wanted)}")
        if zero is not None and differ(zero.size, scale.size):
            raise ShapeError("it does not have one zero point per scale")
        return self.infer_unranked(x, scale, zero)

    def infer_unranked(self, x: TensorType, scale: TensorType, zero: TensorType | None = None) -> TensorType:
        return x.with_dtype(self.result_dtype(scale, zero) if self.output_dtype is None else self.output_dtype)

    def cost(self, x: TensorType, *others: TensorType | None) -> Cost:
        return Cost(flops=0 if x.constant else x.size)

    def label_axes(self, x: TensorType, scale: TensorType, zero: TensorType | None = None) -> Axes:
        if scale.size == 1:
            return Axes.across((), x, reordering=None if self.block_size else Reordering())
        if self.block_size:
            return Axes.across([self.axis], x, scale, zero)
        vector = [normal_axis(self.axis, x.rank)]
        return Axes([range(x.rank), vector, vector], [range(x.rank)], reordering=Reordering(attribute="axis"))

    def _spread(self, numbers: Array, x: Array) -> Array:
        if numbers.size == 1:
            return numbers.reshape(())
        if self.block_size > 0:
            return numbers.take(np.arange(x.shape[self.axis]) // self.block_size, self.axis)
        return numbers.reshape(-1, *[1] * (x.ndim - 1 - self.axis % x.ndim))

    def spread(self, g: Builder, numbers: Value, x: Value) -> Value:
        """Scales or zero points, shaped to broadcast against x."""
        if numbers.type.size == 1:
            return numbers if numbers.rank == 0 else g.Squeeze(numbers)
        if self.block_size > 0:
            indices = g.Range(0, g.Gather(g.Shape(x), self.axis), 1)
            return g.Gather(numbers, g.Div(indices, self.block_size), axis=self.axis)
        return g.Reshape(numbers, [-1 if axis == self.axis % x.rank else 1 for axis in range(x.rank)])


class QuantizeLinear(_Quantization):
    """`round(x / scale) + zero`, kept within the range of its type. Halves round to even."""

    precision: DType | None = None
    saturate: int = 1
    quantises = True

    def result_dtype(self, scale: TensorType, zero: TensorType | None) -> DType:
        return UINT8 if zero is None else zero.dtype

    def _divides_in(self, scale: DType) -> DType:
        return self.precision if self.precision is not None else scale if is_float(scale) else FLOAT32

    def evaluate(self, x: Array, scale: Array, zero: Array | None = None) -> Any:
        dtype = self.output_dtype if self.output_dtype is not None else UINT8 if zero is None else zero.dtype
        precision = self._divides_in(scale.dtype)
        y = np.asarray(np.asarray(x, precision) / self._spread(scale, x).astype(precision), FLOAT32)
        if not is_float(dtype):
            np.rint(y, out=y)
        y += 0 if zero is None else self._spread(zero, x).astype(FLOAT32)
        return y if is_float(dtype) and not self.saturate else y.clip(*limits(dtype), out=y)

    def expand(self, g: Builder, x: Value, scale: Value, zero: Value | None = None) -> Value:
        dtype, precision = self.infer(x.type, scale.type, type_of(zero)).dtype, self._divides_in(scale.dtype)
        if is_float(dtype):
            raise Unsupported("it quantises to a float type")
        y = g.Round(g.cast(g.Div(g.cast(x, precision), self.spread(g, g.cast(scale, precision), x)), FLOAT32))
        y = y if zero is None else g.Add(y, self.spread(g, g.cast(zero, FLOAT32), x))
        return g.cast(g.Clip(y, *limits(dtype)), dtype)


class DequantizeLinear(_Quantization):
    """`(x - zero) * scale`."""

    def result_dtype(self, scale: TensorType, zero: TensorType | None) -> DType:
        return scale.dtype

    def evaluate(self, x: Array, scale: Array, zero: Array | None = None) -> Any:
        y = x.astype(FLOAT32)
        if zero is not None:
            y -= self._spread(zero, x).astype(FLOAT32)
        y *= self._spread(scale, x).astype(FLOAT32)
        return y

    @staticmethod
    def only_widens(scale: Value, zero: Value | None = None) -> bool:
        return zero is None and scale.is_constant and scale.rank == 0 and bool(scale.array == 1)

    def expand(self, g: Builder, x: Value, scale: Value, zero: Value | None = None) -> Value:
        """The conversion to floats remains a DequantizeLinear, for targets that can store narrow weights."""
        dtype = self.infer(x.type, scale.type).dtype
        if self.only_widens(scale, zero):
            return g.cast(x, dtype)
        if zero is not None and zero.is_constant and not zero.array.astype(FLOAT32).any():
            zero = None
        wide = dtype if x.dtype.itemsize == 1 else FLOAT32
        if self.block_size > 0 and x.is_constant and scale.type.size != 1:
            return g.cast(self._expand_blocks(g, x, scale, zero, wide), dtype)
        return g.cast(_dequantized(g, x, self.spread(g, scale, x), zero and self.spread(g, zero, x), wide), dtype)

    def _expand_blocks(self, g: Builder, x: Value, scale: Value, zero: Value | None, dtype: DType) -> Value:
        """With an axis for the place within a block, the scales broadcast and need not be repeated."""
        axis, shape = normal_axis(self.axis, x.rank), x.type.static_shape
        block = min(self.block_size, shape[axis])
        before, after, missing = shape[:axis], shape[axis + 1 :], -shape[axis] % block
        amounts = [(0, missing * (each == axis)) for each in range(x.rank)]
        by_block = x.type.with_shape((*before, (shape[axis] + missing) // block, block, *after))
        blocks = g.computed(by_block, lambda array: np.pad(array, amounts), x)
        y = _dequantized(g, blocks, g.Unsqueeze(scale, [axis + 1]), zero and g.Unsqueeze(zero, [axis + 1]), dtype)
        y = g.Reshape(y, [*before, shape[axis] + missing, *after])
        return g.Slice(y, [0], [shape[axis]], [axis]) if missing else y


def _dequantized(g: Builder, x: Value, scale: Value | None, zero: Value | None, dtype: DType = FLOAT32) -> Value:
    """For a scale and a zero point that broadcast."""
    one = g.const(1, dtype)
    y = g.DequantizeLinear(x, one) if zero is None else g.Sub(g.DequantizeLinear(x, one), g.DequantizeLinear(zero, one))
    return y if scale is None else g.Mul(y, g.cast(scale, dtype))


class DynamicQuantizeLinear(Op):
    """Quantises to uint8 over the range of x, widened to hold 0. Also gives the scale and the zero point."""

    foldable = False
    quantises = True

    def infer(self, x: TensorType) -> tuple[TensorType, ...]:
        return x.with_dtype(UINT8), x.with_shape(()), TensorType(UINT8, ())

    def evaluate(self, x: Array) -> tuple[Any, ...]:
        low, high = x.min(initial=0), x.max(initial=0)
        scale = np.asarray((high - low) / 255 if high > low else 1, x.dtype)
        zero = np.asarray(np.rint(-low / scale), UINT8)
        return QuantizeLinear().evaluate(x, scale, zero), scale, zero

    def cost(self, x: TensorType) -> Cost:
        return Cost(flops=3 * x.size)

    def expand(self, g: Builder, x: Value) -> tuple[Value, ...]:
        low, high = g.Min(g.ReduceMin(x, keepdims=0), 0), g.Max(g.ReduceMax(x, keepdims=0), 0)
        scale = g.Where(g.Greater(high, low), g.Div(g.Sub(high, low), 255), 1)
        zero = g.QuantizeLinear(g.Neg(low), scale)
        return g.QuantizeLinear(x, scale, zero), scale, zero


class _QuantizedProduct(Op, abstract=True):
    """Base of the ops that compute a `product` of quantised factors."""

    foldable = False
    reads_weights = True

    @property
    def product(self) -> Op:
        return MatMul()

    def _trailing(self, factor: int, rank: int) -> int:
        """How many axes follow the one along which a vector of scales or zero points lies."""
        return 1 - factor if rank > 1 else 0

    def _real(self, factor: int, x: Array, scale: Array | None, zero: Array | None) -> Array:
        def spread(numbers: Array) -> Array:
            return numbers.reshape(-1, *[1] * self._trailing(factor, x.ndim)) if numbers.ndim == 1 else numbers

        shifted: Array = x.astype(np.float64) - (0 if zero is None else spread(zero))
        return shifted if scale is None else shifted * spread(scale)

    def build_real(self, g: Builder, factor: int, x: Value, scale: Value | None, zero: Value | None) -> Value:
        """The real numbers that the first or the second factor stands for."""

        def spread(numbers: Value) -> Value:
            if numbers.type.size == 1:
                return g.Squeeze(numbers) if numbers.rank else numbers
            return g.Reshape(numbers, [-1, *[1] * self._trailing(factor, x.rank)]) if numbers.rank == 1 else numbers

        return _dequantized(g, x, scale and spread(scale), zero and spread(zero))


class _QuantizedConvolution(Windowed, _QuantizedProduct, abstract=True):
    group: int = 1

    @property
    def product(self) -> Op:
        return Conv(**self.attributes)

    def _trailing(self, factor: int, rank: int) -> int:
        return rank - 1


class _IntegerProduct(_QuantizedProduct, abstract=True):
    """Operands: both factors, then their zero points. The result is int32."""

    def infer(self, a: TensorType, b: TensorType, *zeros: TensorType | None) -> TensorType:
        return TensorType(INT32, self.product.infer(a, b).dims)

    def infer_unranked(self, *inputs: Any) -> TensorType:
        return TensorType(INT32)

    def evaluate(self, a: Array, b: Array, a_zero: Array | None = None, b_zero: Array | None = None) -> Any:
        return self.product.evaluate(self._real(0, a, None, a_zero), self._real(1, b, None, b_zero))

    def cost(self, a: TensorType, b: TensorType, *zeros: TensorType | None) -> Cost:
        return self.product.cost(a, b)

    def expand(self, g: Builder, a: Value, b: Value, a_zero: Value | None = None, b_zero: Value | None = None) -> Value:
        """In float32, which holds sums up to 2 ** 24 exactly."""
        factors = self.build_real(g, 0, a, None, a_zero), self.build_real(g, 1, b, None, b_zero)
        return g.cast(g.apply(self.product, *factors), INT32)


class _RequantizedProduct(_QuantizedProduct, abstract=True):
    """Operands: each factor with its scale and zero point, then the result's scale and zero point.

    A convolution may also take an int32 bias, whose scale is the product of the factors'.
    """

    quantises = True

    def infer(self, *inputs: TensorType) -> TensorType:
        if len(inputs) < 8:
            raise ShapeError("it needs two factors, and three scales and zero points")
        return TensorType(inputs[7].dtype, self.product.infer(inputs[0], inputs[3]).dims)

    def infer_unranked(self, *inputs: Any) -> TensorType:
        return TensorType(inputs[7].dtype)

    def evaluate(self, *inputs: Array) -> Any:
        biases = (bias * inputs[1].astype(np.float64) * inputs[4] for bias in inputs[8:])
        y = self.product.evaluate(self._real(0, *inputs[:3]), self._real(1, *inputs[3:6]), *biases)
        return QuantizeLinear(precision=FLOAT32).evaluate(y, *inputs[6:8])

    def cost(self, *inputs: TensorType) -> Cost:
        return self.product.cost(inputs[0], inputs[3])

    def expand(self, g: Builder, *inputs: Value) -> Value:
        a_scale, b_scale, scale = (g.cast(inputs[port], FLOAT32) for port in (1, 4, 6))
        biases = (g.Mul(g.cast(bias, FLOAT32), g.Mul(a_scale, b_scale)) for bias in inputs[8:])
        factors = self.build_real(g, 0, *inputs[:3]), self.build_real(g, 1, *inputs[3:6])
        return g.QuantizeLinear(g.apply(self.product, *factors, *biases), scale, inputs[7])


class MatMulInteger(_IntegerProduct):
    """Zero points may be per row of the first factor, and per column of the second."""

    multiplies_matrices = True


class ConvInteger(_QuantizedConvolution, _IntegerProduct):
    """The weights' zero points may be per output channel."""


class QLinearMatMul(_RequantizedProduct):
    """Scales and zero points may be per row of the first factor, and per column of the second."""

    multiplies_matrices = True


class QLinearConv(_QuantizedConvolution, _RequantizedProduct):
    """The weights' scales and zero points may be per output channel."""
