"""Custom layers: ops of which only an old plugin's `infer` function knows anything."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import unknown
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.structure import Opaque, SourceOp
from mo.graph.types import FLOAT32, TensorType
from mo.legacy.node import Node
from mo.legacy.op import DESCRIBED_BY
from mo.utils.blame import blame
from mo.utils.error import Error, Unsupported

# Old `infer` functions do plain arithmetic on sizes. So they run once with each of these for every dynamic dim, and
# whatever differs between the runs is dynamic.
_PROBES = (32, 1024)


class CustomLayer(Opaque):
    """Only a target whose runtime loads libraries of ops can write it."""

    layer_type: str
    version: str
    data: tuple[tuple[str, str], ...]
    is_described = True


class _Inferred(NamedTuple):
    types: list[TensorType]
    values: list[Array | None]
    data: tuple[tuple[str, str], ...]


def add_custom_layer(g: Builder, node: Operation[SourceOp], inputs: Sequence[Value | None]) -> Sequence[Value]:
    attrs = node.op.attrs
    if not attrs.get("type") or not attrs["infer"]:
        raise Unsupported("its plugin gives it no IR type or no infer function, and no pass replaces it")
    static = all(x is None or x.type.is_static for x in inputs)
    runs = [_infer(g, node, inputs, size) for size in (_PROBES[:1] if static else _PROBES)]
    first, last = runs[0], runs[-1]
    if static and all(value is not None for value in first.values):
        return [g.const(value, type.dtype) for value, type in zip(first.values, first.types)]
    if first.data != last.data:
        raise Unsupported("its attributes depend on its inputs' sizes, which are dynamic")
    types = tuple(map(_common, first.types, last.types))
    layer = CustomLayer(
        source=node.op,
        types=types,
        reason="it is a custom layer, which this target cannot hold",
        layer_type=str(attrs["type"]),
        version=str(attrs["version"]),
        data=first.data,
    )
    if not layer.version.startswith("opset"):
        g.graph.context.journal.warn(f"{layer.layer_type} is a custom layer. The runtime will need a library for it.")
    g.created.append(g.graph.add(g.name, layer, inputs, types, g.lineage))
    return g.created[-1].outputs


def _infer(g: Builder, source: Operation[SourceOp], inputs: Sequence[Value | None], size: int) -> _Inferred:
    """Runs the plugin's functions on the node alone, in a graph of its own."""
    graph = Graph(g.graph.context)
    graph.graph.update(g.graph.graph)
    graph.stage = "middle"
    operands = [x and _stand_in(graph, x, size) for x in inputs]
    dtype = next((x.dtype for x in inputs if x), FLOAT32)
    operation = graph.add(source.id, source.op, operands, [TensorType(dtype)] * len(source.outputs))
    node, described = Node(graph, operation.id), source.op.attrs[DESCRIBED_BY]
    try:
        node.infer(node)
        if node.has_valid("type_infer"):
            node.type_infer(node)
        data = tuple(_data(node, described.backend_attrs()))
    except Exception as error:
        raise Error(blame(error, described)) from error
    outputs = [node.tensor(value) for value in operation.outputs]
    while len(outputs) > 1 and outputs[-1].shape is None and not source.outputs[len(outputs) - 1].uses:
        outputs.pop()
    if any(output.shape is None for output in outputs):
        raise Error("its plugin's infer function does not give every output a shape")
    types = [TensorType(output.data_type or dtype, map(int, np.ma.filled(output.shape, -1))) for output in outputs]
    return _Inferred(types, [output.value for output in outputs], data)


def _stand_in(graph: Graph, value: Value, size: int) -> Value:
    if value.type.constant:
        return graph.add_const(value.producer.id, value.type.constant)
    shape = (dim if isinstance(dim, int) else size for dim in value.shape)
    return graph.add_input(value.producer.id, value.type.with_shape(shape))


def _data(node: Node, entries: Sequence[Any]) -> Iterator[tuple[str, str]]:
    for entry in entries:
        name, source = (entry, entry) if isinstance(entry, str) else entry
        value = source(node) if callable(source) else node.soft_get(source, None)
        if value is not None:
            yield name, str(value)


def _common(a: TensorType, b: TensorType) -> TensorType:
    if a.rank != b.rank:
        return a.with_shape(None)
    return a.with_shape(x if x == y and isinstance(x, int) and x >= 0 else unknown() for x, y in zip(a.shape, b.shape))
