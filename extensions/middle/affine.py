"""Runs of ops that multiply each channel by a constant and add another."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mo.opset import Add, BatchNormalization, Div, Mul, Sub
from mo.plugin import Array, Builder, Operation, Value
from mo.toolkit import holds_floats, is_small, varying_axes

# A larger addend is a mask, or is there to round away the low digits. Either would be lost in a sum with others.
_LARGEST_ADDEND = 1 << 16
_ONE, _ZERO = np.ones(1), np.zeros(1)


class Affine(NamedTuple):
    """`x * scale + shift` with float64 vectors along `axis`, which is None if each has one element."""

    x: Value
    axis: int | None
    scale: Array
    shift: Array
    nodes: tuple[Operation, ...]

    @property
    def scales(self) -> bool:
        return bool((self.scale != 1).any())

    @property
    def shifts(self) -> bool:
        return bool(self.shift.any())

    @property
    def is_representable(self) -> bool:
        """Whether the element type holds the numbers, and for a narrow one leaves room to multiply weights by them."""
        scale, shift = np.abs(self.scale).max(), np.abs(self.shift).max()
        return bool(2**-8 <= scale <= 2**8 and shift < 2**15 if self.x.dtype.itemsize < 4 else scale + shift < 2**64)

    @property
    def is_batch_norm(self) -> bool:
        """Whether `build` makes one node of both. On a matrix, runtimes are faster with a product and a sum."""
        suits = self.has_norm or (self.x.rank > 2 and self.x.dtype.itemsize >= 4)
        return suits and self.axis == 1 and self.scales and self.shifts

    @property
    def has_norm(self) -> bool:
        return any(isinstance(node.op, BatchNormalization) for node in self.nodes)

    def build(self, g: Builder) -> Value:
        x = self.x
        if self.is_batch_norm:
            vectors = np.broadcast_arrays(self.scale, self.shift, _ZERO, _ONE)
            return g.BatchNormalization(x, *vectors, epsilon=0.0)
        x = g.Mul(x, self._aligned(self.scale)) if self.scales else x
        return g.Add(x, self._aligned(self.shift)) if self.shifts else x

    def _aligned(self, vector: Array) -> Array:
        return vector.reshape(
            () if self.axis is None or vector.size == 1 else (-1, *[1] * (self.x.rank - self.axis - 1))
        )


def chained(steps: Sequence[Affine]) -> Affine:
    if len(steps) == 1:
        return steps[0]
    scale, shift = _ONE, _ZERO
    with np.errstate(all="ignore"):
        for step in steps:
            scale, shift = scale * step.scale, shift * step.scale + step.shift
    axis = next((step.axis for step in steps if step.axis is not None), None)
    return Affine(steps[0].x, axis, scale, shift, tuple(node for step in steps for node in step.nodes))


def steps_after(value: Value, axis: int | None) -> list[Affine]:
    """The steps along one axis that follow a tensor, as long as nothing else reads what they take."""
    steps: list[Affine] = []
    while len(value.uses) == 1 and (step := step_of(value.consumers[0])) and step.x is value:
        if None not in (axis, step.axis) and axis != step.axis:
            break
        steps.append(step)
        axis, value = step.axis if axis is None else axis, step.nodes[0].output
    return steps


def steps_before(value: Value, axis: int) -> list[Affine]:
    steps: list[Affine] = []
    while len(value.uses) == 1 and (step := step_of(value.producer)) and step.axis in (None, axis):
        steps.append(step)
        value = step.x
    return steps[::-1]


def step_of(node: Operation) -> Affine | None:
    if not isinstance(node.op, Add | Sub | Mul | Div | BatchNormalization) or node.output.type.dims is None:
        return None
    with np.errstate(all="ignore"):
        return _norm_step(node) if isinstance(node.op, BatchNormalization) else _arithmetic_step(node)


def _vector(constant: Value) -> Array:
    return constant.array.astype(np.float64).reshape(-1)


def _norm_step(node: Operation[BatchNormalization]) -> Affine | None:
    x, *vectors = node.operands
    if x.type.dims is None or not all(map(is_small, vectors)):
        return None
    gain, offset, mean, variance = map(_vector, vectors)
    scale = gain / np.sqrt(variance + node.op.epsilon)
    return Affine(x, 1 if scale.size > 1 else None, scale, offset - mean * scale, (node,))


def _arithmetic_step(node: Operation) -> Affine | None:
    x, constant = node.operands
    if swapped := x.is_constant:
        x, constant = constant, x
    if not is_small(constant) or x.is_constant or not holds_floats(x) or x.type.dims != node.output.shape:
        return None
    if len(axes := varying_axes(constant, x.rank)) > 1:
        return None
    numbers, axis = _vector(constant), axes[0] if axes else None
    match node.op:
        case Mul():
            return Affine(x, axis, numbers, _ZERO, (node,))
        case Div() if not swapped:
            return Affine(x, axis, 1 / numbers, _ZERO, (node,))
        case Add() | Sub() if np.abs(numbers).max() <= _LARGEST_ADDEND:
            sign = -1 if isinstance(node.op, Sub) else 1
            return Affine(x, axis, _ONE * sign if swapped else _ONE, numbers if swapped else numbers * sign, (node,))
    return None
