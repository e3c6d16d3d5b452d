"""TensorFlow 1's tensor arrays. Their ops take a flow, here the list, and a handle, here whether it grows."""

from mo.plugin import Builder, DType, Operation, SourceOp, Value

from ..shared import as_scalar
from .dialect import tf
from .lists import (
    DESCRIPTIONS,
    List,
    Reserved,
    Write,
    as_tensor,
    is_every_position,
    join,
    list_length,
    plain,
    read,
    scatter_rows,
    write,
)
from .operands import length
from .ragged import Ragged


@tf.translates("TensorArrayV3", ignores=("clear_after_read", "identical_element_shapes", "tensor_array_name"))
def array(
    g: Builder, count: Value, *, dtype: DType, element_shape: tuple[int, ...] | None = None, dynamic_size: bool = False
) -> tuple[Value, Reserved]:
    shape = None if element_shape is None else g.const(element_shape)
    return g.const(dynamic_size), Reserved(as_scalar(g, count), dtype, shape)


@tf.translates("TensorArrayReadV3", "TensorArrayGatherV3", ignores=DESCRIPTIONS, virtual=True)
def read_array(g: Builder, grows: Value, indices: Value, items: List | Ragged) -> Value:
    if isinstance(items, Ragged):
        return read(g, items, indices)
    items = as_tensor(g, items)
    return items if is_every_position(indices, length(g, items)) else read(g, items, indices)


@tf.translates("TensorArrayWriteV3", virtual=True)
def write_array(
    g: Builder, grows: Value, index: Value, item: Value, items: List | Write | Ragged, *, node: Operation[SourceOp]
) -> Value | Write | Ragged:
    return write(g, items, index, item, node=node, resize_if_index_out_of_bounds=bool(grows.array))


@tf.translates("TensorArrayScatterV3", virtual=True)
def scatter_array(g: Builder, grows: Value, indices: Value, rows: Value, items: List | Ragged) -> Value:
    return scatter_rows(g, plain(g, items), indices, rows, bool(grows.array))


@tf.translates("TensorArraySizeV3", virtual=True)
def array_length(g: Builder, grows: Value, items: List) -> Value:
    return list_length(g, items)


@tf.translates("TensorArrayConcatV3", ignores=DESCRIPTIONS, virtual=True)
def join_array(g: Builder, grows: Value, items: List | Ragged) -> tuple[Value, Value]:
    return join(g, items)
