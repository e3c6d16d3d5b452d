"""Turns an ONNX graph and its bodies into a source graph."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from mo.plugin import FLOAT32, INT64, STRING, Constant, Context, Error, Graph, Operation, SourceOp, TensorType, Value

from ...formats.onnx import STANDARD_DOMAIN, dialect_of, proto
from ..shared import as_written, require_shallow
from .functions import Functions, name_of
from .tensors import TensorReader, read_type

_Attribute = proto.AttributeProto
_LITERAL_DTYPES = {"value_float": FLOAT32, "value_int": INT64, "value_string": STRING}
# The oldest files do not state an attribute's type.
_TYPE_BY_FIELD = {
    "i": _Attribute.INT, "f": _Attribute.FLOAT, "s": _Attribute.STRING, "t": _Attribute.TENSOR, "g": _Attribute.GRAPH,
    "ints": _Attribute.INTS, "floats": _Attribute.FLOATS, "strings": _Attribute.STRINGS,
}  # fmt: skip


class Scope(NamedTuple):
    """What a graph is read with. `depth` counts the graphs around it."""

    context: Context
    tensors: TensorReader
    functions: Functions
    opsets: Mapping[str, int]
    depth: int = 0


class GraphReader:
    """Reads one graph. A body's reader collects in `captured` the names that it takes from the graphs around it."""

    def __init__(self, scope: Scope) -> None:
        require_shallow(scope.depth)
        self.scope = scope
        self.graph = Graph(scope.context)
        self.values: dict[str, Value] = {}
        self.captured: dict[str, Value] = {}

    def read(self, message: Any) -> Graph:
        tensors = self.scope.tensors
        constants = [(tensor.name, tensors.read(tensor)) for tensor in message.initializer]
        constants += [(sparse.values.name, tensors.read_sparse(sparse)) for sparse in message.sparse_initializer]
        weights = {name for name, _ in constants}
        for info in message.input:
            if info.name not in weights:  # old files list their weights as inputs
                self._define(info.name, self._add_input(info))
        declared = {info.name: info.type for info in (*message.value_info, *message.output)}
        # Nodes may be in any order, so all exist before any is connected. They also have the first pick of ids.
        messages = self.scope.functions.inlined(message.node, self.scope.opsets)
        nodes = [self._add_node(node, opsets, declared) for node, opsets in messages]
        for name, constant in constants:
            self._define(name, self.graph.add_const(name, constant))
        for node, inputs in nodes:
            for port, name in enumerate(inputs):
                self.graph.set_input(node, port, self._find(name, node) if name else None)
        for info in message.output:
            self.graph.add_output(info.name, self._find(info.name))
        return self.graph

    def _add_input(self, info: Any) -> Value:
        value = self.graph.add_input(info.name, read_type(info.type, is_input=True))
        value.names.clear()
        return value

    def _define(self, name: str, value: Value) -> None:
        if name in self.values:
            raise Error(f"The model defines the tensor '{name}' twice.")
        self.values[name] = value
        value.names.append(name)

    def _find(self, name: str, reader: Operation | None = None) -> Value:
        if name not in self.values:
            if not self.scope.depth:
                who = f"Node '{reader.id}' reads" if reader else "The model outputs"
                raise Error(f"{who} the tensor '{name}', which nothing produces.")
            self.values[name] = self.captured[name] = self.graph.add_input(name, TensorType())
        return self.values[name]

    def _add_node(
        self, node: Any, opsets: Mapping[str, int], declared: Mapping[str, Any]
    ) -> tuple[Operation, list[str]]:
        name, dialect = name_of(node), dialect_of(node.domain)
        attrs = {attribute.name: self._attribute(attribute, opsets) for attribute in node.attribute}
        if (dialect, node.op_type) == (STANDARD_DOMAIN, "Constant"):
            if len(node.output) != 1 or (constant := _literal(attrs)) is None:
                raise Error(f"Node '{name}' (Constant) must have one value and one output.")
            self._define(node.output[0], output := self.graph.add_const(name, constant))
            return output.producer, []
        bodies = {key: value for key, value in attrs.items() if isinstance(value, GraphReader)}
        captures = list(dict.fromkeys(name for body in bodies.values() for name in body.captured))
        op = SourceOp(
            dialect=dialect,
            op_type=node.op_type,
            attrs=attrs | {key: body._with_captures(captures) for key, body in bodies.items()},
            version=opsets.get(dialect, 1),
            declared=tuple(read_type(declared[name]) if name in declared else TensorType() for name in node.output),
            message=partial(self.scope.tensors.self_contained, node),
            body_keys=tuple(bodies),
            captures=len(captures),
        )
        operation = self.graph.add(name, op)
        for index, output in enumerate(node.output):
            value = operation.port(index)
            if output:
                self._define(output, value)
        return operation, [*node.input, *captures]

    def _with_captures(self, names: list[str]) -> Graph:
        """This body with one last input for each name, so that all the bodies of a node take the same ones."""
        inputs = [(self.captured.get(name) or self.graph.add_input(name, TensorType())).producer for name in names]
        self.graph.parameters = [*self.graph.parameters[: len(self.graph.parameters) - len(inputs)], *inputs]
        return self.graph

    def _attribute(self, attribute: Any, opsets: Mapping[str, int]) -> Any:
        match attribute.type or _implied_type(attribute):
            case _Attribute.INT:
                return attribute.i
            case _Attribute.FLOAT:
                return as_written(attribute.f)
            case _Attribute.STRING:
                return attribute.s.decode(errors="surrogateescape")
            case _Attribute.INTS:
                return tuple(attribute.ints)
            case _Attribute.FLOATS:
                return tuple(attribute.floats)
            case _Attribute.STRINGS:
                return tuple(text.decode(errors="surrogateescape") for text in attribute.strings)
            case _Attribute.TENSOR:
                return self.scope.tensors.read(attribute.t)
            case _Attribute.SPARSE_TENSOR:
                return self.scope.tensors.read_sparse(attribute.sparse_tensor)
            case _Attribute.GRAPH:
                body = GraphReader(self.scope._replace(opsets=opsets, depth=self.scope.depth + 1))
                body.read(attribute.g)
                return body
        return attribute


def _implied_type(attribute: Any) -> int | None:
    return next(
        (_TYPE_BY_FIELD[field.name] for field, _ in attribute.ListFields() if field.name in _TYPE_BY_FIELD), None
    )


def _literal(attrs: Mapping[str, Any]) -> Constant | None:
    match list(attrs.items()):
        case [(_, Constant() as constant)]:
            return constant
        case [(key, value)] if key.rstrip("s") in _LITERAL_DTYPES:
            return Constant.of(value, _LITERAL_DTYPES[key.rstrip("s")])
    return None
