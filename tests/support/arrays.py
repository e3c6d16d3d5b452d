"""Inputs and weights for tests."""

import numpy as np


def noise(*shape, seed=0):
    """Random numbers, since ones and zeros hide mistakes."""
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(np.float32)


def positive(*shape, seed=0):
    return np.abs(noise(*shape, seed=seed)) + np.float32(0.5)


def floats(*numbers):
    return np.array(numbers, np.float32)
