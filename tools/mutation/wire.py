"""Protobuf messages without a schema: a list of [field number, value], where a value may be such a list again."""

from typing import Any, TypeAlias

from mo.extensions.formats.protobuf import delimited_header, read_varint, varint

Fields: TypeAlias = list[list[Any]]


class Fixed(bytes):
    """A field of four or eight bytes."""


def encode(fields: Fields) -> bytes:
    def field(number: int, value: Any) -> bytes:
        if isinstance(value, int):
            return varint(number << 3) + varint(value % 2**64)
        if isinstance(value, Fixed):
            return varint(number << 3 | (5 if len(value) == 4 else 1)) + value
        body = encode(value) if isinstance(value, list) else value
        return delimited_header(number, len(body)) + body

    return b"".join(field(*each) for each in fields)


def decode(data: bytes) -> Fields | bytes:
    """The bytes themselves if they look like text, or are no message."""
    if all(32 <= byte < 127 for byte in data):
        return data
    fields, position = [], 0
    try:
        while position < len(data):
            tag, position = read_varint(data, position)
            value, end = read_varint(data, position) if tag & 7 in (0, 2) else (None, position + {1: 8, 5: 4}[tag & 7])
            if tag & 7 == 2:
                value, end = decode(data[end : end + value]), end + value
            fields.append([tag >> 3, Fixed(data[position:end]) if value is None else value])
            position = end
    except Exception:
        return data
    return fields if position == len(data) and encode(fields) == data else data
