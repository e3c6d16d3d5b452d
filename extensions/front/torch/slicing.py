"""Views of a part of a tensor, and the ops that replace such a part."""

from collections.abc import Sequence
from functools import reduce
from itertools import pairwise

from mo.opset import positions
from mo.plugin import INT64, Builder, ShapeError, Unsupported, Value
from mo.toolkit import at_most, move_axis, normal_axis

from .dialect import Int, Ints, Node, aten
from .operands import as_type, fixed, reshape, size_of
from .shapes import move_axes
from .views import by_scatter, view

_END = 2**63 - 1


@view("slice", back=by_scatter)
@aten("slice_copy")
def part(
    g: Builder, x: Value, *, dim: int = 0, start: Int | None = None, end: Int | None = None, step: Int = 1
) -> Value:
    if not start and end in (None, _END) and step == 1:
        return x
    steps = None if step == 1 else g.vector(step)
    return g.Slice(x, g.vector(start or 0), g.vector(_END if end is None else end), [dim], steps)


@view("narrow")
@aten("narrow_copy")
def narrow(g: Builder, x: Value, dim: int, start: Int, length: Int) -> Value:
    return part(g, part(g, x, dim=dim, start=start), dim=dim, end=length)


@view("select", back=by_scatter)
@aten("select_copy")
def select(g: Builder, x: Value, dim: int, index: Int) -> Value:
    return g.Gather(x, index, axis=dim)


def write_along(g: Builder, x: Value, axis: int, indices: Value, new: Value, reduction: str = "none") -> Value:
    """Writes the entries of one axis that a vector names."""
    front, updates = (move_axis(g, each, axis, 0) for each in (x, new))
    return move_axis(g, g.ScatterND(front, g.Unsqueeze(indices, [1]), updates, reduction=reduction), 0, axis)


@aten("slice_scatter")
def replace_part(
    g: Builder, x: Value, src: Value, *, dim: int = 0, start: Int | None = None, end: Int | None = None, step: Int = 1
) -> Value:
    axis, new = normal_axis(dim, x.rank), g.cast(src, x.dtype)
    if step != 1:
        return write_along(g, x, axis, part(g, positions(g, g.dim(x, axis)), start=start, end=end, step=step), new)
    head = part(g, x, dim=axis, end=start or 0)
    # An end before the start leaves the slice empty, and the tail then begins at the start.
    is_open = end is None or end == _END or (isinstance(end, int) and at_most(x.shape[axis], end))
    tail = [] if is_open else [part(g, x, dim=axis, start=g.Add(g.dim(head, axis), g.dim(new, axis)))]
    pieces = [piece for piece in (head, new, *tail) if piece.shape[axis] != 0] or [x]
    return g.Concat(*pieces, axis=axis) if len(pieces) > 1 else pieces[0]


@aten("select_scatter")
def replace_entry(g: Builder, x: Value, src: Value, dim: int, index: Int) -> Value:
    axis = normal_axis(dim, x.rank)
    new = g.Unsqueeze(src, [axis])
    return replace_part(g, x, new, dim=axis, start=index, end=None if index == -1 else g.Add(index, 1))


def _split(g: Builder, x: Value, axis: int, sizes: Ints) -> Sequence[Value]:
    return g.Split(x, g.vector(*sizes), axis=axis) if len(sizes) > 1 else [x]


@view("split", "split_with_sizes")
@aten("split_copy", "split_with_sizes_copy", "unsafe_split", "unsafe_split_with_sizes")
def split(g: Builder, x: Value, size: Int | Ints, *, node: Node, dim: int = 0) -> Sequence[Value]:
    if isinstance(size, Sequence):
        return _split(g, x, dim, size)
    whole = len(node.outputs) - 1
    return _split(g, x, dim, [*[size] * whole, g.Sub(size_of(g, x, dim), g.Mul(size, whole))])


@view("chunk")
@aten("unsafe_chunk")
def chunk(g: Builder, x: Value, chunks: int, *, node: Node, dim: int = 0) -> Sequence[Value]:
    return split(g, x, g.Div(g.Add(size_of(g, x, dim), chunks - 1), chunks), node=node, dim=dim)


