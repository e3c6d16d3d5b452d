"""Opens an ONNX model."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from mo.plugin import Context, Error, Graph

from ...formats.onnx import STANDARD_DOMAIN, opsets_of, proto
from ...formats.protobuf import MappedMessage
from .functions import Functions
from .graphs import GraphReader, Scope
from .tensors import PAYLOADS, TensorReader

# The op set has the meaning of this opset.
NEWEST_READ = 29


class Model:
    def __init__(self, context: Context) -> None:
        if not isinstance(path := context.options.input_model, Path):
            raise Error("An ONNX model must be given as a path, a ModelProto, bytes or a binary file.")
        self.context, self.folder = context, path.absolute().parent
        self.file = MappedMessage(path, proto.ModelProto, PAYLOADS, "an ONNX model")
        self.message = self.file.message
        if not self.message.graph.output:
            raise Error(f"{path} is not an ONNX model, or is cut short: it holds no graph with outputs.")
        if not self.message.opset_import and self.message.ir_version >= 3:
            raise Error(f"{path} is cut short or damaged: it names no opset.")
        if (opset := opsets_of(self.message).get(STANDARD_DOMAIN, 1)) > NEWEST_READ:
            context.journal.warn(f"Opset {opset} is newer than mo knows. Its ops are read as in opset {NEWEST_READ}.")
        context.source.files.append(path)
        context.source.metadata["onnx"] = self.message
        self.tensors = TensorReader(self.file, path, context.source.files)

    def read(self) -> Graph:
        return self._read(self.message.graph, self.message.functions)

    def read_call(self, node: Any, function: Any) -> Graph:
        """The graph that a function makes of one node. Its inputs and outputs are those that the node does not omit."""
        message = proto.GraphProto(
            node=[node],
            input=[{"name": name} for name in node.input if name],
            output=[{"name": name} for name in node.output if name],
        )
        return self._read(message, [function])

    def _read(self, graph: Any, functions: Iterable[Any]) -> Graph:
        scope = Scope(self.context, self.tensors, Functions(functions, graph), opsets_of(self.message))
        return GraphReader(scope).read(graph)
