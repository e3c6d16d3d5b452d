"""Rounds weights to integers. The scales are found at once, and the integers when they are written."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mo.plugin import FLOAT16, FLOAT32, Array, Constant, DType, as_half
from mo.toolkit import dtype_named

_CHUNK_ELEMENTS = 1 << 17
# The shares of a group's range that are tried. Clipping its extremes leaves finer steps for the rest.
_SHARES = (0.95, 0.9, 0.85)


class Grid(NamedTuple):
    """The integers to round to. Unsigned ones get a zero point. Without a `group_size`, a channel has one scale."""

    dtype: str
    most: int
    group_size: int = 0
    # The scales are rounded to FP16, so that they can be stored in it.
    has_half_scales: bool = False

    @property
    def least(self) -> int:
        return 0 if self.dtype.startswith("u") else -self.most


class Rounded(NamedTuple):
    """The operands and the attributes of a DequantizeLinear."""

    whole: Constant
    scale: Constant
    zero: Constant
    axis: int
    block_size: int


def rounded(weights: Constant, axis: int, grid: Grid, real: DType, least_scale: Array | float = 0) -> Rounded | None:
    """The scales have the type `real`, or FP16. None if a weight is not finite."""
    fits = [_fit(piece, grid) for _, piece in _pieces(_grouped(weights.read(), axis, grid), weights)]
    scale, zero = map(np.concatenate, zip(*fits))
    if not np.isfinite(scale).all():
        return None
    scale = np.maximum(scale, np.reshape(least_scale, (-1, 1, 1))).clip(np.finfo(real).tiny).astype(real)
    if grid.has_half_scales and (half := as_half(scale.clip(np.finfo(FLOAT16).smallest_subnormal))) is not None:
        scale = half
    dtype, byte = dtype_named(grid.dtype), np.dtype(np.int8 if grid.least else np.uint8)

    def integers(numbers: Array) -> Array:
        groups = _grouped(numbers, axis, grid)
        whole = np.empty_like(groups, byte)
        for rows, piece in _pieces(groups, weights):
            whole[rows] = _steps(piece, scale[rows], zero[rows], grid)
        return np.moveaxis(whole.reshape(np.moveaxis(numbers, axis, 0).shape), 0, axis).view(dtype)

    def channels() -> Iterator[Array]:
        for rows, piece in _pieces(_grouped(weights.read(), axis, grid), weights):
            yield _steps(piece, scale[rows], zero[rows], grid).astype(byte).view(dtype)

    def listed(numbers: Array) -> Constant:
        return Constant.of(np.moveaxis(numbers[..., 0], 0, axis) if grid.group_size else numbers.reshape(-1))

    whole = Constant.deferred(dtype, weights.shape, integers, weights)
    whole = whole if axis else whole.streamed(channels)
    along = 1 - axis if grid.group_size else axis
    return Rounded(whole, listed(scale), listed(zero.astype(byte).view(dtype)), along, grid.group_size)


def _grouped(numbers: Array, axis: int, grid: Grid) -> Array:
    """As `[channel, group, weight]`."""
    channels = np.moveaxis(numbers, axis, 0)
    return channels.reshape(len(channels), -1, grid.group_size or channels[0].size)


def _pieces(groups: Array, source: Constant) -> Iterator[tuple[slice, Array]]:
    count = max(_CHUNK_ELEMENTS // groups[0].size, 128 if groups.strides[0] == groups.itemsize else 1)
    for start in range(0, len(groups), count):
        yield (rows := slice(start, start + count)), groups[rows].astype(FLOAT32, copy=False)
        if groups.strides[0] > groups.itemsize:  # otherwise the next piece lies on the same pages
            source.release()
    source.release()


def _fit(groups: Array, grid: Grid) -> tuple[Array, Array]:
    """The scale and the zero point of each group."""
    low, high = groups.min(-1, keepdims=True, initial=0), groups.max(-1, keepdims=True, initial=0)
    if grid.least:
        return np.maximum(high, -low) / grid.most, np.zeros_like(low)
    with np.errstate(all="ignore"):
        scale = np.maximum((high - low) / grid.most, np.finfo(FLOAT32).tiny)
        zero = np.rint(-low / scale)
        if not grid.group_size:
            return scale, zero
        candidates = np.stack([scale, *(scale * share for share in _SHARES)])
        errors = np.stack([_error(groups, each, zero, grid) for each in candidates])
    return np.take_along_axis(candidates, errors.argmin(0, keepdims=True), 0)[0], zero


def _steps(groups: Array, scale: Array, zero: Array, grid: Grid) -> Array:
    steps: Array = groups / scale.astype(FLOAT32)
    np.rint(steps, out=steps)
    steps += zero
    return steps.clip(grid.least, grid.most, out=steps)


def _error(groups: Array, scale: Array, zero: Array, grid: Grid) -> Array:
    missed = (_steps(groups, scale, zero, grid) - zero) * scale - groups
    return np.asarray(np.einsum("cgw,cgw->cg", missed, missed)[..., None])
