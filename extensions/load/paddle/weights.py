"""Reads a .pdiparams file, and leaves its numbers where they are."""

import mmap
import struct
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError

from mo.plugin import UNKNOWN, Constant, Error, TensorType, map_file, release_pages

from .schema import TensorMessage, dtype_of

_QUESTION = "Do the weights belong to this program?"


def read_weights(path: Path, declared: Mapping[str, TensorType]) -> dict[str, Constant]:
    """The file has no names. It holds the program's weights in the sorted order of theirs."""
    mapping, position, weights = map_file(path), 0, {}
    for name in sorted(declared):
        if position == len(mapping):
            raise Error(f"{path} ends before the weight '{name}'. {_QUESTION}")
        try:
            weights[name], position = _read_tensor(mapping, position)
        except (struct.error, DecodeError, ValueError, OverflowError) as error:
            raise Error(f"{path} is not a .pdiparams file, or is cut short or damaged at '{name}'.") from error
        if (stored := TensorType.of(weights[name])).contradicts(declared[name]):
            raise Error(f"{path} holds {stored} for the weight '{name}', which is {declared[name]}. {_QUESTION}")
        release_pages(mapping)  # reading a header maps its neighbourhood too
    if position < len(mapping):
        raise Error(f"{path} holds more than the program's {len(declared)} weights. {_QUESTION}")
    return weights


def stand_ins(declared: Mapping[str, TensorType]) -> dict[str, Constant]:
    """Weights that take no memory, for analyzing a program without its own."""
    return {name: Constant.of(np.broadcast_to(np.ones((), x.dtype), x.static_shape)) for name, x in declared.items()}


def _read_tensor(mapping: mmap.mmap, position: int) -> tuple[Constant, int]:
    """The tensor at a position, and the position after it."""
    outer_version, levels = struct.unpack_from("<IQ", mapping, position)
    inner_version, length = struct.unpack_from("<II", mapping, position + 12)
    if outer_version or levels or inner_version:  # levels divide a batch into sequences, which no weight has
        raise ValueError
    start = position + 20 + length
    header = TensorMessage.FromString(mapping[start - length : start])
    if dtype_of(header.dtype) == UNKNOWN or min(header.dims, default=0) < 0:
        raise ValueError
    constant = Constant.mapped(mapping, start, dtype_of(header.dtype), header.dims)
    return constant, start + constant.nbytes
