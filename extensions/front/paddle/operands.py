"""Paddle's rules for operands: numbers that may be tensors, layouts, and scalars."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from mo.plugin import Builder, DType, Unsupported, Value

from ..shared import as_scalar, with_channels_first
from .dialect import Ints, Node

T = TypeVar("T")

_CHANNELS_ARE_LAST = {
    **dict.fromkeys(("NC", "NCL", "NCW", "NCHW", "NCDHW", "AnyLayout", "ANYLAYOUT"), False),
    **dict.fromkeys(("NLC", "NWC", "NHWC", "NDHWC"), True),
}


def choice(options: Mapping[str, T], name: str, what: str) -> T:
    if name not in options:
        raise Unsupported(f"its {what} '{name}' is not supported")
    return options[name]


def vector(g: Builder, numbers: Ints) -> Value:
    return g.vector(numbers) if isinstance(numbers, Value) else g.vector(*numbers)


def entries(g: Builder, numbers: Ints) -> list[Value]:
    """Each number as a vector of its own."""
    whole = vector(g, numbers)
    return [g.Gather(whole, [index]) for index in range(whole.type.static_dim(0))]


def fixed(number: Value) -> int:
    """An integer that must be known during conversion."""
    return int(number.array.item())


def scalar(g: Builder, number: Value, dtype: DType) -> Value:
    return g.cast(as_scalar(g, number), dtype)


def filled(g: Builder, fill: Value, shape: Value) -> Value:
    return g.Expand(scalar(g, fill, fill.dtype), shape)


def flattened(g: Builder, x: Value) -> Value:
    return x if x.rank == 1 else g.Reshape(x, [-1])


def as_declared(g: Builder, y: Value, node: Node) -> Value:
    """Before Paddle 2.5, what is now a scalar had the shape [1]."""
    return g.Unsqueeze(y, [0]) if y.type.dims == () and node.op.declared[0].dims == (1,) else y


def channel_axis(x: Value, data_format: str) -> int:
    return x.rank - 1 if choice(_CHANNELS_ARE_LAST, data_format, "layout") else 1


def channels_first(g: Builder, x: Value, data_format: str, layer: Callable[[Value], Value]) -> Value:
    return with_channels_first(g, x, channel_axis(x, data_format), layer)
