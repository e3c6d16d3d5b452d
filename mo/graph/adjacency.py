"""The operations as NetworkX reads them. These are live views, so that changing a graph pays nothing for them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Generic, TypeAlias, TypeVar

from mo.graph.operation import Operation

T = TypeVar("T")

# By neighbour and then by the consumer's input port, each edge's data.
Neighbours: TypeAlias = dict[str, dict[int, dict[str, int]]]


class ById(Mapping[str, T], Generic[T]):
    """`describe(operation)` for each node id."""

    def __init__(self, operations: dict[str, Operation], describe: Callable[[Operation], T]) -> None:
        self.operations, self.describe = operations, describe

    def __getitem__(self, id: str) -> T:
        return self.describe(self.operations[id])

    def __contains__(self, id: object) -> bool:
        return id in self.operations

    def __iter__(self) -> Iterator[str]:
        return iter(self.operations)

    def __len__(self) -> int:
        return len(self.operations)


def marks(operation: Operation) -> dict[str, Any]:
    if operation.marks is None:
        operation.marks = {}
    return operation.marks


def successors(operation: Operation) -> Neighbours:
    return _grouped((node, port, value.index) for value in operation.outputs for node, port in value.uses)


def predecessors(operation: Operation) -> Neighbours:
    return _grouped((value.producer, port, value.index) for port, value in enumerate(operation.inputs) if value)


def _grouped(edges: Iterable[tuple[Operation, int, int]]) -> Neighbours:
    neighbours: Neighbours = {}
    for node, port, output in edges:
        neighbours.setdefault(node.id, {})[port] = {"in": port, "out": output}
    return neighbours
