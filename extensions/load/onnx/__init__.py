"""Reads ONNX models."""

from mo.front.loader import Loader
from mo.graph.graph import Graph


class OnnxLoader(Loader):
    """Sets `metadata["onnx"]` to the model's message, without its graph's nodes and weights."""

    framework = "onnx"
    title = "ONNX"
    suffixes = (".onnx",)

    def load(self) -> Graph:
        from .model import ModelReader

        return ModelReader(self.context).read()
