"""Turns TensorFlow's nodes into a source graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from mo.plugin import UNKNOWN, Constant, Context, DType, Error, Graph, Operation, SourceOp, TensorType, Value
from mo.toolkit import unknown

from .nodes import Library, Node, Port, function_names
from .outputs import default_outputs
from .ports import result_count
from .tensors import TensorReader, dtype_of

# A single number in the file gives a node as many outputs.
MOST_FURTHER_OUTPUTS = 500_000

_WITH_BODIES = ("If", "StatelessIf", "While", "StatelessWhile", "Case", "StatelessCase")
# The attributes that may give the types of a node's outputs, the most telling first.
_TYPE_ATTRIBUTES = ("Tout", "output_types", "component_types", "out_type", "output_type", "DstT", "dtype", "T")
# Until this version of the graph format, a placeholder's empty shape meant an unknown one.
_SCALAR_PLACEHOLDERS_SINCE = 22


class Signature(NamedTuple):
    """A model's inputs and outputs, by the names that its users know."""

    inputs: Mapping[str, Port]
    outputs: Mapping[str, Port]


class GraphReader:
    """A node's control inputs are kept as the ids in `graph.nodes[id]["controls"]`."""

    def __init__(self, context: Context, message: Any, tensors: TensorReader) -> None:
        self.context, self.tensors, self.version = context, tensors, message.versions.producer
        self.further_outputs = 0
        self.library = Library(message)
        self.nodes = self.library.graph_nodes(message.node)

    def read(self, values: Mapping[str, Constant], signature: Signature | None = None) -> Graph:
        """`values` makes constants of the nodes with those ids."""
        graph = Graph(self.context)
        self._add_nodes(graph, self.nodes, values)
        for node in graph.operations.values():
            for value in node.outputs:
                value.names = [f"{node.id}:{value.index}"]
        if signature:
            self._apply_signature(graph, signature)
        else:
            for id in default_outputs(self.nodes):
                node = graph.operations[id]
                for value in node.outputs[: result_count(node.kind, node.op.attributes)]:
                    graph.add_output(value.name, value)
        return graph

    def _body(self, name: str, prefix: str) -> Graph:
        graph = Graph(self.context)
        for argument in self.library.function(name).signature.input_arg:
            graph.add_input(argument.name, TensorType(dtype_of(argument.type)))
        nodes, results = self.library.function_nodes(name, prefix)
        self._add_nodes(graph, nodes, {})
        for index, port in enumerate(results):
            graph.add_output(f"output_{index}", self._find(graph, port, f"The function '{name}'"))
        return graph

    def _add_nodes(self, graph: Graph, nodes: dict[str, Node], values: Mapping[str, Constant]) -> None:
        # Nodes may be in any order, and in cycles, so all exist before any is connected.
        added: list[tuple[Node, Operation]] = []
        for node in nodes.values():
            try:
                added.append((node, self._add_node(graph, node, values.get(node.id))))
            except (Error, ValueError, OverflowError) as error:
                raise Error(f"Cannot read the node '{node.id}': {str(error).rstrip('.')}.") from error
        for node, operation in added:
            if isinstance(operation.op, SourceOp):
                graph.set_inputs(operation, [self._find(graph, port, f"Node '{node.id}'") for port in node.inputs])
            if node.controls:
                graph.nodes[operation.id]["controls"] = tuple(node.controls)

    def _add_node(self, graph: Graph, node: Node, value: Constant | None) -> Operation:
        if value is not None:
            return graph.add_const(node.id, value).producer
        attrs = {name: self.tensors.attribute(attribute) for name, attribute in sorted(node.message.attr.items())}
        if node.op_type in ("Const", "HostConst") and isinstance(attrs.get("value"), Constant):
            return graph.add_const(node.id, attrs["value"]).producer
        if node.op_type in ("Placeholder", "PlaceholderV2"):
            return graph.add_input(node.id, self._placeholder_type(attrs), optional=True).producer
        if node.op_type != node.message.op:  # what is left of a call
            attrs = {"T": attrs.get("Tout", (UNKNOWN,) * len(node.inputs))}
        bodies = self._bodies(node) if node.op_type in _WITH_BODIES else {}
        op = SourceOp(
            dialect="tf",
            op_type=node.op_type,
            attrs=attrs | bodies,
            declared=_declared(attrs),
            message=partial(self.tensors.whole, node.message),
            body_keys=tuple(bodies),
        )
        operation = graph.add(node.id, op)
        self._port(operation, max(result_count(node.op_type, attrs), 1) - 1)
        return operation

    def _placeholder_type(self, attrs: Mapping[str, Any]) -> TensorType:
        shape = attrs.get("shape")
        if shape == () and 0 < self.version < _SCALAR_PLACEHOLDERS_SINCE:
            shape = None
        if shape is None and attrs.get("_output_shapes"):
            shape = attrs["_output_shapes"][0]
        return _tensor_type(attrs.get("dtype", UNKNOWN), shape, least=1)

    def _bodies(self, node: Node) -> dict[str, Graph]:
        """By attribute. Those of a list are `branches_0`, `branches_1` and so on."""
        functions = {
            key if attribute.HasField("func") else f"{key}_{index}": name
            for key, attribute in sorted(node.message.attr.items())
            for index, name in enumerate(function_names(attribute))
        }
        return {key: self._body(name, f"{node.id}/{key}/") for key, name in functions.items()}

    def _find(self, graph: Graph, port: Port, reader: str) -> Value:
        node = graph.operations.get(port.node)
        if node is None or (port.number and not isinstance(node.op, SourceOp)):
            raise Error(f"{reader} reads the tensor '{port.node}:{port.number}', which nothing produces.")
        return self._port(node, port.number)

    def _port(self, node: Operation, number: int) -> Value:
        self.further_outputs += max(number - max(len(node.outputs) - 1, 0), 0)
        if self.further_outputs > MOST_FURTHER_OUTPUTS:
            raise Error(f"The model's nodes have more than {MOST_FURTHER_OUTPUTS:,} outputs besides their first.")
        return node.port(number)

    def _apply_signature(self, graph: Graph, signature: Signature) -> None:
        inputs = {name: self._find(graph, port, f"The input '{name}'") for name, port in signature.inputs.items()}
        for name, port in signature.outputs.items():
            graph.add_output(name, self._find(graph, port, f"The output '{name}'"))
        for name, value in inputs.items():
            # A signature may feed any tensor, not only a placeholder.
            old, op = value.producer, value.producer.op
            type = (
                op.declared[value.index] if isinstance(op, SourceOp) and value.index < len(op.declared) else value.type
            )
            fed = graph.add_input(name, _tensor_type(type.dtype, type.listed_shape, least=1))
            graph.replace(value, fed)
            fed.names += value.names
            if not old.is_read:
                graph.remove(old)
            if fed.producer.id != name:
                if name in graph.operations:
                    graph.rename(graph.operations[name], name)
                graph.rename(fed.producer, name)


def _tensor_type(dtype: DType, shape: Sequence[int] | None, least: int = 0) -> TensorType:
    return TensorType(dtype, None if shape is None else [size if size >= 0 else unknown(low=least) for size in shape])


def _declared(attrs: Mapping[str, Any]) -> tuple[TensorType, ...]:
    stated = next((attrs[name] for name in _TYPE_ATTRIBUTES if name in attrs), UNKNOWN)
    dtypes = stated if isinstance(stated, tuple) else (stated,)
    shapes = (attrs["shape"],) if "shape" in attrs and "dtype" in attrs else attrs.get("_output_shapes", ())
    return tuple(
        _tensor_type(dtypes[port] if port < len(dtypes) else UNKNOWN, shapes[port] if port < len(shapes) else None)
        for port in range(max(len(dtypes), len(shapes)))
    )
