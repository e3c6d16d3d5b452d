"""Normalisations. Each writes its epsilon, since ncnn's defaults are not the frameworks'."""

import math

import numpy as np

from mo.opset import (
    LRN,
    BatchNormalization,
    GroupNormalization,
    InstanceNormalization,
    LayerNormalization,
    RMSNormalization,
    Standardize,
)
from mo.plugin import Operation, Unsupported, Value
from mo.toolkit import aligned, normal_axes

from ..blobs import MOST_BLOB_AXES
from ..layer import Layer, Weights, ncnn, size_of, vectors
from ..ops import Scale


@ncnn.writes(BatchNormalization)
def batch_norm(node: Operation, x: Value, scale: Value, shift: Value, mean: Value, variance: Value) -> Layer:
    return Layer(
        "BatchNorm", [x], {0: size_of(scale), 1: float(node.op.epsilon)}, vectors(scale, mean, variance, shift)
    )


@ncnn.writes(Scale)
def scale(node: Operation, x: Value, factor: Value, shift: Value | None = None) -> Layer:
    return Layer("Scale", [x], {0: size_of(factor), 1: shift is not None}, vectors(factor, shift))


def _affine(scale: Value, shift: Value | None = None) -> list[Weights]:
    """No weights if they change nothing."""
    plain = np.all(scale.array == 1) and (shift is None or not shift.array.any())
    return [] if plain else vectors(scale, shift)


def _by_channel(x: Value, groups: int | None, epsilon: float, weights: list[Weights]) -> Layer:
    channels = x.type.static_dim(1)
    if groups is None and x.rank == 4:  # InstanceNorm is right only on images
        return Layer("InstanceNorm", [x], {0: channels, 1: float(epsilon), 2: bool(weights)}, weights)
    return Layer("GroupNorm", [x], {0: groups or channels, 1: channels, 2: float(epsilon), 3: bool(weights)}, weights)


@ncnn.writes(InstanceNormalization, GroupNormalization)
def channel_norm(node: Operation, x: Value, scale: Value, shift: Value) -> Layer:
    return _by_channel(x, node.op.attributes.get("num_groups"), node.op.epsilon, _affine(scale, shift))


def _trailing(type: str, x: Value, first: int, epsilon: float, weights: list[Weights]) -> Layer:
    if first < (1 if x.rank == 2 else 2):
        raise Unsupported("ncnn normalises within each entry of a blob's first axis")
    if x.rank > MOST_BLOB_AXES:
        raise Unsupported("older releases of ncnn do not normalise a blob of four axes")
    size = math.prod(x.type.static_dim(axis) for axis in range(first, x.rank))
    return Layer(type, [x], {0: size, 1: float(epsilon), 2: bool(weights)}, weights)


@ncnn.writes(LayerNormalization, RMSNormalization)
def trailing_norm(node: Operation, x: Value, scale: Value, shift: Value | None = None) -> Layer:
    first, centred = node.op.axes(x.rank)[0], isinstance(node.op, LayerNormalization)
    operands = [scale] if shift is None else [scale, shift]
    if len(operands) != 1 + centred or any(
        aligned(v.shape, x.rank) != aligned(x.shape[first:], x.rank) for v in operands
    ):
        raise Unsupported("it needs a scale and a shift for each element that it normalises")
    return _trailing("LayerNorm" if centred else "RMSNorm", x, first, node.op.epsilon, _affine(scale, shift))


@ncnn.writes(Standardize)
def standardize(node: Operation[Standardize], x: Value) -> Layer:
    axes = sorted(normal_axes(node.op.axes, x.rank))
    if not axes or axes != list(range(axes[0], x.rank)):
        raise Unsupported("ncnn normalises only the last axes")
    if axes[0] == 1 or (axes[0] == 2 and x.rank > 3):
        return _by_channel(x, 1 if axes[0] == 1 else None, node.op.epsilon, [])
    return _trailing("LayerNorm", x, axes[0], node.op.epsilon, [])


@ncnn.writes(LRN)
def lrn(node: Operation[LRN], x: Value) -> Layer:
    op = node.op
    if x.rank != 4 or op.size % 2 == 0:
        raise Unsupported("ncnn needs an image and an odd size")
    return Layer("LRN", [x], {0: 0, 1: op.size, 2: float(op.alpha), 3: float(op.beta), 4: float(op.bias)})
