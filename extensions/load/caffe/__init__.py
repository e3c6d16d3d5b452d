"""Reads Caffe models."""

from pathlib import Path
from typing import Any

from mo.front.loader import Loader
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.types import TensorType
from mo.options.flag import Flag, path
from mo.options.options import Options
from mo.utils.error import Error, UsageError

from ..completeness import require_shapes
from .roles import FEEDS, JUDGES


def _offsets(value: Any) -> tuple[int, int]:
    numbers = [int(part) for part in (value.strip("()[] ").split(",") if isinstance(value, str) else value)]
    if len(numbers) != 2 or min(numbers) < 0:
        raise ValueError("expected two numbers that are not negative, as in (14,14)")
    return numbers[0], numbers[1]


class CaffeLoader(Loader):
    """Sets `metadata["suggested_flags"]` from `transform_param`, and `metadata["lacks_weights"]`."""

    framework = "caffe"
    title = "Caffe"
    suffixes = (".caffemodel", ".prototxt")
    absorbed_ops = (*FEEDS, *JUDGES)
    flags = (
        Flag("input_proto", "the prototxt (default: the one beside the weights)", path, None, "FILE", ("-d",)),
        Flag("mean_file", "a binaryproto image to subtract from the input", path, None, "FILE", ("-mf",)),
        Flag("mean_file_offsets", "where to crop that image (default: centred)", _offsets, None, "(X,Y)", ("-mo",)),
    )

    @classmethod
    def claims(cls, options: Options) -> bool:
        return super().claims(options) or (options.input_model is None and options.input_proto is not None)

    def load(self) -> Graph:
        from .net import NetReader

        options = self.context.options
        if options.mean_file and options.given.get("mean_values") is not None:
            raise UsageError("Give either --mean_file or --mean_values, not both.")
        if options.mean_file_offsets and not options.mean_file:
            raise UsageError("--mean_file_offsets needs --mean_file.")
        prototxt, weights = self._files()
        self.context.source_files += filter(None, (weights, prototxt, options.mean_file))
        self.context.metadata["lacks_weights"] = weights is None
        return NetReader(self.context, prototxt, weights).read()

    def check_convertible(self, graph: Graph) -> None:
        if self.context.metadata["lacks_weights"]:
            raise Error(
                f"{self.context.source_files[0]} holds no weights, and no caffemodel of its name lies beside it. Give "
                "the weights with --input_model and the prototxt with --input_proto. --analyze works without them."
            )
        require_shapes(graph)
        if self.context.options.mean_file and len(graph.inputs) != 1:
            raise Error(f"--mean_file is for a model with one input, but this one has {len(graph.inputs)}.")

    def mean_image(self, name: str, type: TensorType) -> Array | None:
        from .weights import read_mean_image

        options = self.context.options
        return read_mean_image(options.mean_file, options.mean_file_offsets, type) if options.mean_file else None

    def _files(self) -> tuple[Path, Path | None]:
        """The prototxt, and the weights if there are any."""
        model, prototxt = self.context.options.input_model, self.context.options.input_proto
        if not isinstance(model, Path | None):
            raise Error("A Caffe model must be given as a path.")
        if model is None or model.suffix.lower() == ".prototxt":
            if model and prototxt and model != prototxt:
                raise UsageError("Two prototxt files are given. With --input_proto, --input_model names the weights.")
            weights = (model or prototxt).with_suffix(".caffemodel")
            return model or prototxt, weights if weights.is_file() else None
        if prototxt is None and not (prototxt := model.with_suffix(".prototxt")).is_file():
            raise Error(f"{model} needs its prototxt, but {prototxt} does not exist. Name it with --input_proto.")
        return prototxt, model
