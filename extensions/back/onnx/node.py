"""What the table's entries return: one ONNX node, described."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mo.plugin import Graph, Table, Value

onnx = Table("onnx")


class Body(NamedTuple):
    """An attribute that holds a graph. Its last inputs are not written, but read as `captures` from outside."""

    graph: Graph
    captures: Sequence[Value]


class Node(NamedTuple):
    """A node of the standard domain. It has the operation's outputs, in the same order."""

    op_type: str
    inputs: Sequence[Value | None]
    attributes: Mapping[str, Any] = {}


class Verbatim(NamedTuple):
    """A node's message from an ONNX source. `captures` are the tensors that its bodies read, by their names there."""

    message: Any
    inputs: Sequence[Value | None]
    captures: Mapping[str, Value]
