"""MXNet's element types."""

import numpy as np

from mo.plugin import DType, Unsupported

_DTYPES = ("float32", "float64", "float16", "uint8", "int32", "int8", "int64", "bool")


def dtype_of(spelling: int | str) -> DType:
    """The type with this code or name."""
    name = dict(enumerate(_DTYPES)).get(spelling) if isinstance(spelling, int) else spelling
    if name not in _DTYPES:
        raise Unsupported(f"the element type {spelling} is not supported")
    return np.dtype(name)
