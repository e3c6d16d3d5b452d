"""What goes into a body and comes out of it: tensors, tensor arrays, and variables that have no value yet."""

from collections.abc import Iterable, Iterator
from typing import TypeAlias

from mo.plugin import Builder, NonTensor, TensorType, Unsupported, Value

from .arrays import TensorArray
from .operands import filled


class Unset(NonTensor):
    """A variable that nothing has written to."""

    def tensor(self, g: Builder) -> Value:
        raise Unsupported("it reads a variable before anything is written to it")


Item: TypeAlias = Value | TensorArray | Unset


def items_of(operands: Iterable[Value | TensorArray | None]) -> list[Item]:
    return [Unset() if operand is None else operand for operand in operands]


def tensors_of(items: Iterable[Item]) -> list[Value]:
    parts = ([x] if isinstance(x, Value) else x.parts if isinstance(x, TensorArray) else () for x in items)
    return [tensor for each in parts for tensor in each]


def rebuilt(items: Iterable[Item], tensors: Iterator[Value]) -> list[Item]:
    """Items like these, made of the next tensors."""

    def twin(item: Item) -> Item:
        if isinstance(item, TensorArray):
            return type(item)(*(next(tensors) for _ in item.parts))
        return next(tensors) if isinstance(item, Value) else item

    return list(map(twin, items))


def alike(g: Builder, item: Item, other: Item) -> Item:
    """`item` in a form that can share a variable with `other`, which may belong to another graph.

    Paddle lets a variable start out unset, or as a constant of any type. Such a one takes the other's type.
    """
    if isinstance(item, TensorArray) and isinstance(other, TensorArray):
        like = item.item_type() or other.item_type()
        return item.padded(g, like) if like else item
    if isinstance(item, TensorArray) or isinstance(other, TensorArray):
        raise Unsupported("one of its variables is a tensor array only some of the time")
    if isinstance(other, Unset) or not _is_placeholder(item, other):
        return item
    fill = g.const(0, other.dtype) if isinstance(item, Unset) else g.cast(item, other.dtype)
    return filled(g, fill, g.const([size if isinstance(size, int) else 1 for size in other.shape]))


def _is_placeholder(item: Value | Unset, other: Value) -> bool:
    if isinstance(item, Unset):
        return True
    differs = (item.dtype, item.rank) != (other.dtype, other.rank)
    return differs and _is_one_number(item.type) and not (_is_one_number(other.type) and other.rank <= item.rank)


def _is_one_number(type: TensorType) -> bool:
    return type.constant is not None and type.constant.size == 1
