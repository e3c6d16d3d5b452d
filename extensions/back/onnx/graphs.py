"""Fills ONNX's messages from a lowered graph and its bodies."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np

from mo.opset import DequantizeLinear
from mo.plugin import (
    UNKNOWN,
    ConstOp,
    Expr,
    Graph,
    Opaque,
    Operation,
    Parameter,
    Result,
    Unsupported,
    Value,
    WeightPolicy,
    context_of,
)
from mo.toolkit import Namespace

from ...formats.onnx import code_of, nested_nodes, proto, rename_in_bodies
from ...formats.onnx_schemas import port_at, schema_of
from .initializers import Initializers, fill_tensor
from .kernels import MISSING_SINCE, has_kernel
from .names import DimNames
from .node import Body, Node, Verbatim
from .opsets import opset_of, source_model

_Attribute = proto.AttributeProto
# Where ONNX Runtime turns int8 weights into uint8, it rewrites this operand in place, and fails on a shared one.
_WEIGHT_ZERO_POINTS = {"DequantizeLinear": 2, "MatMulInteger": 3, "QLinearConv": 5, "QLinearMatMul": 5}


class GraphWriter:
    """Fills `message`. Names are unique across all bodies, and every constant belongs to the outermost graph."""

    def __init__(self, graph: Graph, message: Any) -> None:
        self.context, self.opset = context_of(graph), opset_of(context_of(graph))
        self._outermost = graph
        self.table = self.context.registry.table("onnx")
        source = source_model(self.context).graph
        self.declared = {info.name: info for info in (*source.value_info, *source.input, *source.output)}
        self.names = _interface_names(graph)
        self.namespace = Namespace(self.names.values())
        self.initializers = Initializers(message, self.namespace, WeightPolicy.of(graph))
        labels = (dim.dim_param for info in source.output for dim in info.type.tensor_type.shape.dim)
        self.dims = DimNames((value.type for value in graph.inputs), labels)
        # The domains of the nodes that were passed on.
        self.domains: set[str] = set()
        # What each capture of a body stands for.
        self._outer: dict[Value, Value] = {}
        for value in graph.inputs:
            labels_of_input = [dim.label if isinstance(dim, Expr) else None for dim in value.type.dims or ()]
            self._describe_port(message.input.add(name=self.names[value]), value, labels_of_input)
        nodes = self._nodes(graph, message)
        message.node.extend([*self.initializers.casts, *nodes])
        for value in graph.outputs:
            self._describe_port(message.output.add(name=self.names[value]), value)

    def _name(self, value: Value | None) -> str:
        if value is None:
            return ""
        if value in self._outer:
            return self._name(self._outer[value])
        if value not in self.names:
            if isinstance(value.producer.op, ConstOp):
                self.names[value] = self.initializers.name_of(value)
            else:
                self.names[value] = self.namespace.claim(value.name)
        return self.names[value]

    def _nodes(self, graph: Graph, message: Any) -> list[Any]:
        nodes, outputs = [], set(graph.outputs)
        for node in graph.ordered():
            if not isinstance(node.op, Parameter | ConstOp | Result):
                spelled = self.table[node.op.kind](node, self.context)
                made = self._verbatim(node, spelled) if isinstance(spelled, Verbatim) else self._node(node, spelled)
                if graph is not self._outermost and _widens_weights(node) and node.output not in outputs:
                    self.initializers.casts.append(made)
                    continue
                nodes.append(made)
                for value in node.outputs:
                    if value.uses and value not in outputs and (value.dtype != UNKNOWN or self._declared(value)):
                        self._describe(message.value_info.add(name=self._name(value)), value)
        return nodes

    def _node(self, node: Operation, spelled: Node) -> Any:
        schema = schema_of(spelled.op_type, self.opset)
        assert schema is not None
        if self.opset >= (since := MISSING_SINCE.get(spelled.op_type, self.opset + 1)):
            self.context.journal.warn(f"ONNX Runtime runs {spelled.op_type} only up to --opset {since - 1}.")
        data = spelled.inputs[-1 if spelled.op_type == "Where" else 0] if spelled.inputs else None
        if data is not None and not has_kernel(spelled.op_type, data.dtype):
            self.context.journal.warn(f"ONNX Runtime has no {spelled.op_type} for {data.dtype}.")
        inputs = list(map(self._name, spelled.inputs))
        if (port := _WEIGHT_ZERO_POINTS.get(spelled.op_type, len(inputs))) < len(inputs):
            zero = spelled.inputs[port]
            if zero is not None and zero.type.constant and zero.dtype == np.int8:
                inputs[port] = self.initializers.unshared(inputs[port], zero.type.constant)
        ports = (port_at(schema.outputs, value.index) for value in node.outputs)
        outputs = [
            self._name(y) if y.uses or (port and not port.is_optional) else "" for y, port in zip(node.outputs, ports)
        ]
        least_inputs = 2 if spelled.op_type == "Loop" else 0
        message = proto.NodeProto(
            name=node.id, op_type=spelled.op_type, input=_trimmed(inputs, least_inputs), output=_trimmed(outputs, 1)
        )
        for name, value in spelled.attributes.items():
            self._fill_attribute(message.attribute.add(name=name, type=schema.attributes[name]), value, node)
        return message

    def _fill_attribute(self, message: Any, value: Any, node: Operation) -> None:
        match message.type:
            case _Attribute.INT:
                message.i = code_of(value) if isinstance(value, np.dtype) else int(value)
            case _Attribute.FLOAT:
                message.f = float(value)
            case _Attribute.STRING:
                message.s = value.encode()
            case _Attribute.INTS:
                message.ints.extend(map(int, value))
            case _Attribute.FLOATS:
                message.floats.extend(map(float, value))
            case _Attribute.STRINGS:
                message.strings.extend(text.encode() for text in value)
            case _Attribute.TENSOR:
                fill_tensor(message.t, value, value.dtype)
            case _Attribute.GRAPH:
                message.g.name = f"{node.id}/{message.name}"
                self._fill_body(message.g, value)

    def _fill_body(self, message: Any, body: Body) -> None:
        own = len(body.graph.inputs) - len(body.captures)
        self._outer.update(zip(body.graph.inputs[own:], body.captures))
        for value in body.graph.inputs[:own]:
            self._describe(message.input.add(name=self._name(value)), value)
        message.node.extend(self._nodes(body.graph, message))
        for value in body.graph.outputs:
            self._describe(message.output.add(name=self._name(value)), value)

    def _verbatim(self, node: Operation[Opaque], spelled: Verbatim) -> Any:
        message = spelled.message
        message.name = node.id
        message.input[:] = map(self._name, spelled.inputs)
        message.output[:] = [name and self._name(value) for name, value in zip(message.output, node.outputs)]
        self.domains.update(each.domain for each in nested_nodes([message]))
        outer, local = {name: self._name(x) for name, x in spelled.captures.items()}, cache(self.namespace.claim)
        rename_in_bodies(message, lambda name: outer.get(name) or local(name))
        return message

    def _declared(self, value: Value) -> Any:
        """The source's record of a tensor, if it has one."""
        names = (self.names.get(value, ""), *value.names)
        return next((self.declared[name] for name in names if name in self.declared), None)

    def _describe(self, info: Any, value: Value, labels: Iterable[str | None] = ()) -> None:
        if value.dtype != UNKNOWN:
            self.dims.describe(info.type, value.type, labels)
        elif (declared := self._declared(value)) and declared.HasField("type"):  # a sequence or a map, say
            info.type.CopyFrom(declared.type)

    def _describe_port(self, info: Any, value: Value, labels: Sequence[str | None] = ()) -> None:
        """The checker demands a rank here, so where we know none the source's stands in."""
        declared = self._declared(value) or proto.ValueInfoProto()
        shape = declared.type.tensor_type.shape
        if not labels and len(shape.dim) == len(value.type.dims or ()):
            labels = [dim.dim_param for dim in shape.dim]
        self._describe(info, value, labels)
        if declared.doc_string:
            info.doc_string = declared.doc_string
        if not info.HasField("type"):
            self.context.journal.warn(f"The type of '{info.name}' is not known, which ONNX's checker objects to.")
        elif value.type.dims is None and value.dtype != UNKNOWN:
            if declared.type.tensor_type.HasField("shape"):
                info.type.tensor_type.shape.CopyFrom(shape)
            else:
                self.context.journal.warn(f"The rank of '{info.name}' is not known, which ONNX's checker objects to.")


def _interface_names(graph: Graph) -> dict[Value, str]:
    names = {value: value.name for value in graph.inputs}
    inputs = set(names.values())
    for name, value in zip(graph.output_names, graph.outputs):
        if name in inputs and names.get(value) != name:
            raise Unsupported(f"An input and an output are both named '{name}', which ONNX does not allow.")
        names[value] = name
    return names


def _trimmed(names: list[str], least: int) -> list[str]:
    while len(names) > least and not names[-1]:
        names.pop()
    return names


def _widens_weights(node: Operation) -> bool:
    """ONNX Runtime fuses that with a product, and fails unless the weights belong to the same graph."""
    return isinstance(node.op, DequantizeLinear) and all(x.is_constant for x in node.operands)
