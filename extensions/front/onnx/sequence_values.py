"""Sequences and optionals, held as tensors while a model is translated."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

from mo.plugin import Builder, DType, NonTensor, NotKnown, Opaque, ShapeError, SourceOp, TensorType, Unsupported, Value
from mo.toolkit import MOST_OUTPUTS, move_axis, normal_axis

from ...formats.onnx import STANDARD_DOMAIN, code_of, proto

_OPSET_WITH_OPTIONALS = 15


class Composite(NonTensor):
    """Made of `parts`, which can be handed to a body one by one.

    Where one has to exist at run time, `tensor` makes it with an opaque node, which only the ONNX target can write.
    """

    def __init__(self, *parts: Any) -> None:
        self.parts = parts

    def map(self, change: Callable[[Value], Value]) -> Self:
        return type(self)(*(map_tensors(part, change) for part in self.parts))


def map_tensors(item: Any, change: Callable[[Value], Value]) -> Any:
    return change(item) if isinstance(item, Value) else item.map(change) if isinstance(item, Composite) else item


class Maybe(Composite):
    """An optional. The parts are its content or None, and then the attribute that gives the type of an empty one."""

    def tensor(self, g: Builder) -> Value:
        content, type = self.parts
        if content is None:
            return _at_run_time(g, "Optional", [], [type])
        return _at_run_time(g, "Optional", [content.tensor(g) if isinstance(content, NonTensor) else content])


class TensorSequence(Composite):
    def items(self, g: Builder) -> list[Value]:
        if not (length := self.length(g)).is_constant:
            raise NotKnown("the length of its sequence is not known")
        if length.ints[0] > MOST_OUTPUTS:
            raise Unsupported(f"its sequence has more than {MOST_OUTPUTS} tensors")
        return [self.at(g, g.const(index)) for index in range(length.ints[0])]

    def length(self, g: Builder) -> Value:
        raise NotImplementedError

    def at(self, g: Builder, position: Value) -> Value:
        raise NotImplementedError

    def stacked(self, g: Builder, axis: int) -> Value:
        return g.Concat(*(g.Unsqueeze(item, [axis]) for item in self._some(g)), axis=axis)

    def joined(self, g: Builder, axis: int) -> Value:
        return g.Concat(*self._some(g), axis=axis)

    def _some(self, g: Builder) -> list[Value]:
        if not (items := self.items(g)):
            raise ShapeError("its sequence is empty")
        return items


class Listed(TensorSequence):
    """A known number of tensors. The parts are their element type, then the tensors."""

    @classmethod
    def of(cls, items: Sequence[Value], dtype: DType | None = None) -> Listed:
        return cls(items[0].dtype if items else dtype, *items)

    def tensor(self, g: Builder) -> Value:
        if items := self.items(g):
            return _at_run_time(g, "SequenceConstruct", items)
        return _at_run_time(g, "SequenceEmpty", [], _integers(dtype=code_of(self.parts[0])))

    def items(self, g: Builder) -> list[Value]:
        return list(self.parts[1:])

    def length(self, g: Builder) -> Value:
        return g.const(len(self.items(g)))

    def at(self, g: Builder, position: Value) -> Value:
        items = self._some(g)
        if position.is_constant:
            return items[index_within(len(items), position)]
        differing = {
            axis for item in items for axis in range(item.rank) if item.shape[axis:][:1] != items[0].shape[axis:][:1]
        }
        if len({item.rank for item in items}) > 1 or len(differing) > 1:
            raise Unsupported("it picks at run time among tensors that may differ on several axes")
        if not differing:
            return g.Gather(self.stacked(g, 0), position)
        [axis] = differing
        return Sliced(self.joined(g, axis), axis, g.vector(*(g.dim(item, axis) for item in items))).at(g, position)


class Stacked(TensorSequence):
    """Tensors of one shape. The parts are a tensor, and the axis of it that counts them."""

    def tensor(self, g: Builder) -> Value:
        whole, axis = self.parts
        return _at_run_time(g, "SplitToSequence", [whole], _integers(axis=axis, keepdims=0))

    def length(self, g: Builder) -> Value:
        return g.Squeeze(g.dim(*self.parts), [0])

    def at(self, g: Builder, position: Value) -> Value:
        whole, axis = self.parts
        return g.Gather(whole, position, axis=axis)

    def stacked(self, g: Builder, axis: int) -> Value:
        whole, counting = self.parts
        return move_axis(g, whole, counting, axis)

    def joined(self, g: Builder, axis: int) -> Value:
        axis = normal_axis(axis, self.parts[0].rank - 1)
        rows = self.stacked(g, axis)
        return g.Reshape(rows, g.vector(g.Shape(rows, end=axis), -1, g.Shape(rows, start=axis + 2)))


class Sliced(TensorSequence):
    """Consecutive slices. The parts are a tensor, its axis that is cut, and the vector of the slices' sizes."""

    def tensor(self, g: Builder) -> Value:
        whole, axis, sizes = self.parts
        return _at_run_time(g, "SplitToSequence", [whole, sizes], _integers(axis=axis))

    def length(self, g: Builder) -> Value:
        return g.Squeeze(g.dim(self.parts[2], 0), [0])

    def at(self, g: Builder, position: Value) -> Value:
        whole, axis, sizes = self.parts
        place = g.vector(position)
        end = g.Gather(g.CumSum(sizes, 0), place)
        return g.Slice(whole, g.Sub(end, g.Gather(sizes, place)), end, [axis])

    def joined(self, g: Builder, axis: int) -> Value:
        whole: Value = self.parts[0]
        is_own = normal_axis(axis, whole.rank) == normal_axis(self.parts[1], whole.rank)
        return whole if is_own else super().joined(g, axis)

    def stacked(self, g: Builder, axis: int) -> Value:
        whole, cut, sizes = self.parts
        cut = normal_axis(cut, whole.rank)
        shape = g.vector(g.Shape(whole, end=cut), g.dim(sizes, 0), -1, g.Shape(whole, start=cut + 1))
        return move_axis(g, g.Reshape(whole, shape, allowzero=1), cut, axis)


class Growing(Composite):
    """A sequence within the loop that carries it. The parts are its `Growth`, then what this step has appended."""

    def tensor(self, g: Builder) -> Value:
        raise Unsupported("a loop can only append to a sequence that it carries")


def _at_run_time(g: Builder, op_type: str, inputs: Sequence[Value], attributes: Sequence[Any] = ()) -> Value:
    names = [value.name for value in inputs]
    message = partial(proto.NodeProto, op_type=op_type, input=names, output=["result"], attribute=attributes)
    source = SourceOp(
        dialect=STANDARD_DOMAIN, op_type=op_type, attrs={}, version=_OPSET_WITH_OPTIONALS, message=message
    )
    # Collateral, since whatever needs the sequence has more to say.
    op = Opaque(source=source, types=(TensorType(),), reason="a result that is no tensor is needed", collateral=True)
    return g.graph.add(g.name or op_type, op, inputs, op.types, g.lineage).output


def _integers(**values: int) -> list[Any]:
    return [proto.AttributeProto(name=name, type=proto.AttributeProto.INT, i=value) for name, value in values.items()]


def index_within(count: int, position: Value, *, past_end: bool = False) -> int:
    [index] = position.ints
    if not -count <= index < count + past_end:
        raise ShapeError(f"position {index} is out of range for a sequence of {count}")
    return index + count if index < 0 else index
