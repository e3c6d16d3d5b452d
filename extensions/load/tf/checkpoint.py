"""Reads checkpoints. Their tensors stay in the mapped data files."""

import math
import mmap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from google.protobuf.message import DecodeError

from mo.plugin import STRING, UNKNOWN, Constant, Error, map_file

from ...formats.protobuf import read_varint
from .framework import tensorflow
from .schema import BundleEntry, BundleHeader
from .tensors import dtype_of, read_shape

# The index is a LevelDB table. It ends with where its list of blocks lies, and a magic number.
_FOOTER_BYTES = 48
_MAGIC = (0xDB4775248B80FB57).to_bytes(8, "little")
_MOST_KEY_BYTES = 4096


class Checkpoint:
    """`prefix` is the files' common name. A checkpoint from before TensorFlow 1.0 is a single file of that name."""

    def __init__(self, prefix: Path, source_files: list[Path]) -> None:
        self.prefix, self.source_files = prefix, source_files
        self._shards: dict[int, mmap.mmap] = {}
        index = self._index = Path(f"{prefix}.index")
        if not index.is_file() and not prefix.is_file():
            raise Error(f"There is no checkpoint {prefix}: {index} is missing.")
        source_files.append(index if index.is_file() else prefix)
        self._entries = _read_index(index) if index.is_file() else None

    def __contains__(self, key: str) -> bool:
        """Whether it holds numbers under this key."""
        if self._entries is None:
            return bool(self._reader.has_tensor(key))
        entry = BundleEntry.FromString(self._entries.get(key, b""))
        return dtype_of(entry.dtype) not in (STRING, UNKNOWN)

    def read(self, key: str) -> Constant:
        if self._entries is None or (entry := BundleEntry.FromString(self._entries[key])).slices:
            return Constant.of(self._reader.get_tensor(key))
        header = BundleHeader.FromString(self._entries[""])
        if header.endianness:
            raise Error(f"The checkpoint {self.prefix} is big-endian, which is not supported.")
        path = Path(f"{self.prefix}.data-{entry.shard_id:05}-of-{header.num_shards:05}")
        if entry.shard_id not in self._shards:
            # In the Hugging Face cache the index is a link too, and both lead into one folder of blobs.
            if path.resolve().parent not in (path.parent.resolve(), self._index.resolve().parent):
                raise Error(f"{path} is a link that leads outside the checkpoint's folder.")
            self._shards[entry.shard_id] = map_file(path)
            self.source_files.append(path)
        data, dtype, shape = self._shards[entry.shard_id], dtype_of(entry.dtype), read_shape(entry.shape) or ()
        if entry.size != math.prod(shape) * dtype.itemsize or not 0 <= entry.offset <= len(data) - entry.size:
            raise Error(f"{path} is cut short, or belongs to another checkpoint: it does not hold '{key}'.")
        return Constant.mapped(data, entry.offset, dtype, shape)

    @cached_property
    def _reader(self) -> Any:
        with tensorflow("A checkpoint in the old format, or with partitioned variables,") as tf:
            return tf.train.load_checkpoint(str(self.prefix.resolve()))


def _read_index(path: Path) -> dict[str, bytes]:
    data = map_file(path)
    try:
        if data[-len(_MAGIC) :] != _MAGIC:
            raise DecodeError
        _, _, position = _read_handle(data, len(data) - _FOOTER_BYTES)
        blocks = sorted({_read_handle(handle, 0)[:2] for _, handle in _block(data, *_read_handle(data, position)[:2])})
        if sum(size for _, size in blocks) > len(data):
            raise DecodeError
        return {key.decode(errors="surrogateescape"): value for block in blocks for key, value in _block(data, *block)}
    except (DecodeError, IndexError) as error:
        raise Error(f"{path} is not the index of a TensorFlow checkpoint, or is cut short or damaged.") from error


def _read_handle(data: Any, position: int) -> tuple[int, int, int]:
    """A block's offset and size, and the position after them."""
    offset, position = read_varint(data, position)
    return offset, *read_varint(data, position)


def _block(data: mmap.mmap, offset: int, size: int) -> Iterator[tuple[bytes, bytes]]:
    """Each key is stored as what it adds to the one before. A table of restart points ends the block."""
    if data[offset + size]:  # compressed, which TensorFlow's own never are
        raise DecodeError
    restarts = int.from_bytes(data[offset + size - 4 : offset + size], "little")
    key, position = b"", offset
    while position < offset + size - 4 * (restarts + 1):
        shared, position = read_varint(data, position)
        added, length, position = _read_handle(data, position)
        if shared + added > _MOST_KEY_BYTES:
            raise DecodeError
        key = key[:shared] + data[position : position + added]
        position += added + length
        yield key, data[position - length : position]
