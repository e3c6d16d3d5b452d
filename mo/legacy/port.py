"""A node's inputs and outputs, through which old plugins rewire a graph."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from mo.graph.constants import Array
from mo.graph.operation import Value
from mo.legacy.attributes import edits_of
from mo.legacy.connection import Connection
from mo.utils.error import Error

if TYPE_CHECKING:
    from mo.legacy.node import Node, Tensor


class Port:
    """A port comes to exist when it is connected."""

    def __init__(self, node: Node, idx: int, type: Literal["in", "out"]) -> None:
        self.node, self.idx, self.type = node, idx, type
        self.data = PortData(self)

    @property
    def value(self) -> Value | None:
        """The tensor that passes through."""
        operation = self.node.operation
        if self.type == "out":
            return operation.port(self.idx)
        return operation.inputs[self.idx] if self.idx < len(operation.inputs) else None

    def get_source(self) -> Port | None:
        value = self.value
        return None if value is None else self.node.view(value.producer).out_port(value.index)

    def get_destinations(self) -> list[Port]:
        if self.type == "in":
            return [self] if self.value else []
        return [self.node.view(node).in_port(port) for node, port in self.node.operation.port(self.idx).uses]

    def get_destination(self) -> Port | None:
        return None if self.disconnected() else self.get_connection().get_destination()

    def get_connection(self) -> Connection:
        return Connection(self.get_source(), [self] if self.type == "in" else self.get_destinations())

    def connect(self, other: Port) -> None:
        """Joins an output and an input, from either end. The input drops what it read before."""
        if self.type == other.type:
            raise Error(f"{self} cannot be connected to {other}: one must be an input, and one an output.")
        source, destination = (self, other) if self.type == "out" else (other, self)
        destination._read_from(source.value)

    def disconnect(self) -> None:
        """On an output, this disconnects every consumer."""
        for destination in self.get_destinations():
            destination._read_from(None)

    def disconnected(self) -> bool:
        return not self.get_destinations()

    def get_data_type(self) -> Any:
        return self.data.tensor.data_type

    def set_data_type(self, data_type: Any, override: bool = False) -> None:
        self.data.tensor["data_type"] = data_type

    def _read_from(self, value: Value | None) -> None:
        self.node.graph.set_input(self.node.operation, self.idx, value)
        edits_of(self.node.graph).setdefault(self.node.operation, {})  # so the graph is inferred again

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Port) and (self.node, self.idx, self.type) == (other.node, other.idx, other.type)

    def __hash__(self) -> int:
        return hash((self.node, self.idx, self.type))

    def __repr__(self) -> str:
        return f"{self.type}put {self.idx} of '{self.node.id}'"


class PortData:
    """The shape and value at a port. Front passes know neither."""

    def __init__(self, port: Port) -> None:
        self._port = port

    @property
    def tensor(self) -> Tensor:
        if (value := self._port.value) is None:
            raise Error(f"Nothing is connected to {self._port}.")
        return self._port.node.tensor(value)

    def get_shape(self) -> Array | None:
        return self._known("shape")

    def get_value(self) -> Array | None:
        return self._known("value")

    def set_shape(self, shape: Any) -> None:
        self.tensor["shape"] = np.array(shape, np.int64)

    def set_value(self, value: Any) -> None:
        self.tensor["value"] = np.array(value)
        self.set_shape(np.shape(value))

    def _known(self, key: str) -> Array | None:
        known = self._port.node.graph.stage != "front" and self._port.value is not None
        return self.tensor[key] if known else None
