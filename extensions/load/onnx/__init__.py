"""Reads ONNX models."""

from collections.abc import Mapping, Sequence

from mo.front.loader import Loader
from mo.graph.graph import Graph
from mo.graph.types import TensorType
from mo.runner import Runner


class OnnxLoader(Loader):
    """Sets `metadata["onnx"]` to the model's message, without its large weights."""

    framework = "onnx"
    title = "ONNX"
    suffixes = (".onnx",)
    absorbed_ops = ("Constant",)

    def load(self) -> Graph:
        from .model import Model

        self.model = Model(self.context)
        return self.model.read()

    def runner(self, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> Runner:
        from .running import source_runner

        return source_runner(self.model, inputs, outputs)
