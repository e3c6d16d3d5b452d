"""Views of an operation and of a tensor, with the old Model Optimizer's interface. Built-in code uses neither."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from mo.graph.operation import Operation, Value
from mo.graph.structure import Result
from mo.legacy.attributes import MISSING, edits_of, read, read_tensor
from mo.legacy.port import Port
from mo.utils.error import Error

if TYPE_CHECKING:
    from mo.graph.graph import Graph


class _NoAttribute(KeyError, AttributeError):
    """The old tool raised the first, and `hasattr` needs the second."""


class View:
    """Attributes are read and set as `node.k` or `node["k"]`. Changes take effect when the pass ends."""

    graph: Graph
    _subject: Operation | Value

    def _read(self, key: str) -> Any:
        raise NotImplementedError

    def _find(self, key: str) -> Any:
        if key in (edits := edits_of(self.graph).get(self._subject, {})):
            return edits[key]
        found = self._read(key)
        if self.graph.stage and isinstance(found, np.ndarray | list):  # a pass may change it in place
            self[key] = found = _copied(found)
        return found

    def __getitem__(self, key: str) -> Any:
        if (found := self._find(key)) is MISSING:
            raise _NoAttribute(f"{self!r} has no attribute '{key}'")
        return found

    def __setitem__(self, key: str, value: Any) -> None:
        edits_of(self.graph).setdefault(self._subject, {})[key] = value

    def __getattr__(self, key: str) -> Any:
        if key.startswith("__"):
            raise AttributeError(key)
        return self[key]

    def __setattr__(self, key: str, value: Any) -> None:
        self[key] = value

    def has(self, key: str) -> bool:
        return self._find(key) is not MISSING

    __contains__ = has

    def has_valid(self, key: str) -> bool:
        return self.soft_get(key, None) is not None

    def has_and_set(self, key: str) -> bool:
        return bool(self.soft_get(key, None))

    def soft_get(self, key: str, default: Any = "<UNKNOWN>") -> Any:
        found = self._find(key)
        return default if found is MISSING or found is None else found

    def fits(self, wanted: Mapping[str, Any]) -> bool:
        """Whether each attribute equals its value, or satisfies its predicate."""
        return all(self._fits(key, value) for key, value in wanted.items())

    def _fits(self, key: str, wanted: Any) -> bool:
        found = self.soft_get(key, None)
        if callable(wanted) and not isinstance(wanted, type):
            return bool(wanted(found))
        return found == wanted if isinstance(found, str) else np.array_equal(found, wanted)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._subject is other._subject

    def __hash__(self) -> int:
        return hash(self._subject)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._read('name')!r})"


class Node(View):
    """An operation. Its neighbours are operations in analyzers and front passes, and from then on tensors."""

    operation: Operation

    def __init__(self, graph: Graph, id: str) -> None:
        if id not in graph.operations:
            raise Error(f"The graph has no node '{id}'.")
        vars(self).update(graph=graph, operation=graph.operations[id], _subject=graph.operations[id])

    @property
    def id(self) -> str:
        return self.operation.id

    def _read(self, key: str) -> Any:
        if key in ("name", "kind"):
            return self.id if key == "name" else "op"
        if self.graph.holds(self.operation) and key in (own := self.graph.nodes[self.id]):
            return own[key]
        return read(self.graph, self.operation, key)

    def _fits(self, key: str, wanted: Any) -> bool:
        return super()._fits(key, wanted) or (key == "op" and wanted == self.operation.kind)  # `Relu` as well as `ReLU`

    def view(self, operation: Operation) -> Node:
        return Node(self.graph, operation.id)

    def tensor(self, value: Value) -> Tensor:
        return Tensor(self.graph, value)

    @property
    def _meets_tensors(self) -> bool:
        return self.graph.stage not in (None, "front")

    def in_nodes(self) -> dict[int, Node | Tensor]:
        inputs = {port: value for port, value in enumerate(self.operation.inputs) if value}
        return {port: self.tensor(x) if self._meets_tensors else self.view(x.producer) for port, x in inputs.items()}

    def out_nodes(self) -> dict[int, Node | Tensor]:
        """Of a port's consumers it holds the last."""
        if self._meets_tensors:
            return {value.index: self.tensor(value) for value in self.operation.outputs}
        return {edge["out"]: Node(self.graph, id) for id, edge in self.get_outputs()}

    def in_node(self, port: int = 0) -> Node | Tensor:
        return self.in_nodes()[port]

    def out_node(self, port: int = 0) -> Node | Tensor:
        return self.out_nodes()[port]

    def get_inputs(self, attrs: Mapping[str, Any] | None = None) -> list[tuple[str, dict[str, int]]]:
        """Each producer's id, with the edge's `in` and `out` ports. `attrs` picks edges by those."""
        inputs = enumerate(self.operation.inputs)
        return _having(attrs, ((x.producer.id, {"in": port, "out": x.index}) for port, x in inputs if x))

    def get_outputs(self, attrs: Mapping[str, Any] | None = None) -> list[tuple[str, dict[str, int]]]:
        uses = ((y, node, port) for y in self.operation.outputs for node, port in y.uses if is_shown(self.graph, node))
        return _having(attrs, ((node.id, {"in": port, "out": y.index}) for y, node, port in uses))

    def in_port(self, index: int = 0) -> Port:
        return Port(self, index, "in")

    def out_port(self, index: int = 0) -> Port:
        return Port(self, index, "out")

    def in_ports(self) -> dict[int, Port]:
        return {index: self.in_port(index) for index in range(len(self.operation.inputs))}

    def out_ports(self) -> dict[int, Port]:
        return {index: self.out_port(index) for index in range(len(self.operation.outputs))}

    def is_in_port_connected(self, index: int) -> bool:
        return not self.in_port(index).disconnected()

    def add_input_port(self, index: int, skip_if_exist: bool = False) -> None:
        if index >= len(self.operation.inputs):
            self.graph.set_input(self.operation, index, None)

    def add_output_port(self, index: int, skip_if_exist: bool = False) -> None:
        self.operation.port(index)


