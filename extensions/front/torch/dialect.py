"""The PyTorch dialect. A translator takes a call's first arguments by position, and the others by ATen's names."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeAlias, TypeVar

from mo.plugin import Builder, Dialect, NonTensor, Operation, Value

from ...load.torch.call import Call

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

torch = Dialect("torch", ignores=("device", "layout", "pin_memory", "memory_format", "non_blocking"))


class Number(NonTensor):
    """A Python number that the program computes. Unlike a tensor without axes, it never widens an element type."""

    def __init__(self, value: Value) -> None:
        self.value = value

    def tensor(self, g: Builder) -> Value:
        return self.value


Node: TypeAlias = Operation[Call]
Int: TypeAlias = int | Value
Ints: TypeAlias = Sequence[Int]
Operand: TypeAlias = Value | Number | float


def aten(*names: str, ignores: Collection[str] = (), numbers: bool = False) -> Callable[[FunctionT], FunctionT]:
    """Labels the translator of all overloads of these ops. With `numbers`, it gets each `Number` as such."""
    return torch.translates(*(f"aten.{name}" for name in names), ignores=ignores, virtual=numbers)


def name_of(node: Node) -> str:
    """The op's name without its namespace."""
    return node.kind.partition(".")[2]
