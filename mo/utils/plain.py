"""Turns whatever a plugin returns into values that strict JSON can hold."""

import math
from collections.abc import Mapping, Set
from typing import Any

import numpy as np


def plain(value: Any) -> Any:
    """NumPy types become their names, arrays lists, bytes text, and NaN, infinity and all else a string."""
    match value:
        case np.ndarray() | np.generic():
            return plain(float(value) if isinstance(value, np.floating) else value.tolist())
        case None | int() | str():
            return value
        case float():
            return value if math.isfinite(value) else str(value)
        case bytes():
            return value.decode(errors="backslashreplace")
        case Mapping():
            return {str(plain(key)): plain(item) for key, item in value.items()}
        case list() | tuple() | range():
            return [plain(item) for item in value]
        case Set():
            return sorted(map(plain, value), key=str)
        case type() if issubclass(value, np.generic | bool | int | float):
            return np.dtype(value).name
    return str(value)
