"""Reads a weights file: a header, and then the layers' numbers with nothing between them."""

import math
import struct
from collections.abc import Sequence
from pathlib import Path

from mo.plugin import FLOAT32, Constant, Error, map_file

from .layers import Layer
from .sizes import KNOWN_KINDS

Shapes = dict[str, tuple[int, ...]]

_VERSION = struct.Struct("<iii")
_MISMATCH = "Do the weights belong to this .cfg file?"


def stored_shapes(layer: Layer) -> Shapes:
    """The arrays of a layer, in the file's order."""
    section, options, channels = layer.section, layer.section.options, layer.input_sizes.channels
    match section.kind:
        case "convolutional":
            count, size = section.positive("filters"), section.positive("size")
            groups = 1 if options.get("xnor") else max(options.get("groups", 1), 1)
            norm = _norm_shapes(count) if options.get("batch_normalize") or options.get("cbn") else {}
            return {"biases": (count,), **norm, "weights": (count, channels // groups, size, size)}
        case "connected":
            count = section.positive("output")
            norm = _norm_shapes(count) if options.get("batch_normalize") else {}
            return {"biases": (count,), "weights": (count, math.prod(layer.input_sizes)), **norm}
        case "batchnorm":
            return {"biases": (channels,), **_norm_shapes(channels)}
        case "shortcut" if options.get("weights_type", "none") != "none":
            return {"weights": (len(layer.sources), channels if options["weights_type"] == "per_channel" else 1)}
    return {}


def _norm_shapes(channels: int) -> Shapes:
    return dict.fromkeys(("scales", "means", "variances"), (channels,))


def read_weights(path: Path, layers: Sequence[Layer]) -> dict[str, dict[str, Constant]]:
    """The arrays of each layer, by its name. Layers are left out where their place in the file is not known."""
    file = map_file(path)
    if len(file) < _VERSION.size + 4:
        raise Error(f"{path} is too short to be a Darknet weights file.")
    major, minor, _ = _VERSION.unpack_from(file)
    offset = _VERSION.size + (8 if major * 10 + minor >= 2 else 4)  # a count of images follows the version
    stored: dict[str, dict[str, Constant]] = {}
    for layer in _placed_layers(path, layers, len(file) - offset):
        options = layer.section.options
        is_transposed = max(major, minor) > 1000 if layer.section.kind == "connected" else options.get("flipped")
        stored[layer.name] = arrays = {}
        for role, shape in stored_shapes(layer).items():
            arrays[role] = Constant.mapped(file, offset, FLOAT32, shape)
            offset += arrays[role].nbytes
        if is_transposed and layer.section.kind in ("connected", "convolutional"):
            arrays["weights"] = _untransposed(arrays["weights"])
    return stored


def _placed_layers(path: Path, layers: Sequence[Layer], available: int) -> Sequence[Layer]:
    """All of them, if they use up the file. If not, an unknown layer may be the cause, and those before it stand."""
    needs = [FLOAT32.itemsize * sum(map(math.prod, stored_shapes(layer).values())) for layer in layers]
    spare, end = available - sum(needs), 0
    for count, (layer, need) in enumerate(zip(layers, needs)):
        if spare and layer.section.kind not in KNOWN_KINDS:
            return layers[:count]
        for key in ("dontload", "dontloadscales"):
            if need and layer.section.options.get(key):
                raise Error(f"With '{key}', {layer} stays untrained. If {path} holds its weights, remove that option.")
        if (end := end + need) > available:
            raise Error(f"{path} ends within {layer}, and lacks {-spare:,} bytes in all. {_MISMATCH}")
    if spare:
        last = next((layer for layer, need in zip(layers[::-1], needs[::-1]) if need), layers[-1])
        raise Error(f"{path} has {spare:,} bytes left over after {last}. {_MISMATCH}")
    return layers


def _untransposed(weights: Constant) -> Constant:
    """Weights that are stored with the axis of their outputs last."""
    return Constant.deferred(FLOAT32, weights.shape, lambda stored: stored.reshape(-1, len(stored)).T, weights)
