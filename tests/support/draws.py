"""Seeded random choices for property tests."""

import numpy as np
import pytest


class Draw:
    def __init__(self, seed):
        self.random = np.random.default_rng(seed)

    def one(self, *choices):
        return choices[self.random.integers(len(choices))]

    def flag(self):
        return self.one(0, 1)

    def maybe(self, value, otherwise=None):
        return self.one(value, otherwise)

    def ints(self, least, most, count=None):
        """A number, or a list of them."""
        return np.asarray(self.random.integers(least, most, count, endpoint=True)).tolist()

    def floats(self, *shape):
        return self.random.standard_normal(shape, np.float32)

    def between(self, low, high, *shape):
        return np.asarray(self.random.uniform(low, high, shape), np.float32)

    def bytes(self, dtype, *shape):
        return self.random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)

    def axes(self, rank):
        """No axes half of the time, and otherwise any of them."""
        return self.maybe([axis for axis in range(rank) if self.flag()], [])


def seeded(count):
    """Runs `test(draw)` that many times, each with another seed."""

    def decorate(test):
        @pytest.mark.parametrize("seed", range(count))
        def run(seed):
            test(Draw(seed))

        return run

    return decorate
