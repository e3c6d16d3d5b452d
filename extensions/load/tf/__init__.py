"""Reads TensorFlow and Keras models."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from mo.front.loader import Loader
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.options.flag import Flag, names, path, switch
from mo.options.options import Options
from mo.runner import Runner
from mo.utils.error import Error, UsageError

_MODEL_FLAGS = ("input_model", "saved_model_dir", "input_meta_graph")
_KERAS_SUFFIXES = (".h5", ".hdf5", ".keras")


class TensorFlowLoader(Loader):
    """Sets `metadata["tf"]` to the files that are `Stored`, or to the function that was `Traced`."""

    framework = "tf"
    title = "TensorFlow"
    suffixes = (".pb", ".pbtxt", ".meta", *_KERAS_SUFFIXES)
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
            return model.is_dir() or options.input_model_is_text
        packages = {base.__module__.partition(".")[0] for base in type(model).__mro__}
        return not packages.isdisjoint(("tensorflow", "keras", "tf_keras"))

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
        from .running import source_runner

        return source_runner(self.context.metadata.get("tf"), inputs, outputs)

    def tensor_names(self, graph: Graph) -> dict[str, Value]:
        """`x` means `x:0`."""
        full = super().tensor_names(graph)
        return {name.removesuffix(":0"): value for name, value in full.items()} | full

    def interface_name(self, typed: str, value: Value) -> str:
        return f"{typed}:0" if typed not in value.names and f"{typed}:0" in value.names else typed