@view("tensor_split")
def split_at(g: Builder, x: Value, where: Int | Ints, *, node: Node, dim: int = 0) -> Sequence[Value]:
    if isinstance(where, Value) and where.rank:
        where = [g.Gather(where, index) for index in range(len(node.outputs) - 1)]
    if isinstance(where, Sequence):
        return [part(g, x, dim=dim, start=start, end=end) for start, end in pairwise([None, *where, None])]
    size, count = size_of(g, x, dim), len(node.outputs)
    return _split(g, x, dim, [g.Div(g.Add(size, count - 1 - index), count) for index in range(count)])


@view("vsplit", "hsplit", "dsplit")
def split_named_axis(g: Builder, x: Value, where: Int | Ints, *, node: Node) -> Sequence[Value]:
    return split_at(g, x, where, node=node, dim=min("vhd".index(node.kind[-6]), x.rank - 1))


@view("unbind")
@aten("unbind_copy")
def unbind(g: Builder, x: Value, *, node: Node, dim: int = 0) -> list[Value]:
    return [g.Squeeze(piece, [dim]) for piece in _split(g, x, dim, [1] * len(node.outputs))]


@view("unfold")
@aten("unfold_copy")
def windows(g: Builder, x: Value, dimension: int, size: int, step: int) -> Value:
    if not x.rank:
        return part(g, g.Unsqueeze(x, [0]), end=size)
    axis = normal_axis(dimension, x.rank)
    starts = g.Range(0, g.Sub(size_of(g, x, axis), size - 1), step)
    return move_axis(g, g.Gather(x, g.Add(g.Unsqueeze(starts, [1]), g.Range(0, size, 1)), axis=axis), axis + 1, -1)


@view("diagonal")
@aten("diagonal_copy")
def diagonal(g: Builder, x: Value, *, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Value:
    matrices = move_axes(g, x, [dim1, dim2], [-2, -1])
    corner = part(g, matrices, dim=-1 if offset > 0 else -2, start=abs(offset))
    rows, columns = size_of(g, corner, -2), size_of(g, corner, -1)
    flat = reshape(g, corner, g.Shape(corner, end=-2), g.Mul(rows, columns))
    return g.Gather(flat, g.Mul(positions(g, g.Min(rows, columns)), g.Add(columns, 1)), axis=-1)


@view("linalg_diagonal")
def last_diagonal(g: Builder, x: Value, *, offset: int = 0, dim1: int = -2, dim2: int = -1) -> Value:
    return diagonal(g, x, offset=offset, dim1=dim1, dim2=dim2)


@view("as_strided")
@aten("as_strided_copy")
def strided(g: Builder, x: Value, size: Ints, stride: Ints, *, node: Node, storage_offset: Int | None = None) -> Value:
    """Reads the storage as it was when the model was traced."""
    before, after = node.op.input_layouts[0], node.op.output_layouts[0]
    if before is None or after is None:
        raise ShapeError("the archive does not say how its operand lies in memory")
    placed = before.in_example(after)
    shift = 0 if storage_offset is None else fixed(storage_offset) - placed.offset
    if node.kind == "aten.as_strided" and not shift and before.is_ordered_like(after):
        return reshape(g, x, *size)
    stored = g.Transpose(x, perm=sorted(range(x.rank), key=lambda axis: -placed.strides[axis])) if x.rank > 1 else x
    traced = zip(after.in_example(before).shape, stride)
    last = shift + sum((count - 1) * fixed(step) for count, step in traced if not isinstance(step, Value))
    if not placed.is_dense or shift < 0 or last >= placed.size:
        raise Unsupported("it reads memory that lies outside its operand")
    steps = (
        g.Mul(positions(g, as_type(g, count, INT64), trailing=len(size) - 1 - axis), step)
        for axis, (count, step) in enumerate(zip(size, stride))
    )
    return g.Gather(g.Reshape(stored, [-1]), reduce(g.Add, steps, g.const(shift)))
