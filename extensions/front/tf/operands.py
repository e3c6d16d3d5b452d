"""Checks and conversions of operands that many translators share."""

from collections.abc import Callable

from mo.plugin import INT64, Builder, ShapeError, Unsupported, Value

from ..shared import with_channels_first


def require_rank(x: Value, least: int, most: int | None = None) -> None:
    """TensorFlow is stricter than the op set, and that is what tells the rank of an input that declares none."""
    if x.type.dims is not None and (x.rank < least or (most is not None and x.rank > most)):
        raise ShapeError(f"it needs an operand of rank {least}{'' if most == least else ' or more'}, not {x.rank}")


def single(x: Value) -> int:
    """The one element of a constant."""
    if len(x.ints) != 1:
        raise ShapeError(f"it needs one number, but gets {len(x.ints)}")
    return x.ints[0]


def wide(g: Builder, indices: Value) -> Value:
    return g.cast(indices, INT64)


def length(g: Builder, x: Value, axis: int = 0) -> Value:
    """The size of one axis, as an int64 scalar."""
    return g.Squeeze(g.dim(x, axis), [0])


def is_channels_last(data_format: str) -> bool:
    if data_format not in ("NHWC", "NDHWC", "NCHW", "NCDHW"):
        raise Unsupported(f"its data format {data_format} is not supported")
    return data_format.endswith("C")


def channels_first(g: Builder, x: Value, data_format: str, compute: Callable[[Value], Value]) -> Value:
    """Applies a channels-first computation to a tensor in either format."""
    rank = len(data_format)
    require_rank(x, rank, rank)
    return with_channels_first(g, x, -1 if is_channels_last(data_format) else 1, compute, rank)
