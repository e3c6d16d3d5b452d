"""Reads TensorFlow and Keras models."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mo.plugin import (
    Constant,
    Error,
    Flag,
    Graph,
    Loader,
    Operation,
    Options,
    Runner,
    Signature,
    TensorType,
    UsageError,
    isolated,
    names,
    path,
    switch,
)

_MODEL_FLAGS = ("input_model", "saved_model_dir", "input_meta_graph")
_KERAS_SUFFIXES = (".h5", ".hdf5", ".keras")


class TensorFlowLoader(Loader):
    """Sets `metadata["tf"]` to the files that are `Stored`, or to the function that was `Traced`."""

    framework = "tf"
    title = "TensorFlow"
    suffixes = (".pb", ".pbtxt", ".meta", *_KERAS_SUFFIXES)
    signatures = (
        Signature(rb"\x89HDF", "a Keras HDF5 file", _KERAS_SUFFIXES),
        Signature(rb"PK\x03\x04", "a Keras model", (".keras",), member="model.weights.h5"),
        Signature(rb"(?s)\x0a.{1,5}\x0a.[ -~]+\x12.[A-Z][A-Za-z]", "a TensorFlow graph", (".pb",)),
    )
    messages = {"tensorflow.GraphDef": ".pb"}
    absorbed_ops = (
        *("Const", "HostConst", "Placeholder", "PlaceholderV2", "PartitionedCall", "StatefulPartitionedCall"),
        *("Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond", "NoOp", "Assert"),
        *("IteratorGetNext", "IteratorGetNextSync"),
        *(f"QueueDequeue{count}{version}" for count in ("", "Many", "UpTo") for version in ("", "V2")),
    )
    flags = (
        Flag("saved_model_dir", "a SavedModel's folder", path, None, "DIR"),
        Flag("saved_model_tags", "the tags of the graph to take (default: serve)", names, (), "TAGS"),
        Flag("saved_model_signature", "the signature to convert (default: serving_default)", str, None, "NAME"),
        Flag("input_meta_graph", "a .meta file; its checkpoint lies beside it", path, None, "FILE"),
        Flag("input_checkpoint", "the variables of a graph that is not frozen", path, None, "PREFIX"),
        Flag("input_model_is_text", "the graph is in text format, whatever its suffix", switch, False),
        Flag("allow_keras_lambda", "run the Python code in a Keras file that you trust", switch, False),
    )

    @classmethod
    def claims(cls, options: Options) -> bool:
        model = options.input_model
        if options.saved_model_dir or options.input_meta_graph or super().claims(options):
            return True
        if isinstance(model, Path):
            return bool(options.input_model_is_text)
        packages = {base.__module__.partition(".")[0] for base in type(model).__mro__}
        return not packages.isdisjoint(("tensorflow", "keras", "tf_keras"))

    @classmethod
    def guesses(cls, options: Options) -> bool:
        return isinstance(options.input_model, Path) and options.input_model.is_dir()

    def load(self) -> Graph:
        from . import files

        context, options = self.context, self.context.options
        given = [name for name in _MODEL_FLAGS if getattr(options, name) is not None]
        if len(given) != 1:
            raise UsageError("Give just one of --input_model, --saved_model_dir and --input_meta_graph.")
        model = getattr(options, given[0])
        is_file = isinstance(model, Path)
        if not is_file or model.suffix.lower() in _KERAS_SUFFIXES:
            from . import keras_files, objects

            return keras_files.read_keras(context, model) if is_file else objects.read_object(context, model)
        if model.name in ("saved_model.pb", "saved_model.pbtxt"):
            return files.read_saved_model(context, model.parent)
        if options.saved_model_dir or model.is_dir():
            return files.read_saved_model(context, model)
        if options.input_meta_graph or model.suffix.lower() == ".meta":
            return files.read_meta_graph(context, model)
        return files.read_graph(context, model)

    def check_convertible(self, graph: Graph) -> None:
        if not graph.results:
            raise Error("The graph has no output: nothing in it computes a result. Name one with --output.")

    def runner(self, inputs: Mapping[str, TensorType], outputs: Sequence[str]) -> Runner:
        from .files import Stored
        from .running import source_runner

        source, folder = self.context.source.metadata.get("tf"), self.context.source.folder
        if not isinstance(source, Stored):  # an object cannot leave this process
            return source_runner(source, inputs, outputs)
        stored = source._replace(path=folder / source.path, checkpoint=source.checkpoint and folder / source.checkpoint)
        dtypes = {name: TensorType(type.dtype) for name, type in inputs.items()}
        return isolated(self.context.options, source_runner, stored, dtypes, outputs)

    def aliases(self, name: str) -> Sequence[str]:
        return [name.removesuffix(":0")] if name.endswith(":0") else []

    def default_of(self, node: Operation) -> Constant | None:
        seen, values = set(), node.operands if node.kind == "PlaceholderWithDefault" else []
        while values and values[0].producer.kind == "Identity" and values[0] not in seen:
            seen.add(values[0])
            values = values[0].producer.operands
        return values[0].type.constant if values else None
