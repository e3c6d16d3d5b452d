"""Finds dequantise, op, quantise, for the targets that have integer layers."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.operation import Operation, Value
from mo.graph.types import FLOAT32, DType, is_float, normal_axis
from mo.opset import DequantizeLinear, QuantizeLinear, limits


class Scaling(NamedTuple):
    """Integers of this type stand for `(q - zero) * scale`, with one pair for all or one for each index of `axis`."""

    dtype: DType
    scales: tuple[float, ...]
    zeros: tuple[int, ...]
    axis: int = 0

    @classmethod
    def of(cls, node: Operation) -> Scaling | None:
        """That of a QuantizeLinear or DequantizeLinear of float32, by constants and without blocks."""
        if not isinstance(node.op, QuantizeLinear | DequantizeLinear):
            return None
        x, scale, *zero = node.operands
        real, whole = (x, node.output) if isinstance(node.op, QuantizeLinear) else (node.output, x)
        if {real.dtype, scale.dtype} != {FLOAT32} or is_float(whole.dtype):
            return None
        if not all(each.is_constant for each in (scale, *zero)) or (node.op.block_size and scale.type.size != 1):
            return None
        scales = scale.array.reshape(-1)
        if not scales.size or not np.all((scales > 0) & (scales < np.inf)):
            return None
        zeros = np.broadcast_to(zero[0].array.astype(int).reshape(-1) if zero else 0, scales.shape)
        axis = normal_axis(node.op.axis, x.rank) if scales.size > 1 else 0
        return cls(whole.dtype, tuple(scales.tolist()), tuple(zeros.tolist()), axis)

    @classmethod
    def before(cls, x: Value) -> Scaling | None:
        """That of the integers which are dequantised into `x`."""
        return cls.of(x.producer) if isinstance(x.producer.op, DequantizeLinear) else None

    @classmethod
    def after(cls, y: Value) -> Scaling | None:
        """That with which every reader quantises `y`."""
        found = {cls.of(node) if isinstance(node.op, QuantizeLinear) else None for node in y.consumers}
        return found.pop() if len(found) == 1 else None

    @property
    def is_per_tensor(self) -> bool:
        return len(self.scales) == 1

    @property
    def least(self) -> float:
        """The lowest real number, of the first pair."""
        return float(np.float32(limits(self.dtype)[0] - self.zeros[0]) * np.float32(self.scales[0]))

    def quantize(self, g: Builder, x: Value) -> Value:
        return g.QuantizeLinear(x, *self._operands, axis=self.axis)

    def dequantize(self, g: Builder, whole: Value) -> Value:
        return g.DequantizeLinear(whole, *self._operands, axis=self.axis)

    def quantized(self, real: Array) -> Array:
        return np.asarray(QuantizeLinear(axis=self.axis).evaluate(real, *self._operands), self.dtype)

    def dequantized(self, whole: Array) -> Array:
        return np.asarray(DequantizeLinear(axis=self.axis).evaluate(whole, *self._operands), FLOAT32)

    @property
    def _operands(self) -> tuple[Array, Array]:
        shape = () if self.is_per_tensor else -1
        return np.array(self.scales, FLOAT32).reshape(shape), np.array(self.zeros, self.dtype).reshape(shape)