class Tensor(View):
    """What the old tool called a data node. It has `shape`, `value` and `data_type`."""

    tensor: Value

    def __init__(self, graph: Graph, value: Value) -> None:
        vars(self).update(graph=graph, tensor=value, _subject=value)

    def _read(self, key: str) -> Any:
        return self.tensor.name if key in ("name", "id") else "data" if key == "kind" else read_tensor(self.tensor, key)

    def in_node(self, port: int = 0) -> Node:
        return Node(self.graph, self.tensor.producer.id)

    def out_nodes(self) -> list[Node]:
        return [Node(self.graph, node.id) for node in self.tensor.consumers]

    def out_node(self, index: int = 0) -> Node:
        return self.out_nodes()[index]


def op_nodes(graph: Graph, attributes: Mapping[str, Any]) -> list[Node]:
    nodes = (Node(graph, id) for id, operation in graph.operations.items() if is_shown(graph, operation))
    return [node for node in nodes if node.fits(attributes)]


def is_shown(graph: Graph, operation: Operation) -> bool:
    """The old tool added its `Result` nodes only after analysis."""
    return graph.stage is not None or not isinstance(operation.op, Result)


def rename_node(node: Node, name: str) -> None:
    node["name"] = name


def rename_nodes(renamings: Iterable[tuple[Node, str]]) -> None:
    for node, name in renamings:
        rename_node(node, name)


def _copied(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_copied, value))
    return value.copy() if isinstance(value, np.ndarray) else value


def _having(
    attrs: Mapping[str, Any] | None, edges: Iterable[tuple[str, dict[str, int]]]
) -> list[tuple[str, dict[str, int]]]:
    return [(id, edge) for id, edge in edges if all(edge.get(key) == value for key, value in (attrs or {}).items())]
