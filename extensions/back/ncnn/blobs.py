"""Blobs, and the steps that lowerings take on tensors of any shape by way of them.

A tensor is a blob when its first axis is 1, standing for the lone sample, and one to four more follow. A lowering views
its operands as blobs, and its result in the shape that it had. Views that meet are merged, so in the end only blobs
are left.
"""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby

import numpy as np

from mo.plugin import FLOAT32, Builder, Constant, Dim, NotKnown, Shape, Unsupported, Value
from mo.toolkit import aligned, product, with_size

from .formulas import Formula, spell
from .ops import Crop, Flip, Repeat, RunningSum, Stretch, View

MOST_BLOB_AXES = 4


def is_blob(x: Value) -> bool:
    return 2 <= x.rank <= MOST_BLOB_AXES + 1 and x.shape[0] == 1 and 0 not in x.shape


def is_sample(x: Value) -> bool:
    """An input or output may also be a lone number, which ncnn holds as a blob of one."""
    return x.shape in ((), (1,)) or is_blob(x)


def formulas(g: Builder, dims: Sequence[Dim], x: Value, *like: Value) -> tuple[tuple[Formula, ...], list[Value]]:
    """Formulas for the dims and their operands. They read the shapes of `x`, else of the inputs, else of `like`."""
    inputs = () if all(isinstance(dim, int) for dim in dims) else g.graph.inputs
    try:
        return spell(dims, x, inputs)
    except NotKnown:  # the others come last, since reading a tensor keeps it, and it may be no blob
        return spell(dims, x, [*inputs, *like])


def typed(x: Value, shape: Sequence[Dim]) -> Value:
    """A new value with its dims as the caller knows them, where inference would give a clumsier form."""
    if not x.is_constant:
        x.type = x.type.with_shape(shape)
    return x


def view(g: Builder, x: Value, shape: Sequence[Dim], *like: Value) -> Value:
    """`x` in another shape, whose dynamic sizes may be those of the tensors in `like`."""
    if x.shape == tuple(shape):
        return x
    lone = sum(not isinstance(dim, int) for dim in shape) == 1
    sizes, operands = formulas(g, [dim if isinstance(dim, int) else -1 for dim in shape] if lone else shape, x, *like)
    return typed(g.apply(View(sizes=sizes), *operands), shape)


class Fit:
    """One way to see several shapes as blobs, in which they still broadcast and the `active` axes stay as they are."""

    def __init__(self, shapes: Sequence[Shape], active: Collection[int] = ()) -> None:
        if any(0 in shape for shape in shapes):
            raise Unsupported("a blob cannot be empty")
        self.rank = max(map(len, shapes))
        columns = list(zip(*(aligned(shape, self.rank) for shape in shapes)))
        idle = [axis for axis, dims in enumerate(columns) if set(dims) == {1} and axis not in active]
        dropped = idle[:1] if self.rank - len(idle[:1]) <= MOST_BLOB_AXES else idle
        axes = [axis for axis in range(self.rank) if axis not in dropped]

        def pattern(axis: int) -> object:
            alone = len(axes) <= MOST_BLOB_AXES or axis in active or len(set(columns[axis]) - {1}) > 1
            return axis if alone else [dim == 1 for dim in columns[axis]]

        self.groups = [list(group) for _, group in groupby(axes, pattern)] or [[]]
        if len(self.groups) > MOST_BLOB_AXES:
            raise Unsupported(f"it needs more than {MOST_BLOB_AXES} axes")

    def axis(self, axis: int) -> int:
        return next(index for index, group in enumerate(self.groups, 1) if axis in group)

    def blob(self, g: Builder, x: Value) -> Value:
        shape = aligned(x.shape, self.rank)
        return view(g, x, (1, *(product(shape[axis] for axis in group) for group in self.groups)))


def along(g: Builder, x: Value, axis: int, size: Dim, build: Callable[[Value, int], Value]) -> Value:
    """`build(blob, axis)` on `x` as a blob, for a step that touches one axis and leaves it with this size."""
    fit = Fit([x.shape], [axis])
    blob, inner = fit.blob(g, x), fit.axis(axis)
    return view(g, typed(build(blob, inner), with_size(blob.shape, inner, size)), with_size(x.shape, axis, size), x)


def as_rows(g: Builder, x: Value, axis: int) -> Value:
    """`x` as an image whose rows are the entries of one axis."""
    return view(g, x, (1, product(x.shape[:axis]), x.shape[axis], product(x.shape[axis + 1 :])))


def crop(g: Builder, x: Value, axis: int, start: Dim, size: Dim, *like: Value) -> Value:
    def build(blob: Value, axis: int) -> Value:
        sizes, operands = formulas(g, [start, start + size], blob, x, *like)
        return g.apply(Crop(sizes=sizes, axis=axis), *operands)

    return x if size == x.shape[axis] else along(g, x, axis, size, build)


def flip(g: Builder, x: Value, axis: int) -> Value:
    return along(g, x, axis, x.shape[axis], lambda blob, axis: g.apply(Flip(axis=axis), blob))


def running_sum(g: Builder, x: Value, axis: int) -> Value:
    return along(g, x, axis, x.shape[axis], lambda blob, axis: g.apply(RunningSum(axis=axis), blob))


def repeat(g: Builder, x: Value, axis: int, count: int) -> Value:
    size = x.shape[axis] * count
    return along(g, x, axis, size, lambda blob, axis: g.apply(Repeat(axis=axis, count=count), blob))


def spread(g: Builder, x: Value, shape: Shape, *like: Value) -> Value:
    """`x` broadcast to a shape."""
    x = view(g, x, aligned(x.shape, len(shape)))
    for axis, size in reversed(list(enumerate(shape))):
        if isinstance(size, int) and x.shape[axis] == 1 != size:
            x = repeat(g, x, axis, size)
        elif size != x.shape[axis]:
            rows = as_rows(g, x, axis)
            sizes, operands = formulas(g, [size], rows, *like)
            stretched = typed(g.apply(Stretch(sizes=sizes), *operands), with_size(rows.shape, 2, size))
            x = view(g, stretched, with_size(x.shape, axis, size), x, *like)
    return x


def count_up(g: Builder, size: Dim, *like: Value) -> Value:
    """The vector 0, 1, 2 and so on, as floats."""
    if isinstance(size, int):
        return g.const(Constant.deferred(FLOAT32, [size], lambda: np.arange(size)))
    return g.Sub(running_sum(g, spread(g, g.const(1.0), (size,), *like), 0), 1)
