"""Ops that reshape, pick, join or convert, where they differ from TensorFlow's."""

from collections.abc import Sequence

from mo.opset import positions
from mo.plugin import INT32, Builder, DType, Operation, ShapeError, Unsupported, Value
from mo.toolkit import at_most, differ

from ...load.tflite.operators import Operator
from ..tf import arithmetic, reduction, shapes, slicing
from ..tf.operands import require_rank, wide
from ..tf.spectra import ComplexTensor
from .dialect import activated, tflite


def _result_dtype(node: Operation[Operator], port: int = 0) -> DType:
    """Some ops have no option for it, and LiteRT ignores that of others."""
    if port >= len(node.op.declared):
        raise ShapeError(f"its output {port} is missing")
    return node.op.declared[port].dtype


@tflite.translates("RESHAPE", virtual=True)
def reshape(
    g: Builder, x: Value | ComplexTensor, shape: Value | None = None, *, new_shape: Sequence[int]
) -> Value | ComplexTensor:
    """Without an int32 vector for a shape, the option holds it. Old files write [0] there for a scalar."""
    if shape is None or shape.dtype != INT32 or shape.rank != 1:
        shape = g.const(() if new_shape == (0,) else new_shape, INT32)
    if isinstance(x, ComplexTensor):
        return ComplexTensor(shapes.reshape(g, x.parts, g.vector(shape, 2)))
    return shapes.reshape(g, x, shape)


@tflite.translates("SQUEEZE", virtual=True)
def squeeze(g: Builder, x: Value | ComplexTensor, *, squeeze_dims: tuple[int, ...]) -> Value | ComplexTensor:
    if isinstance(x, ComplexTensor):
        return ComplexTensor(shapes.squeeze(g, x.parts, squeeze_dims=tuple(n - (n < 0) for n in squeeze_dims)))
    return shapes.squeeze(g, x, squeeze_dims=squeeze_dims)


@tflite.translates("CONCATENATION")
def concatenate(g: Builder, first: Value, *others: Value, axis: int, activation: str) -> Value:
    return activated(g, g.Concat(first, *others, axis=axis) if others else first, activation)


@tflite.translates("STRIDED_SLICE")
def strided_slice(
    g: Builder, x: Value, starts: Value, ends: Value, steps: Value, *, offset: bool, **masks: int
) -> Value:
    """With `offset`, the ends count from the starts."""
    if offset:
        if masks["begin_mask"] or masks["ellipsis_mask"] or masks["new_axis_mask"] or min(steps.ints, default=1) < 0:
            raise Unsupported("ends that are offsets are supported only going forward from given starts")
        starts, sizes = wide(g, starts), g.Shape(x, end=len(steps.ints))
        starts = g.Max(g.Where(g.Less(starts, 0), g.Add(starts, sizes), starts), 0)
        ends = g.Add(starts, wide(g, ends))
    return slicing.strided_slice(g, x, starts, ends, steps, **masks)


@tflite.translates("GATHER")
def gather(g: Builder, x: Value, indices: Value, *, axis: int, batch_dims: int) -> Value:
    indices = indices if indices.dtype.itemsize >= 4 else g.cast(indices, INT32)
    return slicing.gather(g, x, indices, g.const(axis), batch_dims=batch_dims)


@tflite.translates("EMBEDDING_LOOKUP")
def look_up(g: Builder, indices: Value, table: Value, *, node: Operation[Operator]) -> Value:
    require_rank(indices, 1, 1)
    return g.cast(g.Gather(table, indices), _result_dtype(node))


@tflite.translates("DYNAMIC_UPDATE_SLICE")
def update_slice(g: Builder, x: Value, update: Value, starts: Value) -> Value:
    """The starts are moved so that the update lies within `x`."""
    if update.rank != x.rank or differ(starts.type.size, x.rank):
        raise ShapeError("its update and its starts do not fit the rank of its input")
    inside = None
    for axis, (size, count) in enumerate(zip(x.shape, update.shape)):
        if size == count:
            continue
        if at_most(size + 1, count):
            raise ShapeError("its update is larger than its input")
        start = g.Min(g.Max(g.Gather(wide(g, starts), [axis]), 0), g.Sub(g.dim(x, axis), g.dim(update, axis)))
        wanted = g.Sub(positions(g, g.dim(x, axis)), start)
        nearest = g.Min(g.Max(wanted, 0), g.Sub(g.dim(update, axis), 1))
        update = update if count == 1 else g.Gather(update, nearest, axis=axis)
        within = g.Reshape(g.Equal(wanted, nearest), [-1, *[1] * (x.rank - 1 - axis)])
        inside = within if inside is None else g.And(inside, within)
    return update if inside is None else g.Where(inside, update, x)


@tflite.translates("TOPK_V2")
def top_k(g: Builder, x: Value, k: Value, *, node: Operation[Operator]) -> tuple[Value, Value]:
    return reduction.top_k(g, x, k, index_type=_result_dtype(node, 1))


@tflite.translates("CAST", ignores=("*_data_type",))
def cast(g: Builder, x: Value, *, node: Operation[Operator]) -> Value:
    return arithmetic.cast(g, x, DstT=_result_dtype(node))


@tflite.translates("BITCAST")
def reinterpret(g: Builder, x: Value, *, node: Operation[Operator]) -> Value:
    if _result_dtype(node).itemsize != x.dtype.itemsize:
        raise Unsupported("types of different widths are not supported")
    return g.BitCast(x, to=_result_dtype(node))


@tflite.translates("ZEROS_LIKE")
def zeros_like(g: Builder, x: Value) -> Value:
    return shapes.zeros(g, g.Shape(x), dtype=x.dtype)


@tflite.translates("RANDOM_UNIFORM", "RANDOM_STANDARD_NORMAL", ignores=("seed", "seed2"))
def random_numbers(g: Builder, shape: Value, *, node: Operation[Operator]) -> Value:
    like = shapes.zeros(g, shape, dtype=_result_dtype(node))
    return g.RandomUniformLike(like) if node.kind == "RANDOM_UNIFORM" else g.RandomNormalLike(like)
