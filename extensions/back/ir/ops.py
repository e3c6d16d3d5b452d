"""Ops that only OpenVINO has, which lowering produces."""

from typing import Any

from mo.graph.constants import Array
from mo.graph.op import Op
from mo.graph.types import TensorType
from mo.opset.convolution import Conv, ConvTranspose
from mo.opset.linear import MatMul


class TransposingMatMul(Op):
    """MatMul that may first swap the last two axes of an operand, so that weights are written as they are stored."""

    transpose_a: bool = False
    transpose_b: bool = False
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
