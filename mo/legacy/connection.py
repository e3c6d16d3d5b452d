"""A tensor's way from one output port to some input ports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mo.utils.error import Error

if TYPE_CHECKING:
    from mo.legacy.node import Node
    from mo.legacy.port import Port


class Connection:
    """Taken from an output port it covers all the consumers, and from an input port just that one."""

    def __init__(self, source: Port | None, destinations: list[Port]) -> None:
        self.source, self.destinations = source, destinations

    def get_source(self) -> Port | None:
        return self.source

    def get_destinations(self) -> list[Port]:
        return self.destinations

    def get_destination(self) -> Port | None:
        if len(self.destinations) > 1:
            raise Error(f"The connection from {self.source} has {len(self.destinations)} destinations, not one.")
        return next(iter(self.destinations), None)

    def set_source(self, port: Port, attributes_save_mode: str | None = None) -> None:
        """Moves the consumers to another output. The tensor's names follow once it has no consumer left."""
        old, new = self.source and self.source.value, port.value
        for destination in self.destinations:
            port.connect(destination)
        if old and new and all(consumer is new.producer for consumer in old.consumers):
            port.node.graph.replace(old, new, except_in=old.consumers)
        self.source = port

    def set_destination(self, port: Port, attributes_save_mode: str | None = None) -> None:
        """Moves the sole consumer's end to another input."""
        if old := self.get_destination():
            old.disconnect()
        self.destinations = []
        self.add_destination(port)

    def add_destination(self, port: Port) -> None:
        if self.source is None:
            raise Error(f"A connection without a source cannot lead to {port}.")
        self.source.connect(port)
        self.destinations.append(port)

    def insert_node(self, node: Node, attributes_save_mode: str | None = None) -> None:
        """Leads the tensor through the node's first input and first output."""
        if (source := self.source) is None:
            raise Error(f"'{node.id}' cannot be inserted into a connection without a source.")
        self.set_source(node.out_port(0))
        source.connect(node.in_port(0))

    def remove(self) -> None:
        for destination in self.destinations:
            destination.disconnect()
        self.source, self.destinations = None, []
