"""Writes a lowered graph as IR: XML text, and weights streamed into the .bin."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from mo.plugin import (
    VERSION,
    Constant,
    ConstOp,
    Dim,
    Graph,
    Operation,
    Parameter,
    Result,
    Span,
    State,
    TensorType,
    Unsupported,
    Value,
    WeightFile,
    WeightPolicy,
    context_of,
)
from mo.toolkit import Namespace, name_of

from .layer import Body, Layer, Link, element_type, precision
from .states import add_reads, store

_DECOMPRESSION = '<rt_info><attribute name="decompression" version="0"/></rt_info>'
_QUANTISED = ("int8", "uint8", "int4", "uint4")
_ESCAPES = str.maketrans(
    {c: f"&#{ord(c)};" for c in "\t\n\r"} | {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
)
_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class _Port(NamedTuple):
    layer: int
    id: int
    type: TensorType


def write_ir(graph: Graph, name: str, xml: BinaryIO, weights: BinaryIO) -> Counter[str]:
    policy = WeightPolicy.of(graph)
    net = _Net(graph, WeightFile(weights), policy, _tensor_names(graph), context_of(graph).interface.states)
    facts = _tag("MO_version", {"value": VERSION}) + _runtime_options(graph)
    text = _tag("net", {"name": name, "version": 11}, f"\n{net.text}<rt_info>{facts}</rt_info>\n")
    xml.write(f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'.encode())
    policy.report(graph.context.journal)
    return net.computing_layers


def _runtime_options(graph: Graph) -> str:
    """The runtime would round caches to 8 bits, and with VNNI also the activations that meet quantised weights."""
    if graph.context.options.integer_kernels:
        return ""
    constants = (node.output for node in graph.walk() if isinstance(node.op, ConstOp))
    is_quantised = any(name_of(x.dtype) in _QUANTISED for x in constants)
    options = _tag("DYNAMIC_QUANTIZATION_GROUP_SIZE", {"value": 0}) if is_quantised else ""
    if any(state.is_cache for state in context_of(graph).interface.states):
        options += _tag("KV_CACHE_PRECISION", {"value": "f16" if is_quantised else "f32"})
    return options and _tag("runtime_options", {}, options)


def _tensor_names(graph: Graph) -> dict[Value, list[str]]:
    """Inputs and outputs bear exactly their interface names. Other tensors keep those that are still free."""
    names: dict[Value, list[str]] = {value: [value.name] for value in graph.inputs}
    for name, value in zip(graph.output_names, graph.outputs):
        names[value] = list(dict.fromkeys([*names.get(value, ()), name]))
    taken = {name for each in names.values() for name in each}
    for value in (value for node in graph.ordered() for value in node.outputs if value not in names):
        names[value] = [name for name in dict.fromkeys(value.names) if name not in taken]
        taken.update(value.names)
    return names


def _layouts(graph: Graph) -> dict[Value, str]:
    interface = {x.name: x for x in graph.inputs} | dict(zip(graph.output_names, graph.outputs))
    return {
        interface[name]: _tag(
            "rt_info", {}, _tag("attribute", {"name": "layout", "version": 0, "layout": str(c.layout)})
        )
        for name, c in context_of(graph).interface.adapters.items()
        if c.layout and name in interface
    }


class _Net:
    """The layers and edges of a model or a body."""

    def __init__(
        self,
        graph: Graph,
        weights: WeightFile,
        policy: WeightPolicy,
        names: Mapping[Value, list[str]],
        states: Sequence[State] = (),
    ) -> None:
        self.weights, self.policy, self.names = weights, policy, names
        self.context = context_of(graph)
        self.table = self.context.registry.table("ir")
        self.layouts = _layouts(graph) if names else {}
        self._layer_names = Namespace()  # older releases reject a name that two layers have
        self.computing_layers = Counter[str]()
        self._layers: list[str] = []
        self._edges: list[str] = []
        self._ports: dict[Value, _Port] = {}
        # The runtime orders inputs and outputs as the document does.
        read, stored = {state.input for state in states}, {state.output: state for state in states}
        self.input_ids = [self._add_parameter(node) for node in graph.parameters if node.output.name not in read]
        if states:
            add_reads(graph, self._add_layer)
        for node in graph.ordered():
            if not isinstance(node.op, Parameter | ConstOp | Result):
                self._add_node(node)
        self.output_ids = [self._add_result(node) for node in graph.results if node.op.name not in stored]
        for name, y in zip(graph.output_names, graph.outputs):
            if name in stored:
                self._add_layer(f"{name}/store", store(stored[name], y), y.type)
        self.text = f"<layers>\n{''.join(self._layers)}</layers>\n<edges>\n{''.join(self._edges)}</edges>\n"

    def _add_parameter(self, node: Operation[Parameter]) -> int:
        type = node.output.type
        shape = "..." if type.dims is None else list(map(_bounded, type.dims))
        layer = Layer("Parameter", 1, shape=shape, element_type=element_type(type.dtype))
        return self._add(node.id, layer, [], node.outputs)[0].layer

    def _add_result(self, node: Operation[Result]) -> int:
        self._add(f"{node.op.name}/sink_port_0", Layer("Result", 1), [self._port(node.inputs[0], node.id)], [])
        return len(self._layers) - 1

    def _add_node(self, node: Operation) -> None:
        layer: Layer = self.table[node.op.kind](node, self.context)
        self.computing_layers[layer.type] += 1
        inputs = [self._port(operand, f"{node.id}/{port}") for port, operand in enumerate(layer.inputs)]
        bodies = "".join(self._body(body, len(inputs)) for body in layer.bodies)
        self._add(node.id, layer, inputs, [*node.outputs, *layer.spare_outputs], bodies)

    def _add_layer(self, name: str, layer: Layer, output: Value | TensorType) -> _Port:
        inputs = [self._port(operand, f"{name}/{port}") for port, operand in enumerate(layer.inputs)]
        return self._add(name, layer, inputs, [output])[0]

    def _port(self, operand: Any, name: str) -> _Port:
        """Constants are written when first read, since an entry may have turned an operand into an attribute."""
        if isinstance(operand, _Port):
            return operand
        if not isinstance(operand, Value):
            constant = _literal(operand)
            return self._add_const(name, constant, self.weights.store(constant))
        if operand not in self._ports:
            span = self.policy.store(self.weights, operand)
            self._ports[operand] = self._add_const(operand.producer.id, operand.producer.op.constant, span, operand)
        return self._ports[operand]

    def _add_const(self, name: str, constant: Constant, span: Span, value: Value | None = None) -> _Port:
        data: dict[str, Any] = {
            "element_type": element_type(span.dtype),
            "shape": constant.shape,
            "offset": span.offset,
            "size": span.size,
        }
        type = TensorType(span.dtype, constant.shape)
        if span.dtype == constant.dtype:
            return self._add(name, Layer("Const", 1, **data), [], [value or type])[0]
        stored = self._add(f"{name}_compressed", Layer("Const", 1, **data), [], [type])
        convert = Layer("Convert", 1, destination_type=element_type(constant.dtype))
        return self._add(name, convert, stored, [value or type], _DECOMPRESSION)[0]

    def _add(
        self, name: str, layer: Layer, inputs: Sequence[_Port], outputs: Sequence[Value | TensorType], extra: str = ""
    ) -> list[_Port]:
        id, ports, output_text = len(self._layers), [], ""
        for index, output in enumerate(outputs, len(inputs)):
            ports.append(_Port(id, index, output.type if isinstance(output, Value) else output))
            if isinstance(output, Value):
                self._ports[output] = ports[-1]
                output_text += _port_text(index, output.type, self.names.get(output, ()), self.layouts.get(output, ""))
            else:
                output_text += _port_text(index, output, [name] if layer.type == "Parameter" else ())
        input_text = "".join(_port_text(index, port.type) for index, port in enumerate(inputs))
        content = (
            (_tag("data", layer.data) if layer.data else "")
            + (input_text and f"<input>{input_text}</input>")
            + (output_text and f"<output>{output_text}</output>")
            + extra
        )
        self._layers.append(
            _tag(
                "layer",
                {"id": id, "name": self._layer_names.claim(name), "type": layer.type, "version": layer.version},
                content,
            )
            + "\n"
        )
        for index, port in enumerate(inputs):
            self._edges.append(
                f'<edge from-layer="{port.layer}" from-port="{port.id}" to-layer="{id}" to-port="{index}"/>\n'
            )
        return ports

    def _body(self, body: Body, first_output_port: int) -> str:
        net = _Net(body.graph, self.weights, self.policy, {})
        self.computing_layers += net.computing_layers

        def links(tag: str, side: Iterable[Link], ids: Sequence[int], first_port: int) -> Iterable[str]:
            for port, inner, attributes in side:
                ends = {"external_port_id": port if port < 0 else first_port + port, "internal_layer_id": ids[inner]}
                yield _tag(tag, ends | attributes)

        port_map = [*links("input", body.inputs, net.input_ids, 0)]
        port_map += links("output", body.outputs, net.output_ids, first_output_port)
        text = _tag(f"{body.prefix}port_map", {}, "".join(port_map))
        if body.back_edges is not None:
            edges = ({"from-layer": net.output_ids[a], "to-layer": net.input_ids[b]} for a, b in body.back_edges)
            text += _tag("back_edges", {}, "".join(_tag("edge", edge) for edge in edges))
        return text + _tag(f"{body.prefix}body", {}, f"\n{net.text}")


def _literal(numbers: Any) -> Constant:
    if isinstance(numbers, Constant):
        return numbers
    array = np.asarray(numbers)
    if not isinstance(numbers, np.ndarray | np.generic) and array.dtype.kind == "f":
        array = array.astype(np.float32 if array.size else np.int64)
    return Constant.of(array)


def _bounded(dim: Dim) -> str:
    if isinstance(dim, int):
        return str(dim)
    if dim.high < math.inf:
        return f"{int(max(dim.low, 0))}..{int(dim.high)}"
    return f"{int(dim.low)}.." if dim.low > 1 else "?"


def _port_text(id: int, type: TensorType, names: Sequence[str] = (), rt_info: str = "") -> str:
    dims = "".join(f"<dim>{dim if isinstance(dim, int) else -1}</dim>" for dim in type.dims or ())
    named = f' names="{_text([name.replace(",", chr(92) + ",") for name in names])}"' if names else ""
    return f'<port id="{id}" precision="{precision(type.dtype)}"{named}>{dims}{rt_info}</port>'


def _tag(name: str, attributes: Mapping[str, Any], content: str = "") -> str:
    opening = name + "".join(f' {key}="{_text(value)}"' for key, value in attributes.items())
    return f"<{opening}>{content}</{name}>" if content else f"<{opening}/>"


def _text(value: Any) -> str:
    if isinstance(value, str):
        if _NOT_XML.search(value):
            raise Unsupported(f"The name {value!r} holds a character that XML cannot.")
        return value.translate(_ESCAPES)
    if isinstance(value, list | tuple | range):
        return ",".join(map(_text, value))
    return str(value).lower()
