"""Parses protobuf files and leaves their weights where they are.

Protobuf copies every byte that it parses. So the mapped file is first skimmed: each large payload is replaced by a
note of where it lies, and protobuf parses only the remainder.
"""

import mmap
import struct
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from google.protobuf.message import DecodeError, Message
from google.protobuf.unknown_fields import UnknownFieldSet

from mo.plugin import Constant, Error, map_file, release_pages

MessageT = TypeVar("MessageT", bound=Message)

_LARGE = 4096
_MOST_NESTING = 100
_VARINT, _FIXED64, _DELIMITED, _FIXED32 = 0, 1, 2, 5
# A note is an unknown field, with the highest number that there is: the payload's field, offset and length.
_NOTE_FIELD = 2**29 - 1
_NOTE = struct.Struct("<QQQ")
# After this many scalars in a row, the message is taken to hold unpacked numbers, which protobuf reads faster.
_MOST_SCALARS = 256


class MappedMessage(Generic[MessageT]):
    """A parsed file. `payloads` are the full names of the fields that hold weights as raw or packed fixed-size data."""

    def __init__(self, path: Path, message_type: type[MessageT], payloads: Collection[str], what: str) -> None:
        self.mapping, self._payloads = map_file(path), payloads
        try:
            self.message = message_type.FromString(self._skim(0, len(self.mapping), message_type.DESCRIPTOR, 0))
        except (DecodeError, IndexError) as error:
            raise Error(f"{path} is not {what}, or is cut short or damaged.") from error
        release_pages(self.mapping)

    def payload(self, message: Message, field: str, dtype: Any, shape: Sequence[int] | None = None) -> Constant | None:
        """A payload that was left in the file, flat unless a shape is given. None if the message holds it itself."""
        for number, offset, length in _notes(message):
            if number == message.DESCRIPTOR.fields_by_name[field].number:
                count, itemsize = length // np.dtype(dtype).itemsize, np.dtype(dtype).itemsize
                if length % itemsize or (shape is not None and count != np.prod(shape, dtype=object)):
                    raise Error(f"{length} bytes are stored for {np.dtype(dtype)}{list(shape or ())}")
                return Constant.mapped(self.mapping, offset, dtype, [count] if shape is None else shape)
        return None

    def restored(self, message: Any) -> Any:
        """A copy of a message from this file, with its payloads put back."""
        whole = type(message).FromString(message.SerializeToString())
        pending = [whole]
        while pending:
            part = pending.pop()
            if notes := _notes(part):
                part.DiscardUnknownFields()
            for number, offset, length in notes:
                part.MergeFromString(_delimited(number, self.mapping[offset : offset + length]))
            for field, value in part.ListFields():
                if field.message_type:
                    items = (
                        [value] if isinstance(value, Message) else value.values() if hasattr(value, "values") else value
                    )
                    pending += (item for item in items if isinstance(item, Message))
        return whole

    def _skim(self, start: int, end: int, descriptor: Any, depth: int) -> bytes:
        data, pieces = self.mapping, []
        position = copied_to = start
        scalars, noted = 0, set()
        while position < end and scalars < _MOST_SCALARS:
            field_start = position
            tag, position = read_varint(data, position)
            if tag & 7 != _DELIMITED:
                position, scalars = _skip_scalar(data, position, tag & 7), scalars + 1
                continue
            length, body = read_varint(data, position)
            position, scalars = body + length, 0
            if position > end or depth > _MOST_NESTING:
                raise DecodeError
            if tag >> 3 in noted:  # a payload in several parts: only protobuf can join them
                return data[start:end]
            if (field := descriptor.fields_by_number.get(tag >> 3)) is None:
                continue
            if field.full_name in self._payloads:
                noted.add(field.number)
            if length < _LARGE:
                continue
            if field.full_name in self._payloads:
                replacement = _delimited(_NOTE_FIELD, _NOTE.pack(field.number, body, length))
            elif field.message_type:
                replacement = _delimited(field.number, self._skim(body, position, field.message_type, depth + 1))
            else:
                continue
            pieces += [data[copied_to:field_start], replacement]
            copied_to = position
        if noted and pieces:
            release_pages(data)  # reading a header maps its neighbourhood too
        return b"".join([*pieces, data[copied_to:end]])


def _notes(message: Message) -> list[tuple[Any, ...]]:
    fields: Any = UnknownFieldSet(message)
    return [_NOTE.unpack(field.data) for field in fields if field.field_number == _NOTE_FIELD]


def read_varint(data: bytes | mmap.mmap, position: int) -> tuple[int, int]:
    value = 0
    for shift in range(0, 70, 7):
        byte = data[position]
        position += 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value, position
    raise DecodeError


def _skip_scalar(data: mmap.mmap, position: int, wire_type: int) -> int:
    if wire_type == _VARINT:
        return read_varint(data, position)[1]
    if wire_type not in (_FIXED32, _FIXED64):
        raise DecodeError
    return position + (4 if wire_type == _FIXED32 else 8)


def varint(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def delimited_header(number: int, length: int) -> bytes:
    """What precedes the `length` bytes of field `number`."""
    return varint(number << 3 | _DELIMITED) + varint(length)


def _delimited(number: int, body: bytes) -> bytes:
    return delimited_header(number, len(body)) + body
