"""Tensor lists. One is a tensor with a row for each element, or `Ragged`."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

from mo.opset import BEYOND_ANY_AXIS, positions
from mo.plugin import INT32, INT64, Builder, DType, NonTensor, Operation, Shape, SourceOp, Unsupported, Value
from mo.toolkit import lowest

from ..shared import as_scalar
from .dialect import tf
from .list_uses import is_joined
from .operands import length, wide
from .ragged import Ragged, appended, fixed_sizes

# What only describes the elements, or says when their memory is freed.
DESCRIPTIONS = ("element_dtype", "dtype", "shape_type", "Tshape", "element_shape*", "num_elements", "clear_after_read")


class Reserved(NonTensor):
    """A list that nothing was written to. The shape of its elements may not be known until something is."""

    def __init__(self, count: Value, dtype: DType, element_shape: Value | None) -> None:
        self.count, self.dtype, self.element_shape = count, dtype, element_shape

    def tensor(self, g: Builder) -> Value:
        shape = self.element_shape
        if shape is None or not shape.rank or any(lowest(size) == -1 for size in shape.type.elements):
            raise Unsupported("it reads a list before the shape of its elements is known")
        return self.zeros(g, shape)

    def zeros(self, g: Builder, element_shape: Value) -> Value:
        return g.Expand(g.const(0, self.dtype), g.vector(self.count, element_shape))


class Write(NonTensor):
    """Stands for a list within a loop that only adds to it, and notes what one step adds. No index means the end."""

    def __init__(self, item: Value | None = None, index: Value | None = None, grows: bool = False) -> None:
        self.item, self.index, self.grows = item, index, grows
        # Step `i` writes to index `i`.
        self.in_order = False


List: TypeAlias = Value | Reserved


def as_tensor(g: Builder, x: Value | NonTensor) -> Value:
    return x.tensor(g) if isinstance(x, NonTensor) else x


def plain(g: Builder, items: List | Ragged) -> List:
    return items.tensor(g) if isinstance(items, Ragged) else items


def numbers_of(g: Builder, items: List | Ragged) -> Value:
    """The numbers that a list has as a ragged one."""
    if isinstance(items, Reserved):
        return g.const([], items.dtype)
    return items.numbers if isinstance(items, Ragged) else g.Reshape(items, [-1])


def table_of(g: Builder, items: List | Ragged, added: Shape) -> tuple[List, tuple[int | None, ...]]:
    """The table that a list has as a ragged one, and the sizes that its elements share with one more."""
    if isinstance(items, Reserved):
        return Reserved(items.count, INT64, None), fixed_sizes(added)
    ragged = items if isinstance(items, Ragged) else Ragged.of_rows(g, items)
    return ragged.table, ragged.shared_sizes(added)


def _added(
    g: Builder, items: List | Ragged, item: Value, node: Operation, put: Callable[[List, Value], Value]
) -> Value | Ragged:
    """The list with one more element, which may make it ragged. `put` adds an element to a plain list."""
    if isinstance(items, Reserved):
        return put(items, item)
    if isinstance(items, Value):
        held = items.type.with_shape(items.type.dims and items.shape[1:])
        if held.dims == item.type.dims or not (held.contradicts(item.type) or is_joined(node.output)):
            return put(items, item)
    (numbers, row), (table, shape) = appended(g, numbers_of(g, items), item), table_of(g, items, item.shape)
    return Ragged(numbers, put(table, row), shape)


def count_of(g: Builder, items: List | Ragged) -> Value:
    if isinstance(items, Ragged):
        return length(g, items.table)
    return wide(g, items.count) if isinstance(items, Reserved) else length(g, items)


def like_rows(g: Builder, items: List, rows: Value, least: Value | None = None) -> Value:
    """The list as a tensor that can take these rows, lengthened with zeros to `least`."""
    x = items.zeros(g, g.Shape(rows, start=1)) if isinstance(items, Reserved) else items
    return x if least is None else lengthened(g, x, least)


def lengthened(g: Builder, x: Value, least: Value) -> Value:
    missing = g.Max(g.Sub(g.vector(least), g.dim(x, 0)), 0)
    return x if missing.type.known_ints == (0,) else g.Pad(x, g.vector(0, missing), None, [0])


def scatter_rows(g: Builder, items: List, indices: Value, rows: Value, grows: bool) -> Value:
    indices = wide(g, indices)
    count = count_of(g, items)
    if isinstance(items, Reserved) and is_every_position(indices, count):
        return rows
    least = g.Add(g.ReduceMax(indices), 1) if grows else None
    return g.ScatterND(like_rows(g, items, rows, least), g.Unsqueeze(indices, [1]), rows)


def is_every_position(indices: Value, count: Value) -> bool:
    if indices.type.dims != count.type.elements:
        return False
    if indices.is_constant:
        return indices.ints == tuple(range(len(indices.ints)))
    maker = indices.producer.operands[0].producer if indices.producer.kind == "Cast" else indices.producer
    return maker.kind == "Range" and [operand.type.known_ints for operand in maker.operands[::2]] == [(0,), (1,)]


@tf.translates("TensorListReserve", ignores=("shape_type",))
def reserve(g: Builder, element_shape: Value, count: Value, *, element_dtype: DType) -> Reserved:
    return Reserved(as_scalar(g, count), element_dtype, element_shape)


@tf.translates("EmptyTensorList", ignores=("shape_type",))
def empty(g: Builder, element_shape: Value, most: Value, *, element_dtype: DType) -> Reserved:
    return Reserved(g.const(0), element_dtype, element_shape)


@tf.translates("TensorListFromTensor", "TensorListStack", ignores=DESCRIPTIONS)
def same_rows(g: Builder, x: Value, element_shape: Value) -> Value:
    return x


@tf.translates("TensorListGetItem", "TensorListGather", ignores=DESCRIPTIONS, virtual=True)
def read(g: Builder, items: List | Ragged, indices: Value, element_shape: Value | None = None) -> Value:
    if isinstance(items, Ragged) and not indices.rank:
        return items.element(g, indices)
    return g.Gather(as_tensor(g, items), indices)


@tf.translates("TensorListSetItem", ignores=DESCRIPTIONS, virtual=True)
def write(
    g: Builder,
    items: List | Write | Ragged,
    index: Value,
    item: Value,
    *,
    node: Operation[SourceOp],
    resize_if_index_out_of_bounds: bool = False,
) -> Value | Write | Ragged:
    if isinstance(items, Write):
        return Write(as_tensor(g, item), index, resize_if_index_out_of_bounds)

    def put(items: List, item: Value) -> Value:
        return scatter_rows(g, items, g.vector(index), g.Unsqueeze(item, [0]), resize_if_index_out_of_bounds)

    return _added(g, items, as_tensor(g, item), node, put)


@tf.translates("TensorListPushBack", ignores=DESCRIPTIONS, virtual=True)
def append(
    g: Builder, items: List | Write | Ragged, item: Value, *, node: Operation[SourceOp]
) -> Value | Write | Ragged:
    item = as_tensor(g, item)
    if isinstance(items, Write):
        return Write(item)
    return _added(g, items, item, node, lambda items, item: extended(g, items, g.Unsqueeze(item, [0])))


def extended(g: Builder, items: List, rows: Value) -> Value:
    is_empty = count_of(g, items).type.known_ints == (0,)
    return rows if is_empty else g.Concat(like_rows(g, items, rows), rows, axis=0)


@tf.translates("TensorListPopBack", ignores=DESCRIPTIONS)
def pop(g: Builder, items: Value, element_shape: Value) -> tuple[Value, Value]:
    return g.Slice(items, [0], [-1], [0]), g.Gather(items, -1)


@tf.translates("TensorListScatterIntoExistingList", ignores=DESCRIPTIONS, virtual=True)
def scatter(g: Builder, items: List | Ragged, rows: Value, indices: Value) -> Value:
    return scatter_rows(g, plain(g, items), indices, rows, grows=True)


@tf.translates("TensorListLength", virtual=True)
def list_length(g: Builder, items: List) -> Value:
    return g.cast(count_of(g, items), INT32)


@tf.translates("TensorListResize")
def resize_list(g: Builder, items: Value, count: Value) -> Value:
    return g.Slice(lengthened(g, items, count), [0], g.vector(count), [0])


@tf.translates("TensorListConcat", "TensorListConcatV2", ignores=DESCRIPTIONS, virtual=True)
def join(g: Builder, items: List | Ragged, *descriptions: Value) -> tuple[Value, Value]:
    if isinstance(items, Ragged):
        return items.joined(g)
    items = as_tensor(g, items)
    rows, each = g.dim(items, 0), g.dim(items, 1)
    return g.Reshape(items, g.vector(g.Mul(rows, each), g.Shape(items, start=2)), allowzero=1), g.Expand(each, rows)


def after_writes(g: Builder, items: List, rows: Value, indices: Value | None, grows: bool) -> Value:
    """The list once each row is written to its index in turn. Without indices, row `i` goes to index `i`."""
    if indices is None:
        if isinstance(items, Reserved):
            return lengthened(g, rows, items.count)
        return g.Concat(rows, g.Slice(items, g.dim(rows, 0), [BEYOND_ANY_AXIS], [0]), axis=0)
    # An index may repeat, so each element looks for the last row that was written to it.
    before = like_rows(g, items, rows, g.Add(g.ReduceMax(wide(g, indices)), 1) if grows else None)
    slots = g.Unsqueeze(positions(g, g.dim(before, 0)), [1])
    written = g.Where(g.Equal(slots, wide(g, indices)), g.Add(positions(g, g.dim(rows, 0)), g.dim(before, 0)), 0)
    last = g.ReduceMax(g.Concat(slots, written, axis=1), [1], keepdims=0)
    return g.Gather(g.Concat(before, rows, axis=0), last)
