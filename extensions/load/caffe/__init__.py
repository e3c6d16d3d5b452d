"""Reads Caffe models."""

from pathlib import Path
from typing import Any

from mo.plugin import (
    Array,
    Error,
    Flag,
    Graph,
    NetworkFile,
    Signature,
    TensorType,
    TwoFileLoader,
    UsageError,
    path,
    require_shapes,
)

from .roles import FEEDS, JUDGES


def _offsets(value: Any) -> tuple[int, int]:
    numbers = [int(part) for part in (value.strip("()[] ").split(",") if isinstance(value, str) else value)]
    if len(numbers) != 2 or min(numbers) < 0:
        raise ValueError("expected two numbers that are not negative, as in (14,14)")
    return numbers[0], numbers[1]


class CaffeLoader(TwoFileLoader):
    framework = "caffe"
    title = "Caffe"
    suffixes = (".caffemodel", ".prototxt")
    network_file = NetworkFile("prototxt", (".prototxt",), "input_proto")
    weights_title, weights_suffix = "caffemodel", ".caffemodel"
    signatures = (
        Signature(rb"(?s)(\x0a.[ -~]*)?\xa2\x06.{1,5}\x0a.[ -~]+\x12.[A-Z]", "a Caffe model", (".caffemodel",)),
    )
    absorbed_ops = (*FEEDS, *JUDGES)
    flags = (
        Flag("input_proto", "the prototxt (default: the one beside the weights)", path, None, "FILE", ("-d",)),
        Flag("mean_file", "a binaryproto image to subtract from the input", path, None, "FILE", ("-mf",)),
        Flag("mean_file_offsets", "where to crop that image (default: centred)", _offsets, None, "(X,Y)", ("-mo",)),
    )

    def read(self, network: Path, weights: Path | None) -> Graph:
        from .net import NetReader

        options = self.context.options
        if options.mean_file and options.given.get("mean_values") is not None:
            raise UsageError("Give either --mean_file or --mean_values, not both.")
        if options.mean_file_offsets and not options.mean_file:
            raise UsageError("--mean_file_offsets needs --mean_file.")
        self.context.source.files += filter(None, [options.mean_file])
        return NetReader(self.context, network, weights).read()

    def check_convertible(self, graph: Graph) -> None:
        super().check_convertible(graph)
        require_shapes(graph)
        if self.context.options.mean_file and len(graph.inputs) != 1:
            raise Error(f"--mean_file is for a model with one input, but this one has {len(graph.inputs)}.")

    def mean_image(self, name: str, type: TensorType) -> Array | None:
        from .weights import read_mean_image

        options = self.context.options
        return read_mean_image(options.mean_file, options.mean_file_offsets, type) if options.mean_file else None
