"""The zip file that `torch.export.save` writes: JSON, and raw storages that stay where they are."""

from __future__ import annotations

import json
import math
import mmap
import struct
import zipfile
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np

from mo.plugin import Constant, Error, map_file

from .tensors import Layout

MOST_MEMBERS = 100_000
MOST_JSON_BYTES = 256 << 20
# PyTorch compresses nothing, but a tool that packs the archive anew may.
MOST_INFLATED_BYTES = 1 << 30
# Strides of 0 make a tensor of any size from one element.
MOST_IMPLIED_BYTES = 1 << 30

_PROGRAM = "models/model.json"
_LOCAL_HEADER = struct.Struct("<4s22xHH")
_UPGRADE = (
    "It was saved before PyTorch 2.9, with pickled weights. If you trust it, run "
    'torch.export.save(torch.export.load("old.pt2"), "model.pt2") in a newer PyTorch, or export the model anew.'
)


class Archive:
    def __init__(self, file: Path | IO[bytes], mapping: mmap.mmap, title: str) -> None:
        self._mapping, self._title = mapping, title
        try:
            with zipfile.ZipFile(file) as directory:
                entries = directory.infolist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
            raise self._error(f"It is no zip archive, or is cut short ({error}).") from error
        if len(entries) > MOST_MEMBERS:
            raise self._error(f"It has more than {MOST_MEMBERS:,} members.")
        if sum(entry.file_size for entry in entries if entry.compress_type) > MOST_INFLATED_BYTES:
            raise self._error("Its compressed members exceed 1 GiB. Use the file as PyTorch wrote it.")
        self._members = {entry.filename.partition("/")[2] or entry.filename: entry for entry in entries}
        self._inflated: dict[str, bytes] = {}
        self._require_layout()

    @classmethod
    def at(cls, path: Path) -> Archive:
        return cls(path, map_file(path), str(path))

    def _require_layout(self) -> None:
        if {"serialized_exported_program.json", "data/weights/model.pt"} & self._members.keys():
            raise self._error(_UPGRADE)
        if _PROGRAM not in self._members:
            raise self._error(f"It holds no {_PROGRAM}. Save one program with torch.export.save(program, path).")
        if "byteorder" in self._members and self._bytes("byteorder") != b"little":
            raise self._error("Its numbers are not little-endian.")

    def program(self) -> Any:
        return self._json(_PROGRAM)

    def tensors(self) -> dict[str, Constant]:
        """Parameters, buffers and constants by qualified name. Tied ones are one object."""
        constants: dict[str, Constant] = {}
        distinct: dict[object, Constant] = {}
        for folder in "weights", "constants":
            for name, entry in self._json(f"data/{folder}/model_{folder}_config.json")["config"].items():
                if entry["use_pickle"]:
                    raise self._error(
                        f"'{name}' is pickled, as tensor subclasses and script objects are. Make it a plain tensor, "
                        'then run torch.export.save(torch.export.export(model, (example,)), "model.pt2").'
                    )
                member, layout = f"data/{folder}/{entry['path_name']}", Layout(entry["tensor_meta"])
                key = member, layout.dtype, layout.in_example()
                if key not in distinct:
                    distinct[key] = self._tensor(name, member, layout)
                constants[name] = distinct[key]
        return constants

    def _tensor(self, name: str, member: str, layout: Layout) -> Constant:
        dtype, (shape, strides, offset) = layout.dtype, layout.in_example()
        if not layout.is_strided or len(shape) != len(strides) or min((*shape, *strides, offset)) < 0:
            raise self._error(f"The tensor '{name}' is sparse, or its sizes and strides are damaged.")
        if 0 in shape:
            return Constant.of(np.zeros(shape, dtype))
        buffer, start, length = self._locate(member)
        needed = (offset + 1 + sum((size - 1) * stride for size, stride in zip(shape, strides))) * dtype.itemsize
        if needed > length:
            cause = "" if length else " The model was exported with fake or meta tensors."
            raise self._error(f"The tensor '{name}' needs {needed:,} bytes, but {length:,} are stored.{cause}")
        if math.prod(shape) * dtype.itemsize > max(length, MOST_IMPLIED_BYTES):
            raise self._error(f"The tensor '{name}' repeats its elements to more than 1 GiB.")
        steps = [stride * dtype.itemsize * (size > 1) for size, stride in zip(shape, strides)]
        array = np.ndarray(shape, dtype, buffer, start + offset * dtype.itemsize, steps)
        return Constant(dtype, shape, lambda: array, (self._mapping,))

    def _json(self, member: str) -> Any:
        try:
            return json.loads(self._bytes(member))
        except (ValueError, RecursionError) as error:
            raise self._error(f"Its {member} is damaged: {error}.") from error

    def _bytes(self, member: str) -> bytes:
        buffer, start, length = self._locate(member)
        if length > MOST_JSON_BYTES:
            raise self._error(f"Its {member} exceeds 256 MiB.")
        return buffer[start : start + length]

    def _locate(self, member: str) -> tuple[mmap.mmap | bytes, int, int]:
        """A buffer, and the start and length of the member in it."""
        if (entry := self._members.get(member)) is None:
            raise self._error(f"It lacks the member {member}.")
        # The padding that aligns a member is stated in its local header only.
        magic, *lengths = _LOCAL_HEADER.unpack_from(self._mapping, entry.header_offset)
        start = entry.header_offset + _LOCAL_HEADER.size + sum(lengths)
        if magic != b"PK\x03\x04" or start + entry.compress_size > len(self._mapping):
            raise self._error(f"Its member {member} is damaged or cut short.")
        if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise self._error(f"Its member {member} is encrypted, or compressed by another method than deflate.")
        if entry.compress_type == zipfile.ZIP_STORED:
            return self._mapping, start, entry.compress_size
        if member not in self._inflated:
            packed = self._mapping[start : start + entry.compress_size]
            self._inflated[member] = zlib.decompressobj(-zlib.MAX_WBITS).decompress(packed, entry.file_size + 1)
        return self._inflated[member], 0, len(self._inflated[member])

    def _error(self, why: str) -> Error:
        return Error(f"Cannot read {self._title}. {why}")
