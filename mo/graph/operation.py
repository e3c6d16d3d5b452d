"""Nodes and the tensors between them. Only `Graph` changes how they connect."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Generic, TypeAlias

from mo.graph.constants import Array
from mo.graph.dims import Shape
from mo.graph.op import Op
from mo.graph.structure import Opaque
from mo.graph.types import DType, TensorType

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    OpT = TypeVar("OpT", bound=Op, default=Any)
else:
    from typing import TypeVar

    OpT = TypeVar("OpT")

# Source node names, nested as they were merged. Flattening at every rewrite would be quadratic on a long chain.
Lineage: TypeAlias = "str | tuple[Lineage, ...]"


class Value:
    """One output of an operation. `uses` holds each (consumer, input port), in the order that they were connected."""

    __slots__ = ("index", "names", "producer", "type", "uses")

    def __init__(self, producer: Operation, index: int, type: TensorType) -> None:
        self.producer, self.index, self.type = producer, index, type
        self.names: list[str] = []
        self.uses: dict[tuple[Operation, int], None] = {}

    @property
    def name(self) -> str:
        """The source's name for this tensor, or else one made from its node's."""
        return self.names[0] if self.names else f"{self.producer.id}:{self.index}"

    @property
    def consumers(self) -> list[Operation]:
        return list(dict.fromkeys(consumer for consumer, _ in self.uses))

    @property
    def is_constant(self) -> bool:
        return self.type.constant is not None

    @property
    def dtype(self) -> DType:
        return self.type.dtype

    @property
    def shape(self) -> Shape:
        return self.type.shape

    @property
    def rank(self) -> int:
        return self.type.rank

    @property
    def array(self) -> Array:
        return self.type.array

    @property
    def ints(self) -> tuple[int, ...]:
        return self.type.ints

    def __repr__(self) -> str:
        return f"{self.name}: {self.type}"


class Operation(Generic[OpT]):
    """An op applied to ordered inputs, None standing for an omitted one."""

    __slots__ = ("id", "inputs", "lineage", "marks", "op", "outputs")

    def __init__(self, id: str, op: OpT, lineage: Lineage) -> None:
        self.id, self.op, self.lineage = id, op, lineage
        self.inputs: list[Value | None] = []
        self.outputs: list[Value] = []
        # What plugins noted on the node. NetworkX shows it as the node's attributes.
        self.marks: dict[str, Any] | None = None

    @property
    def output(self) -> Value:
        return self.outputs[0]

    def input(self, port: int) -> Value | None:
        """None if it is omitted, also at the end of the list."""
        return self.inputs[port] if port < len(self.inputs) else None

    def inputs_at(self, *ports: int) -> list[Value | None]:
        return list(map(self.input, ports))

    @property
    def operands(self) -> list[Value]:
        """The inputs that are present."""
        return [value for value in self.inputs if value is not None]

    @property
    def input_types(self) -> list[TensorType | None]:
        return list(map(type_of, self.inputs))

    @property
    def is_read(self) -> bool:
        return bool(self.outputs[0].uses) if len(self.outputs) == 1 else any(value.uses for value in self.outputs)

    @property
    def kind(self) -> str:
        """The op's name for reports: an opaque node goes by its source's."""
        op: Op = self.op
        return op.source.kind if isinstance(op, Opaque) else op.kind

    @property
    def origins(self) -> list[str]:
        """The source nodes that this one came from."""
        return flatten(self.lineage)

    @property
    def origin(self) -> str:
        """The source node that messages name."""
        return next(iter(self.origins), self.id)

    def port(self, index: int) -> Value:
        """Output `index`, added if missing: a source file may not say how many outputs a node has."""
        while len(self.outputs) <= index:
            self.outputs.append(Value(self, len(self.outputs), TensorType()))
        return self.outputs[index]

    def __repr__(self) -> str:
        inputs = ", ".join("_" if value is None else value.name for value in self.inputs)
        return f"{', '.join(map(repr, self.outputs))} = {self.op!r}({inputs})"


def type_of(operand: Value | None) -> TensorType | None:
    return None if operand is None else operand.type


def flatten(lineage: Lineage, seen: set[int] | None = None) -> list[str]:
    """The names in a lineage, each once. Calls that share `seen` pass over the parts that an earlier one opened."""
    names: dict[str, None] = {}
    pending, seen = [lineage], set() if seen is None else seen
    while pending:
        if isinstance(part := pending.pop(), str):
            names[part] = None
        elif id(part) not in seen:
            seen.add(id(part))
            pending += reversed(part)
    return list(names)
