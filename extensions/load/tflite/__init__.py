"""Reads TFLite models."""

from collections.abc import Mapping, Sequence

from mo.plugin import Flag, Graph, Loader, Runner, Signature, TensorType


class TFLiteLoader(Loader):
    """Sets `metadata["tflite"]` to the model's tables, as dicts."""

    framework = "tflite"
    title = "TFLite"
    suffixes = (".tflite",)
    signatures = (Signature(rb"(?s)....TFL3", "a TensorFlow Lite model", suffixes),)
    flags = (
        Flag(
            "tflite_signature", "the signature to convert (default: serving_default)", str, None, "NAME", precedence=2
        ),
    )

    def load(self) -> Graph:
        from .graphs import SubgraphReader
        from .model import Model

        context, path = self.context, self.context.options.input_model
        context.source.files.append(path)
        model = Model(path)
        context.source.metadata["tflite"] = model.record
        self.entry = model.entry(context.options.tflite_signature)
        return SubgraphReader(context, model, self.entry).read()

    def runner(self, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> Runner:
        from .running import source_runner

        return source_runner(self.context, self.entry, list(inputs), outputs)
