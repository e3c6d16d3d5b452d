"""Joining, splitting and padding."""

from collections.abc import Sequence
from functools import reduce

from mo.plugin import Builder, ShapeError, Value
from mo.toolkit import from_axis, lowest

from ..shared import joined
from .dialect import Ints, Node, protobuf_form, translates
from .operands import channels_first, choice, entries, fixed, flattened, scalar, vector

_PADDINGS = {"constant": "constant", "reflect": "reflect", "replicate": "edge", "edge": "edge", "circular": "wrap"}


@translates("concat")
def concatenate(g: Builder, parts: Sequence[Value], axis: Value) -> Value:
    return joined(g, parts, fixed(axis))


@translates("stack")
def stack(g: Builder, parts: Sequence[Value], *, axis: int = 0) -> Value:
    return joined(g, [g.Unsqueeze(x, [axis]) for x in parts], axis)


@translates("split")
def split(g: Builder, x: Value, sections: Ints, axis: Value, *, num: int = 0) -> Sequence[Value]:
    """One section may be -1, for what is left over."""
    sizes = vector(g, sections)
    if not sizes.type.elements:
        return split_evenly(g, x, axis, num=num)
    if any(lowest(size) < 0 for size in sizes.type.elements):
        rest = g.Sub(g.dim(x, fixed(axis)), reduce(g.Add, entries(g, sizes)))
        sizes = g.Where(g.Less(sizes, 0), g.Sub(rest, 1), sizes)
    return g.Split(x, sizes, axis=fixed(axis))


@translates("split_with_num")
def split_evenly(g: Builder, x: Value, axis: Value, *, num: int) -> Sequence[Value]:
    return g.Split(x, axis=fixed(axis), num_outputs=num)


@translates("unbind", "unstack", ignores=["num"])
def unstack(g: Builder, x: Value, *, node: Node, axis: int = 0) -> list[Value]:
    return [g.Squeeze(part, [axis]) for part in g.Split(x, [1] * len(node.outputs), axis=axis)]


@translates("broadcast_tensors")
def broadcast(g: Builder, tensors: Sequence[Value]) -> list[Value]:
    shapes = [g.Shape(x) for x in tensors]
    return [reduce(g.Expand, shapes, x) for x in tensors]


@translates("meshgrid")
def grid(g: Builder, lines: Sequence[Value]) -> list[Value]:
    lines = [flattened(g, line) for line in lines]
    shape = g.vector(*map(g.Shape, lines))
    return [g.Expand(from_axis(g, line, axis, len(lines)), shape) for axis, line in enumerate(lines)]


@translates("pad")
def pad(g: Builder, x: Value, fill: Value, *, paddings: Sequence[int]) -> Value:
    return g.Pad(x, [*paddings[::2], *paddings[1::2]], scalar(g, fill, x.dtype))


@translates("pad3d")
@protobuf_form.translates("pad2d")
def pad_image(
    g: Builder,
    x: Value,
    paddings: Ints,
    *,
    node: Node,
    mode: str = "constant",
    pad_value: float = 0.0,
    data_format: str = "NCDHW",
) -> Value:
    """The amounts come in pairs: from the last axis backwards for pad3d, and forwards for pad2d."""
    amounts = entries(g, paddings)
    if len(amounts) != 2 * (x.rank - 2):
        raise ShapeError(f"it has {len(amounts)} paddings for {x.rank - 2} axes")
    order = -1 if node.kind == "pad3d" else 1
    pads = g.vector(0, 0, *amounts[::2][::order], 0, 0, *amounts[1::2][::order])
    fill = g.const(pad_value, x.dtype) if mode == "constant" else None
    return channels_first(g, x, data_format, lambda x: g.Pad(x, pads, fill, mode=choice(_PADDINGS, mode, "mode")))
