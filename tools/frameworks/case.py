"""What a case is, and the inputs that cases are made of."""

from collections.abc import Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from mo.plugin import Array

_random = np.random.default_rng(0)


class Case(NamedTuple):
    """`text` is a prototxt without its inputs, or Python that builds a graph. The inputs are a, b, c and so on."""

    text: str
    arrays: tuple[Array, ...]
    # Each element is held to its own size, not to the tensor's largest.
    per_element: bool = False
    # The converted model is not meant to take these sizes for dynamic ones.
    fixed_only: bool = False

    @property
    def feeds(self) -> dict[str, Array]:
        return dict(zip("abcdef", self.arrays))


def normal(*shape: int) -> Array:
    return _random.normal(size=shape).astype(np.float32)


def between(low: float, high: float, *shape: int) -> Array:
    return _random.uniform(low, high, shape).astype(np.float32)


def whole(low: int, high: int, *shape: int) -> Array:
    """Floats from `low` up to and including `high`. They make ties."""
    return _random.integers(low, high + 1, shape).astype(np.float32)


def floats(*numbers: Any) -> Array:
    return np.array(numbers, np.float32)


def grid(most: int = 1000, /, **choices: Any) -> Iterator[dict[str, Any]]:
    """Every combination of the choices, or a random sample of `most`. None stands for an absent attribute."""
    combinations = list(product(*choices.values()))
    for index in sorted(_random.permutation(len(combinations))[:most]):
        yield {name: value for name, value in zip(choices, combinations[index]) if value is not None}


def each(op: str, *arrays: Array, most: int = 1000, **choices: Any) -> Iterator[Case]:
    """Calls of a function on the inputs, with each combination of keywords."""
    for attributes in grid(most, **choices):
        words = [*"abcdef"[: len(arrays)], *(f"{name}={value!r}" for name, value in attributes.items())]
        yield Case(f"{op}({', '.join(words)})", arrays)
