"""What the readers of several formats have in common."""

from functools import lru_cache

import numpy as np

from mo.plugin import MOST_NESTING, Error


def require_shallow(depth: int) -> None:
    """`depth` counts the graphs around a body."""
    if depth > MOST_NESTING:
        raise Error(f"The model's bodies nest more than {MOST_NESTING} deep.")


def as_written(number: float) -> float:
    """A stored float32 as its author wrote it, so that 0.2 equals a default of 0.2."""
    return _shortest(number) if number else number  # the cache takes -0 for 0


@lru_cache(maxsize=256)
def _shortest(number: float) -> float:
    return float(str(np.float32(number)))
