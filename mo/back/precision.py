"""Decides, constant by constant, whether FP16 holds it well enough."""

import numpy as np

from mo.graph.constants import Array
from mo.graph.operation import Value
from mo.graph.types import FLOAT16, FLOAT32, FLOAT64

# Up to this size a constant is checked element by element. On large weights that would triple the time.
_SMALL = 1 << 16
_LARGEST_HALF = float(np.finfo(np.float16).max)
_SMALLEST_NORMAL_HALF = float(np.finfo(np.float16).smallest_normal)
_MOST_ABSOLUTE_ERROR = 1e-2


def is_compressible(value: Value) -> bool:
    return value.is_constant and value.dtype in (FLOAT32, FLOAT64)


def may_be_half(value: Value) -> bool:
    """What can be said before reading a large constant. `as_half` has the last word."""
    constant = value.type.constant
    if constant is None or not is_compressible(value):
        return False
    if constant.size > _SMALL:
        return True
    numbers = constant.read()
    if (half := as_half(numbers)) is None:
        return False
    error = np.abs(half - numbers)
    if constant.size <= 8:  # too little to gain, and likely a scale, a bound or an epsilon
        return not error.any()
    return bool(error.max() <= _MOST_ABSOLUTE_ERROR)


def as_half(numbers: Array) -> Array | None:
    """The numbers in FP16, or None if they are too large for it, or all so small that it keeps few digits."""
    largest = max(float(numbers.max(initial=0)), -float(numbers.min(initial=0)))
    fits = largest == 0 or _SMALLEST_NORMAL_HALF <= largest <= _LARGEST_HALF
    return numbers.astype(FLOAT16) if fits else None
