"""Rounds numbers to FP16."""

import numpy as np

from mo.graph.constants import Array
from mo.graph.types import FLOAT16, FLOAT32

_LARGEST_HALF = float(np.finfo(np.float16).max)
_SMALLEST_NORMAL_HALF = float(np.finfo(np.float16).smallest_normal)
# Small enough for the temporaries to stay in the processor's cache.
_BLOCK = 1 << 16
# The biased float32 exponent that stands for FP16's least one once 13 is added, in the place of FP16's exponent.
_EXPONENT_OFFSET = (127 - 14 + 13) << 10


def as_half(numbers: Array) -> Array | None:
    """The numbers in FP16, or None if they are too large for it, or all so small that it keeps few digits."""
    largest = max(float(numbers.max(initial=0)), -float(numbers.min(initial=0)))
    fits = largest == 0 or _SMALLEST_NORMAL_HALF <= largest <= _LARGEST_HALF
    return _rounded_to_half(numbers) if fits else None


def _rounded_to_half(numbers: Array) -> Array:
    """`astype(float16)` within its range, bit for bit, in two thirds of the time: NumPy's cast is not vectorised."""
    if numbers.dtype != FLOAT32 or numbers.size < _BLOCK // 16:
        return numbers.astype(FLOAT16)
    flat, halves = numbers.reshape(-1), np.empty(numbers.size, np.uint16)
    for start in range(0, numbers.size, _BLOCK):
        block = flat[start : start + _BLOCK]
        magnitude = np.abs(block)
        # Adding 2**13 times a number's own power of two makes the processor round it to FP16's 11 digits, which then
        # stand in the sum's lowest bits. Below FP16's least exponent the step stays the same.
        power = np.maximum(magnitude, np.float32(_SMALLEST_NORMAL_HALF)).view(np.uint32)
        power &= 0x7F800000
        power += 13 << 23
        magnitude += power.view(np.float32)
        bits = magnitude.view(np.uint32)
        power >>= 13
        bits += power
        sign = np.right_shift(block.view(np.uint32), 16, out=power)
        sign &= 0x8000
        bits += sign
        np.subtract(bits, _EXPONENT_OFFSET, out=halves[start : start + _BLOCK], casting="unsafe")
    return halves.view(FLOAT16).reshape(numbers.shape)
