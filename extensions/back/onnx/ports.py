"""The element type and rank that ONNX's checker demands of each input and output."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...formats.onnx import load_alone, proto


def infer_missing_types(model: Any, graph: Any, weights: Iterable[Any]) -> None:
    """ONNX's own inference knows the standard ops that are passed on unread. Its sizes are not always the runtime's.

    `model` is without its `graph`, which is without these `weights`.
    """
    if not any(map(_missing, graph.output)):
        return
    whole = proto.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import, graph=graph)
    whole.graph.initializer.extend(weights)
    inferred = load_alone("onnx_cpp2py_export").shape_inference.infer_shapes(whole.SerializeToString())
    for port, found in zip(graph.output, proto.ModelProto.FromString(inferred).graph.output):
        if _missing(port) and found.type.WhichOneof("value"):
            port.type.CopyFrom(found.type)
            for dim in port.type.tensor_type.shape.dim:
                dim.Clear()


def objections_of_checker(graph: Any) -> Iterator[str]:
    for port in (*graph.input, *graph.output):
        if fact := _missing(port):
            yield f"The {fact} of '{port.name}' is not known, which ONNX's checker objects to."


def _missing(port: Any) -> str | None:
    if not port.HasField("type"):
        return "type"
    return "rank" if port.type.HasField("tensor_type") and not port.type.tensor_type.HasField("shape") else None
