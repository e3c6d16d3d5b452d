"""The ops on sequences and optionals, which leave only ops on tensors behind."""

from typing import Any

from mo.front.translation import inline
from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.structure import Result, SourceOp
from mo.graph.types import INT64, UNKNOWN, normal_axis
from mo.utils.error import ShapeError, Unsupported

from ...formats.onnx import dtype_of
from .dialect import onnx
from .sequence_values import Growing, Listed, Maybe, Sliced, Stacked, TensorSequence, index_within

_PASS_IT_ON = ("Identity", "Optional", "OptionalGetElement", "SequenceErase", "SequenceInsert")
_TAKE_IT = ("ConcatFromSequence", "If", "Loop", "OptionalHasElement", "SequenceAt", "SequenceLength", "SequenceMap")


def _require_dissolving(g: Builder, node: Operation) -> None:
    """A sequence that a model outputs, or gives to an unknown op, has to stay one. Only the ONNX target can do so."""
    outputs = {info.name for info in g.graph.context.metadata["onnx"].graph.output}
    pending, seen = [node], {node}
    while pending:
        for consumer in pending.pop().output.consumers:
            if isinstance(consumer.op, Result):
                if consumer.op.name in outputs:
                    raise Unsupported(f"the output '{consumer.op.name}' is no tensor")
            elif consumer.kind in _PASS_IT_ON and consumer not in seen:
                seen.add(consumer)
                # What comes out of an optional may be a tensor.
                pending += [consumer] if consumer.kind != "OptionalGetElement" else []
            elif consumer.kind not in (*_PASS_IT_ON, *_TAKE_IT):
                raise Unsupported(f"its result is no tensor, and node '{consumer.origin}' reads it")


def _sequence(value: Any) -> TensorSequence:
    if isinstance(value, Growing):
        raise Unsupported("a loop can only append to a sequence that it carries")
    if not isinstance(value, TensorSequence):
        raise Unsupported("its sequence exists only at run time, where only tensors are supported")
    return value


@onnx.translates("SequenceEmpty")
def empty(g: Builder, *, node: Operation[SourceOp], dtype: int = 1) -> Listed:
    _require_dissolving(g, node)
    return Listed.of([], dtype_of(dtype))


@onnx.translates("SequenceConstruct")
def construct(g: Builder, first: Value, *others: Value, node: Operation[SourceOp]) -> Listed:
    _require_dissolving(g, node)
    return Listed.of([first, *others])


@onnx.translates("SplitToSequence")
def split(
    g: Builder, x: Value, sizes: Value | None = None, *, node: Operation[SourceOp], axis: int = 0, keepdims: int = 1
) -> TensorSequence:
    _require_dissolving(g, node)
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
    return _sequence(sequence).at(g, g.Reshape(position, []) if position.rank else position)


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


@onnx.translates("Optional", virtual=True, ignores=("type",))
def optional(g: Builder, content: Any = None, *, node: Operation[SourceOp]) -> Maybe:
    _require_dissolving(g, node)
    return Maybe(content)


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
