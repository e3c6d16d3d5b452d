"""Writes a lowered graph as an ONNX file, with external data where one file cannot hold it."""

from collections import Counter
from pathlib import Path
from typing import Any

from mo.plugin import VERSION, Graph, Staging, context_of

from ...formats.onnx import STANDARD_DOMAIN, dialect_of, nested_nodes, opsets_of, proto
from ...formats.protobuf import delimited_header
from .graphs import GraphWriter
from .opsets import ir_version_for, source_model

# Protobuf's limit, less room for the model's own fields.
MOST_INLINE_BYTES = 2**31 - 2**20

_MODEL_METADATA = ("doc_string", "domain", "model_version", "metadata_props")
_GRAPH_METADATA = ("name", "doc_string", "metadata_props")


def write_onnx(graph: Graph, path: Path, staging: Staging) -> Counter[str]:
    source = source_model(context_of(graph))
    message = proto.GraphProto(**{"name": path.stem} | _fields(source.graph, _GRAPH_METADATA))
    writer = GraphWriter(graph, message)
    model = proto.ModelProto(
        ir_version=ir_version_for(writer.opset),
        producer_name="mo",
        producer_version=VERSION,
        **_fields(source, _MODEL_METADATA),
    )
    model.opset_import.add(domain="", version=writer.opset)
    versions = {domain: version for each in (*source.functions, source) for domain, version in opsets_of(each).items()}
    for domain in sorted(writer.domains):
        if dialect_of(domain) != STANDARD_DOMAIN:
            model.opset_import.add(domain=domain, version=versions.get(domain, 1))
    weights = writer.initializers
    weights.policy.report(graph.context.journal)
    with staging.open(path) as file:
        if message.ByteSize() + weights.inline_bytes > MOST_INLINE_BYTES:
            with staging.open(path.with_name(location := f"{path.name}.data")) as data:
                weights.write_external(data, location)
        # The weights are further fields of the graph's message, so protobuf never holds a copy of them.
        fields = message.SerializeToString()
        file.write(model.SerializeToString())
        file.write(delimited_header(proto.ModelProto.GRAPH_FIELD_NUMBER, len(fields) + weights.inline_bytes))
        file.write(fields)
        weights.write_inline(file)
    return Counter(node.op_type for node in nested_nodes(message.node))


def _fields(message: Any, names: tuple[str, ...]) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields() if field.name in names and value}
