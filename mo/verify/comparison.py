"""Measures how far two tensors are apart, each channel on its own scale."""

import math
from typing import NamedTuple

import numpy as np

from mo.graph.constants import Array
from mo.graph.types import is_float

# A slice of fewer elements says little about its scale, which is then taken to be at least this share of the whole's.
_FEWEST_IN_A_CHANNEL, _LEAST_SHARE = 8, 0.05
# Runtimes flush what is smaller to zero, and treat what is larger as the infinity that it usually stands for.
_TINY, _HUGE = 1e-30, 1e30


class Difference(NamedTuple):
    """The largest error, relative to its channel. It is infinite if `why` says more."""

    relative: float
    why: str = ""

    def __str__(self) -> str:
        return self.why or f"{self.relative:.1e}"


def by_channel(magnitudes: Array) -> Array:
    """For each element, the least among the maxima of the slices that it lies in. Any axis may hold the channels."""
    whole = magnitudes.max(initial=0)
    least = np.full(magnitudes.shape, whole)
    for axis, size in enumerate(magnitudes.shape if magnitudes.size else ()):
        maxima = magnitudes.max(tuple(other for other in range(magnitudes.ndim) if other != axis), keepdims=True)
        is_thin = magnitudes.size // size < _FEWEST_IN_A_CHANNEL
        least = np.minimum(least, np.maximum(maxima, _LEAST_SHARE * whole) if is_thin else maxima)
    return least


def is_ordinary(numbers: Array) -> Array:
    """Which elements are neither NaN nor as good as infinite."""
    return np.asarray(np.abs(numbers.astype(np.float64)) < _HUGE)


def scales(want: Array, *, coarse: bool = False) -> Array:
    """What each element's error is relative to. In `coarse` arithmetic, errors below 1 count as absolute ones."""
    if not is_float(want.dtype):
        return np.ones(want.shape)
    magnitudes = np.where(is_ordinary(want), np.abs(want.astype(np.float64)), 0)
    floor = min(magnitudes.max(initial=0), 1) if coarse else 0
    return np.asarray(np.maximum(by_channel(magnitudes), max(floor, _TINY)))


def errors(got: Array, want: Array) -> Array:
    """For each element of `want`. Where the shapes or the types differ, or two integers do, it is infinite."""
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return np.full(want.shape if want.size else (), math.inf)
    if not is_float(want.dtype):
        return np.where(got == want, 0, math.inf)
    got, want = got.astype(np.float64), want.astype(np.float64)
    with np.errstate(all="ignore"):
        beyond = ~is_ordinary(got) & ~is_ordinary(want) & (np.sign(got) == np.sign(want))
        same = beyond | (np.isnan(got) & np.isnan(want))
        return np.where(same, 0, np.nan_to_num(np.abs(got - want), nan=math.inf, posinf=math.inf))


def difference(got: Array, want: Array, *, coarse: bool = False, ignored: Array | bool = False) -> Difference:
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        return Difference(math.inf, f"{got.dtype}{list(got.shape)}, not {want.dtype}{list(want.shape)}")
    found = np.where(ignored, 0, errors(got, want))
    if not (wrong := np.count_nonzero(np.isinf(found))):
        return Difference(float((found / scales(want, coarse=coarse)).max(initial=0)))
    return Difference(
        math.inf, "NaN or infinity elsewhere" if is_float(want.dtype) else f"{wrong} of {want.size} differ"
    )
