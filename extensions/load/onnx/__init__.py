"""Reads ONNX models."""

from collections.abc import Mapping, Sequence

from mo.plugin import Graph, Loader, Runner, Signature, TensorType
from mo.toolkit import unknown


class OnnxLoader(Loader):
    """Sets `metadata["onnx"]` to the model's message, without its large weights."""

    framework = "onnx"
    title = "ONNX"
    suffixes = (".onnx",)
    signatures = (Signature(rb"(?s)\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a](?!.*serve)", "an ONNX model", suffixes),)
    messages = {"onnx.ModelProto": ".onnx"}
    absorbed_ops = ("Constant",)

    def load(self) -> Graph:
        from .model import Model

        self.model = Model(self.context)
        return self.model.read()

    def as_meant(self, declared: TensorType) -> TensorType:
        """Older exporters wrote 0 for an unknown size."""
        return declared.with_shape(declared.dims and [unknown(low=1) if dim == 0 else dim for dim in declared.dims])

    def runner(self, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> Runner:
        from .running import source_runner

        return source_runner(self.model, inputs, outputs)
