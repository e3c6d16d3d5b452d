"""Seeded operands for the property tests of ops. Set MO_TEST_SEEDS to try more of them."""

import functools
import os
import zlib

import numpy as np
import pytest

from tests.support.onnx_models import Weight, check_op

SIGNED = (np.int32, np.int64)
NUMBERS = (np.float32, np.float64, *SIGNED)
STORED = (*NUMBERS, np.float16, np.uint8, np.int8, np.bool_)


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def integer(self, low, high):
        """Both ends are included."""
        return self.ints(low, high)

    def integers(self, low, high, shape, dtype=np.int64):
        return np.asarray(self.random.integers(low, np.add(high, 1), shape), dtype)

    def flag(self):
        return self.integer(0, 1)

    def one_of(self, *choices):
        return choices[self.integer(0, len(choices) - 1)]

    def maybe(self, value, otherwise=None):
        return self.one_of(value, otherwise)

    def ints(self, least, most, count=None):
        """A number, or a list of them."""
        return np.asarray(self.random.integers(least, most, count, endpoint=True)).tolist()

    def floats(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def between(self, low, high, *shape):
        return np.asarray(self.random.uniform(low, high, shape), np.float32)

    def bytes(self, dtype, *shape):
        return self.random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)

    def some_axes(self, rank):
        """No axes half of the time, and otherwise any of them."""
        return self.maybe([axis for axis in range(rank) if self.flag()], [])

    def shape(self, least_rank=0, most_rank=4):
        return tuple(self.integer(1, 5) for _ in range(self.integer(least_rank, most_rank)))

    def narrowed(self, shape):
        """A shape that broadcasts to this one."""
        return tuple(self.one_of(size, size, 1) for size in shape[self.integer(0, len(shape)) :])

    def axis(self, rank):
        return self.integer(-rank, rank - 1)

    def axes(self, rank, least=1):
        """Distinct axes in any order, some counted from the end."""
        chosen = self.random.permutation(rank)[: self.integer(min(least, rank), rank)]
        return chosen - rank * self.integers(0, 1, len(chosen))

    def array(self, shape, dtype=np.float32, low=-4, high=4):
        kind = np.dtype(dtype).kind
        if kind == "f":
            return np.asarray(self.random.uniform(low, high, shape), dtype)
        return (
            self.integers(0, 1, shape, dtype) if kind == "b" else self.integers(low * (kind == "i"), high, shape, dtype)
        )

    def any_array(self, least_rank=0, dtypes=STORED):
        return self.array(self.shape(least_rank), self.one_of(*dtypes))

    def operand(self, numbers, dtype=None):
        """A constant, or a model input."""
        return self.one_of(Weight, np.asarray)(numbers, dtype)

    def check(self, op_type, x, *operands, **attributes):
        """`check_op`, with some axes of the first input dynamic."""
        shape = () if isinstance(x, Weight) else x.shape
        attributes.setdefault("dynamic", [axis for axis, size in enumerate(shape) if size and self.integer(0, 2) == 0])
        attributes.setdefault("tolerance", 4e-3 if getattr(x, "dtype", None) == np.float16 else 1e-4)
        return check_op(op_type, x, *operands, **attributes)


def seeded(count):
    """Runs a test once for each of so many seeds, each time with a new `draw`."""

    def decorate(test):
        seeds = range(max(count, int(os.environ.get("MO_TEST_SEEDS", "0"))))
        parametrize = pytest.mark.parametrize("draw", seeds)

        @functools.wraps(test)
        def with_draw(draw, **others):
            # The other parameters join the seed, so that the ops of one family meet different shapes.
            test(Draw([draw, zlib.crc32(f"{test.__name__}{others}".encode())]), **others)

        return parametrize(with_draw)

    return decorate
