"""The ops on sequences and optionals, which leave only ops on tensors behind."""

from typing import Any

from mo.plugin import INT64, UNKNOWN, Builder, Graph, Operation, ShapeError, SourceOp, Unsupported, Value, inline
from mo.toolkit import normal_axis

from ...formats.onnx import dtype_of
from ..shared import as_scalar
from .dialect import onnx
from .sequence_values import Growing, Listed, Maybe, Sliced, Stacked, TensorSequence, index_within


def _sequence(value: Any) -> TensorSequence:
    if isinstance(value, Growing):
        raise Unsupported("a loop can only append to a sequence that it carries")
    if not isinstance(value, TensorSequence):
        raise Unsupported("its sequence exists only at run time, where only tensors are supported")
    return value


@onnx.translates("SequenceEmpty")
def empty(g: Builder, *, dtype: int = 1) -> Listed:
    return Listed.of([], dtype_of(dtype))


@onnx.translates("SequenceConstruct")
def construct(g: Builder, first: Value, *others: Value) -> Listed:
    return Listed.of([first, *others])


@onnx.translates("SplitToSequence")
def split(g: Builder, x: Value, sizes: Value | None = None, *, axis: int = 0, keepdims: int = 1) -> TensorSequence:
    axis = normal_axis(axis, x.rank)
    if sizes is None or (not sizes.rank and sizes.type.known_ints == (1,)):
        return Stacked(g.Unsqueeze(x, [axis + 1]) if keepdims or sizes else x, axis)
    sizes = g.cast(sizes, INT64)
    if not sizes.rank:  # one size for all but the last
        whole = g.Squeeze(g.dim(x, axis), [0])
        sizes = g.Min(g.Sub(whole, g.Range(0, whole, sizes)), sizes)
    if sizes.type.is_static and sizes.shape != (0,):
        return Listed.of(g.Split(x, sizes, axis=axis))
    return Sliced(x, axis, sizes)


@onnx.translates("SequenceInsert", virtual=True)
def insert(g: Builder, sequence: Any, item: Value, position: Value | None = None) -> Listed | Growing:
    if isinstance(sequence, Growing) and position is None:
        return Growing(*sequence.parts, item)
    items = _sequence(sequence).items(g)
    items.insert(len(items) if position is None else index_within(len(items), position, past_end=True), item)
    return Listed.of(items)


@onnx.translates("SequenceErase", virtual=True)
def erase(g: Builder, sequence: Any, position: Value | None = None) -> Listed:
    items = _sequence(sequence).items(g)
    erased = items.pop(index_within(len(items), position or g.const(-1)))
    return Listed.of(items, erased.dtype)


@onnx.translates("SequenceAt", virtual=True)
def at(g: Builder, sequence: Any, position: Value) -> Value:
    return _sequence(sequence).at(g, as_scalar(g, position))


@onnx.translates("SequenceLength", virtual=True)
def length(g: Builder, sequence: Any) -> Value:
    return _sequence(sequence).length(g)


@onnx.translates("ConcatFromSequence", virtual=True)
def concatenate(g: Builder, sequence: Any, *, axis: int, new_axis: int = 0) -> Value:
    return _sequence(sequence).stacked(g, axis) if new_axis else _sequence(sequence).joined(g, axis)


@onnx.translates("SequenceMap", virtual=True)
def map_over(g: Builder, first: Any, *others: Any, node: Operation[SourceOp], body: Graph) -> list[Listed]:
    own, items = len(others) - node.op.captures, _sequence(first).items(g)
    columns = [x.items(g) if isinstance(x, TensorSequence) else [x] * len(items) for x in others[:own]]
    if any(len(column) != len(items) for column in columns):
        raise ShapeError("its sequences differ in length")
    rows = [inline(g, body, [*arguments, *others[own:]]) for arguments in zip(items, *columns)]
    return [Listed.of([row[port] for row in rows], result.dtype) for port, result in enumerate(body.outputs)]


@onnx.translates("Optional", virtual=True)
def optional(g: Builder, content: Any = None, *, type: Any = None) -> Maybe:
    return Maybe(content, type)


def _content(value: Any) -> Any:
    if isinstance(value, Value) and value.dtype == UNKNOWN:
        raise Unsupported("its optional exists only at run time, where only tensors are supported")
    return value.parts[0] if isinstance(value, Maybe) else value


@onnx.translates("OptionalHasElement", virtual=True)
def has_element(g: Builder, value: Any = None) -> Value:
    return g.const(_content(value) is not None)


@onnx.translates("OptionalGetElement", virtual=True)
def get_element(g: Builder, value: Any) -> Any:
    if (content := _content(value)) is None:
        raise Unsupported("its optional is empty")
    return content
