"""The ops that give a graph its structure: its boundary, its constants, and nodes that are not translated."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

from mo.graph.constants import Array, Constant
from mo.graph.op import Cost, Op
from mo.graph.types import TensorType

if TYPE_CHECKING:
    from mo.graph.graph import Graph


class _Structural(Op):
    standard = False
    foldable = False


class Parameter(_Structural):
    """An input. An `optional` one is dropped once nothing reads it; any other stays part of the interface."""

    type: TensorType
    optional: bool = False

    def infer(self) -> TensorType:
        return self.type


class Result(_Structural):
    """An output. The name lives here, so no rewrite can lose it."""

    name: str

    def infer(self, x: TensorType) -> tuple[()]:
        return ()


class ConstOp(_Structural):
    constant: Constant

    @property
    def kind(self) -> str:
        return "Const"

    def infer(self) -> TensorType:
        return TensorType.of(self.constant)

    def evaluate(self) -> Array:
        return self.constant.read()

    def cost(self) -> Cost:
        return Cost()


class SourceOp(_Structural):
    """A node as its framework wrote it.

    `attrs` holds plain values: numbers, strings, tuples, NumPy types, `Constant`s and, for bodies, `Graph`s. `declared`
    is what the file says about the outputs; it may be stale, so it is used only where nothing can be inferred.
    `message` returns the framework's own record of the node.
    """

    dialect: str
    op_type: str
    attrs: dict[str, Any]
    version: int = 0
    declared: tuple[TensorType, ...] = ()
    message: Callable[[], Any] | None = None
    # The keys of `attrs` that hold graphs.
    body_keys: tuple[str, ...] = ()
    # How many of the last inputs are there only because a body reads them from outside.
    captures: int = 0

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    @property
    def kind(self) -> str:
        return self.op_type

    @property
    def attributes(self) -> dict[str, Any]:
        return self.attrs

    @property
    def advice(self) -> str:
        """What a user can do if no translator knows the op."""
        return ""

    def bind(self, inputs: Sequence[Any], count: int, keywords: Collection[str]) -> tuple[list[Any], dict[str, Any]]:
        """The arguments for a translator that takes `count` by position, and these by name."""
        return list(inputs), self.attrs

    @property
    def bodies(self) -> list[Graph]:
        return [self.attrs[key] for key in self.body_keys]

    def with_bodies(self, change: Callable[[Graph], Graph]) -> Self:
        return self.replace(attrs=self.attrs | {key: change(self.attrs[key]) for key in self.body_keys})

    def __repr__(self) -> str:
        return f"{self.dialect}.{self.op_type}"


class Opaque(_Structural):
    """A source node that could not be translated. Only a target can say whether that is fatal."""

    source: SourceOp
    types: tuple[TensorType, ...]
    # Empty when no translator knows the op.
    reason: str = ""
    # Failed only because another opaque node left its operands unknown.
    collateral: bool = False
    random = True
    reads_weights = True
    # A plugin has described it, so its user answers for what it does with a batch.
    is_described: ClassVar[bool] = False

    def infer(self, *inputs: TensorType | None) -> tuple[TensorType, ...]:
        return self.types
