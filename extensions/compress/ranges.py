"""Chooses the range of a tensor by the error that rounding to it would make."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np

from mo.opset import limits
from mo.plugin import Array, DType
from mo.toolkit import Scaling

_BINS = 4096
_CHUNK_ELEMENTS = 1 << 17
# The shares of each extreme that are tried as a bound.
_SHARES = np.geomspace(1, 1 / 16, 64)


class Histogram:
    """Counts all the numbers that it is given. Its reach doubles whenever they exceed it."""

    def __init__(self) -> None:
        self.counts = np.zeros(_BINS)
        self.reach = self.low = self.high = 0.0

    def add(self, pool: Executor, arrays: Sequence[Array]) -> bool:
        """False unless they are finite."""
        for numbers in arrays:
            self.low, self.high = float(numbers.min(initial=self.low)), float(numbers.max(initial=self.high))
        if not np.isfinite(largest := np.maximum(-self.low, self.high)):
            return False
        if largest < np.finfo(np.float32).tiny * _BINS:
            return True
        self.reach = self.reach or float(largest)
        while self.reach < largest:
            self.counts, self.reach = np.pad(self.counts.reshape(-1, 2).sum(1), _BINS // 4), 2 * self.reach
        self.counts += sum(pool.map(self._counted, arrays))
        return True

    def _counted(self, numbers: Array) -> Array:
        flat, counts = numbers.ravel("K"), np.zeros(_BINS)
        for start in range(0, flat.size, _CHUNK_ELEMENTS):
            piece = flat[start : start + _CHUNK_ELEMENTS]
            places = piece.compress(piece != 0)  # every grid holds 0
            places *= _BINS / 2 / self.reach
            places += _BINS / 2
            counts += np.bincount(places.clip(0, _BINS - 1, out=places).astype(np.intp), minlength=_BINS)
        return counts

    def scaling(self, dtype: DType, *, has_zero_point: bool) -> Scaling:
        least, most = map(int, limits(dtype))
        if not self.reach:
            return Scaling(dtype, (1.0,), (0,))
        if not has_zero_point:
            bounds = _SHARES * max(-self.low, self.high)
            best = self._errors(-bounds, bounds, 2 * most).argmin()
            return Scaling(dtype, (float(np.float32(bounds[best] / most)),), (0,))
        lows, highs = (each.ravel() for each in np.meshgrid(_SHARES * self.low, _SHARES * self.high))
        best = self._errors(lows, highs, most - least).argmin()
        scale = float(np.float32((highs[best] - lows[best]) / (most - least)))
        return Scaling(dtype, (scale,), (least + round(-lows[best] / scale),))

    def _errors(self, lows: Array, highs: Array, steps: int) -> Array:
        """The sum of squares that each range would miss by: noise within it, and clipping beyond."""
        centres = (np.arange(_BINS) + 0.5 - _BINS / 2) * (2 * self.reach / _BINS)
        # For each bin, how many numbers lie below it, their sum, and the sum of their squares.
        below = np.pad(np.cumsum(self.counts * centres ** np.arange(3)[:, None], 1), ((0, 0), (1, 0)))
        under, up_to = (below[:, np.searchsorted(centres, bounds)] for bounds in (lows, highs))
        over = below[:, -1:] - up_to
        clipped = sum(part[2] - 2 * at * part[1] + at**2 * part[0] for part, at in ((under, lows), (over, highs)))
        return np.asarray(clipped + (up_to[0] - under[0]) * ((highs - lows) / steps) ** 2 / 12)
