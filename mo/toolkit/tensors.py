"""Small compositions of ops."""

from collections.abc import Sequence

from mo.graph.builder import Builder
from mo.graph.dims import at_most, differ, maximum
from mo.graph.operation import Value
from mo.graph.types import FLOAT32, normal_axis
from mo.opset import BEYOND_ANY_AXIS, positions
from mo.utils.error import ShapeError


def affine(g: Builder, x: Value, scale: float = 1, shift: float = 0) -> Value:
    x = x if scale == 1 else g.Mul(x, scale)
    return x if shift == 0 else g.Add(x, shift)


def from_axis(g: Builder, operand: Value, axis: int, rank: int) -> Value:
    """An operand shaped so that its first axis broadcasts against `axis` of a tensor of that rank."""
    trailing = range(operand.rank, rank - axis)
    return g.Unsqueeze(operand, trailing) if trailing and operand.rank else operand


def merge_axes(g: Builder, x: Value, first: int, last: int = -1) -> Value:
    """`x` with the axes from `first` to `last` as one."""
    first, last = normal_axis(first, x.rank), normal_axis(last, x.rank)
    if first > last:
        raise ShapeError(f"axis {first} comes after axis {last}")
    if first == last:
        return x
    if (first, last) == (1, x.rank - 1):
        return g.Flatten(x)
    return g.Reshape(x, g.vector(*[0] * first, -1, g.Shape(x, start=last + 1)))


def dense(g: Builder, x: Value, weights: Value, bias: Value | None, *, transposed: bool = True) -> Value:
    """A product along the last axis. `transposed` weights are `[out, in]`."""
    if x.rank == 2:
        return g.Gemm(x, weights, bias, transB=int(transposed))
    product = g.MatMul(x, g.Transpose(weights) if transposed else weights)
    return product if bias is None else g.Add(product, bias)


def crop(g: Builder, x: Value, axes: Sequence[int], starts: Value, sizes: Value) -> Value:
    """The part of these sizes, which must lie within `x`."""
    ends = g.Add(starts, sizes)
    for axis, end in zip(axes, ends.type.elements):
        if not at_most(end, x.shape[axis]) and differ(maximum(end, x.shape[axis]), x.shape[axis]):
            raise ShapeError(f"it crops up to {end} on axis {axis}, whose size is {x.shape[axis]}")
    return g.Slice(x, starts, ends, axes)


def roll(g: Builder, x: Value, shift: Value | int, axis: int) -> Value:
    """Moves the elements up an axis. Those that pass its end come in at the start."""
    cut = g.Mod(g.Neg(g.vector(shift)), g.Max(g.dim(x, axis), 1))
    if cut.type.known_ints == (0,):
        return x
    return g.Concat(g.Slice(x, cut, [BEYOND_ANY_AXIS], [axis]), g.Slice(x, [0], cut, [axis]), axis=axis)


def in_gate_order(g: Builder, stacked: Value, order: Sequence[int]) -> Value:
    """Recurrent weights or biases with their equal blocks of rows reordered, behind a new axis for the direction."""
    rows, *columns = stacked.type.static_shape
    blocks = g.Gather(g.Reshape(stacked, [len(order), -1]), order)
    return g.Reshape(blocks, [1, rows, *columns])


def pick_rows(g: Builder, rows: Value, marks: Value, order: Value) -> tuple[Value, Value]:
    """From each list of `[N, count, size]` rows, and of a truth value per row, the entries that `order` names."""
    moved = g.GatherElements(g.cast(marks, FLOAT32), order, axis=1)
    return g.GatherND(rows, g.Unsqueeze(order, [2]), batch_dims=1), g.Greater(moved, 0)


def gathered_at_front(g: Builder, rows: Value, chosen: Value) -> Value:
    """In each list of `[N, count, size]` rows, the chosen ones in their order, and then rows of -1."""
    count = g.dim(rows, 1)
    places = g.cast(positions(g, count), FLOAT32)
    keys = g.Where(chosen, places, g.Add(places, g.cast(count, FLOAT32)))
    rows, chosen = pick_rows(g, rows, chosen, g.TopK(keys, count, axis=1, largest=0)[1])
    return g.Where(g.Unsqueeze(chosen, [2]), rows, -1)
