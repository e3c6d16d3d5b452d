"""The MXNet dialect. Attributes arrive parsed: numbers, truth values, None, tuples and words."""

from collections.abc import Sequence
from typing import TypeAlias

from mo.plugin import Builder, Dialect, Dim, Error, Value, lacks_weights, stand_in

_TUNING = ("workspace", "cudnn_*", "ctx", "ctx_group", "*mirror_stage", "force_mirroring", "profiler_scope")
mxnet = Dialect("mxnet", ignores=(*_TUNING, "*lr_mult", "*wd_mult", "num_args", "name"))

# MXNet takes a bare number for a tuple of one.
Ints: TypeAlias = int | tuple[int, ...] | None
Floats: TypeAlias = float | tuple[float, ...]


def ints(value: Ints) -> tuple[int, ...]:
    return () if value is None else value if isinstance(value, tuple) else (value,)


def weight(g: Builder, stored: Value | None, shape: Sequence[Dim], like: Value, role: str = "weight") -> Value:
    """A weight of the shape that its layer needs, in the element type of `like`. None is one that has no values."""
    if stored is None and not lacks_weights(g):
        raise Error(f"its {role} is missing")
    stored = stored or stand_in(g, shape)
    if (wanted := stored.type.with_shape(shape)).contradicts(stored.type):
        raise Error(
            f"its {role} '{stored.name}' is {stored.type.listed_shape}, where it needs {wanted.listed_shape}. "
            "Check the input's shape, and that the weights belong to this symbol"
        )
    return g.cast(stored, like.dtype)


def at_least_vector(g: Builder, x: Value) -> Value:
    """MXNet has no scalars."""
    return x if x.rank else g.Reshape(x, [1])
