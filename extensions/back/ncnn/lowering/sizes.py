"""Ops with an operand that holds sizes. A blob cannot supply those, so they are taken from the inferred types."""

from mo.opset import BEYOND_ANY_AXIS, ConstantOfShape, Expand, MaxPool, Range, Reshaping, Slice, Tile
from mo.plugin import FLOAT32, Builder, Dim, NotKnown, Operation, Value, rule
from mo.toolkit import highest, lowest, maximum, minimum, normal_axes, product, walk, with_size

from ..blobs import as_rows, count_up, crop, flip, repeat, spread, typed, view
from ..ops import View

_MOST_VALUES_SEARCHED = 256


@rule(Reshaping)
def reshape_by_formula(g: Builder, node: Operation) -> Value:
    return view(g, node.operands[0], node.output.shape, *_measured(node))


@rule(View)
def merge_views(g: Builder, node: Operation[View]) -> Value | None:
    x, *others = node.operands
    if not isinstance(x.producer.op, View):
        return None
    source, *earlier = x.producer.operands
    return view(g, source, node.output.shape, *others, *earlier)


@rule(Expand)
def expand_axis_by_axis(g: Builder, node: Operation[Expand]) -> Value:
    return spread(g, node.operands[0], node.output.shape, *_measured(node))


@rule(ConstantOfShape)
def spread_one_number(g: Builder, node: Operation[ConstantOfShape]) -> Value:
    return spread(g, g.const(node.op.value.read().reshape(())), node.output.shape, *_measured(node))


@rule(Tile)
def tile_axis_by_axis(g: Builder, node: Operation[Tile]) -> Value:
    x, repeats = node.operands
    for axis, count in enumerate(repeats.type.as_shape):
        if not isinstance(count, int):
            before, after = product(x.shape[:axis]), product(x.shape[axis:])
            copies = spread(g, view(g, x, (before, 1, after)), (before, count, after), *_measured(node))
            x = view(g, copies, with_size(x.shape, axis, node.output.shape[axis]), x)
        elif count != 1:
            x = repeat(g, x, axis, count)
    return x


@rule(Range)
def range_from_running_sum(g: Builder, node: Operation[Range]) -> Value:
    start, _, step = node.operands
    numbers = count_up(g, node.output.shape[0], *_measured(node))
    numbers = numbers if step.array == 1 else g.Mul(numbers, g.cast(step, FLOAT32))
    numbers = numbers if start.is_constant and start.array == 0 else g.Add(numbers, g.cast(start, FLOAT32))
    return g.cast(numbers, node.output.dtype)


@rule(Slice)
def slice_axis_by_axis(g: Builder, node: Operation[Slice]) -> Value:
    (x, starts), (axes, steps) = node.operands[:2], node.inputs_at(3, 4)
    count = len(starts.type.elements)
    sliced = normal_axes(axes.ints if axes else range(count), x.rank)
    for axis, start, step in zip(sliced, starts.type.elements, steps.ints if steps else [1] * count):
        size, length = x.shape[axis], node.output.shape[axis]
        first = _position(start, size if step > 0 else size - 1, size)
        if step < 0 and length != 1:
            x, first = flip(g, x, axis), size - 1 - first
        x = take_every(g, x, axis, first, length, abs(step), *_measured(node))
    return x


def _position(index: Dim, last: Dim, size: Dim) -> Dim:
    if lowest(index) >= 0:
        return last if lowest(index) >= BEYOND_ANY_AXIS else minimum(index, last)
    if highest(index) < 0:
        return 0 if highest(index) <= -BEYOND_ANY_AXIS else maximum(size + index, 0)
    raise NotKnown("where it starts is not known")


def take_every(g: Builder, x: Value, axis: int, first: Dim, count: Dim, step: int, *like: Value) -> Value:
    """So many entries of an axis, `step` apart. A pool with a kernel of 1 does the striding."""
    if step == 1 or count == 1:
        return crop(g, x, axis, first, count, *like)
    rows = as_rows(g, crop(g, x, axis, first, (count - 1) * step + 1, *like), axis)
    taken = typed(g.apply(MaxPool(kernel_shape=(1, 1), strides=(step, 1)), rows), with_size(rows.shape, 2, count))
    return view(g, taken, with_size(x.shape, axis, count), x, *like)


def _measured(node: Operation) -> list[Value]:
    """The tensors whose shapes the node's sizes are computed from."""

    def before(x: Value) -> list[Value]:
        return [] if x.type.symbols is None else x.producer.operands

    found = walk([x for x in node.operands if x.type.symbols is not None], before, _MOST_VALUES_SEARCHED)
    return [x for x in found if x.type.symbols is None and x.type.dims is not None and not x.type.is_static]
