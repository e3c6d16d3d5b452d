"""Turns an ONNX model into a source graph."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mo.context import Context
from mo.graph.constants import Constant
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.structure import SourceOp
from mo.graph.types import FLOAT32, INT64, STRING, TensorType
from mo.utils.error import Error

from ...formats.onnx import proto
from ...formats.protobuf import MappedMessage
from .tensors import PAYLOADS, TensorReader, read_type

_Attribute = proto.AttributeProto
_LITERAL_DTYPES = {"value_float": FLOAT32, "value_int": INT64, "value_string": STRING}


def dialect_of(domain: str) -> str:
    return "onnx" if domain in ("", "ai.onnx") else domain


class ModelReader:
    def __init__(self, context: Context) -> None:
        path = context.options.input_model
        if not isinstance(path, Path):
            raise Error("An ONNX model must be given as a path.")
        self.context = context
        self.file = MappedMessage(path, proto.ModelProto, PAYLOADS, "an ONNX model")
        self.model = self.file.message
        if not self.model.graph.output:
            raise Error(f"{path} is not an ONNX model, or is cut short: it holds no graph with outputs.")
        context.source_files.append(path)
        self.tensors = TensorReader(self.file, path, context.source_files)

    def read(self) -> Graph:
        versions = {dialect_of(entry.domain): entry.version for entry in self.model.opset_import}
        if not versions and self.model.ir_version >= 3:
            raise Error(f"{self.context.source_files[0]} is cut short or damaged: it names no opset.")
        self.context.metadata["onnx"] = self.model
        return GraphReader(self, versions).read(self.model.graph)


class GraphReader:
    """Reads one graph. A body's reader collects in `captured` the names that it takes from the graphs around it."""

    def __init__(self, model: ModelReader, versions: Mapping[str, int], *, is_body: bool = False) -> None:
        self.model, self.versions, self.is_body = model, versions, is_body
        self.graph = Graph(model.context)
        self.values: dict[str, Value] = {}
        self.captured: dict[str, Value] = {}

    def read(self, message: Any) -> Graph:
        constants = {tensor.name: self.model.tensors.read(tensor) for tensor in message.initializer}
        constants |= {
            sparse.values.name: self.model.tensors.read_sparse(sparse) for sparse in message.sparse_initializer
        }
        for info in message.input:
            if info.name not in constants:  # old files list their weights as inputs
                self._define(info.name, self._add_input(info))
        for name, constant in constants.items():
            self._define(name, self.graph.add_const(name, constant))
        declared = {info.name: info.type for info in (*message.value_info, *message.output)}
        # Nodes may be in any order, so all exist before any is connected.
        for node, inputs in [self._add_node(node, declared) for node in message.node]:
            for port, name in enumerate(inputs):
                self.graph.set_input(node, port, self._find(name, f"Node '{node.id}'") if name else None)
        for info in message.output:
            self.graph.add_output(info.name, self._find(info.name, "An output"))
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

    def _find(self, name: str, reader: str) -> Value:
        if name not in self.values:
            if not self.is_body:
                raise Error(f"{reader} reads the tensor '{name}', which nothing produces.")
            self.values[name] = self.captured[name] = self.graph.add_input(name, TensorType())
        return self.values[name]

    def _add_node(self, node: Any, declared: Mapping[str, Any]) -> tuple[Operation, list[str]]:
        name, dialect = node.name or next(filter(None, node.output), node.op_type), dialect_of(node.domain)
        attrs = {attribute.name: self._attribute(attribute) for attribute in node.attribute}
        if (dialect, node.op_type) == ("onnx", "Constant") and len(attrs) == len(node.output) == 1:
            [(key, value)] = attrs.items()
            constant = value if isinstance(value, Constant) else Constant.of(value, _LITERAL_DTYPES[key.rstrip("s")])
            self._define(node.output[0], output := self.graph.add_const(name, constant))
            return output.producer, []
        bodies = {key: value for key, value in attrs.items() if isinstance(value, GraphReader)}
        captures = list(dict.fromkeys(name for body in bodies.values() for name in body.captured))
        op = SourceOp(
            dialect=dialect,
            op_type=node.op_type,
            attrs=attrs | {key: body._with_captures(captures) for key, body in bodies.items()},
            version=self.versions.get(dialect, 1),
            declared=tuple(read_type(declared[name]) if name in declared else TensorType() for name in node.output),
            message=partial(self.model.file.restored, node),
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
        self.graph.parameters = [*(node for node in self.graph.parameters if node not in inputs), *inputs]
        return self.graph

    def _attribute(self, attribute: Any) -> Any:
        match attribute.type:
            case _Attribute.INT:
                return attribute.i
            case _Attribute.FLOAT:
                return _shortest(attribute.f)
            case _Attribute.STRING:
                return attribute.s.decode(errors="surrogateescape")
            case _Attribute.INTS:
                return tuple(attribute.ints)
            case _Attribute.FLOATS:
                return tuple(map(_shortest, attribute.floats))
            case _Attribute.STRINGS:
                return tuple(text.decode(errors="surrogateescape") for text in attribute.strings)
            case _Attribute.TENSOR:
                return self.model.tensors.read(attribute.t)
            case _Attribute.SPARSE_TENSOR:
                return self.model.tensors.read_sparse(attribute.sparse_tensor)
            case _Attribute.GRAPH:
                body = GraphReader(self.model, self.versions, is_body=True)
                body.read(attribute.g)
                return body
        return attribute


def _shortest(number: float) -> float:
    """A stored float32 as its author wrote it, so that 0.2 equals a default of 0.2."""
    return float(str(np.float32(number)))
