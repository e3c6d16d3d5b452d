"""Declares FlatBuffers in Python, and turns them into dicts and back. Large data stays outside, both ways."""

import mmap
import struct
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, TypeAlias

import flatbuffers
import numpy as np
from flatbuffers import number_types
from flatbuffers.table import Table

from mo.plugin import Error

Record: TypeAlias = dict[str, Any]

ALIGNMENT = 16
_SCALARS = {
    name: getattr(number_types, f"{name.title()}Flags")
    for name in "bool int8 uint8 uint16 int32 uint32 int64 uint64 float32".split()
}
_WORD = 4
_FIRST_SLOT = 4  # in a table's list of fields, after two sizes


class Extent(NamedTuple):
    """Where the data of a `bytes` field lies.

    When read, `offset` counts from the start of the file. When written, it counts from the end of the FlatBuffer, and
    the writer puts the data there, after its length in four bytes.
    """

    offset: int
    size: int


class _Field(NamedTuple):
    name: str
    slot: int
    type: str
    default: int


class Schema:
    """A table is its fields in slot order, each `name:type` or `name:type=default`, with `-` for an unused slot.

    A type is a scalar's NumPy name, `string`, `bytes`, an enum, a union or a table. `[]` after it makes a vector.
    Enums hold one byte, and are given by name. A union takes two slots, and is given as its member's name and record.
    """

    def __init__(
        self, tables: Mapping[str, str], enums: Mapping[str, Sequence[str]], unions: Mapping[str, Mapping[int, str]]
    ) -> None:
        self._tables, self.enums, self.unions = tables, enums, unions
        self.fields = cache(self._fields)

    def _fields(self, table: str) -> list[_Field]:
        fields, slot = [], 0
        for spelling in self._tables[table].split():
            name, _, declaration = spelling.partition(":")
            type, _, default = declaration.partition("=")
            slot += type in self.unions
            fields.append(_Field(name, slot, type, int(default or 0)))
            slot += 1
        return fields

    def read(self, data: mmap.mmap | bytes, root: str) -> Record:
        """Every field is present: as its default, an empty vector or None. An unknown one is `field_<slot>`."""
        try:
            return _Reader(self, data).record(root, Table(data, 0).Indirect(0))
        except (struct.error, TypeError, ValueError, IndexError) as error:
            raise Error("it is cut short or damaged") from error

    def write(self, record: Record, root: str, identifier: bytes) -> bytes:
        """Fields may be left out. The length is a multiple of `ALIGNMENT`."""
        writer = _Writer(self)
        writer.builder.Prep(ALIGNMENT, 0)
        writer.builder.Finish(writer.table(root, record), identifier)
        return bytes(writer.builder.Output())


class _Reader:
    def __init__(self, schema: Schema, data: mmap.mmap | bytes) -> None:
        self._schema, self._data = schema, data
        # Tables may be shared, so a small file could otherwise unfold without end.
        self._bytes_left = 4 * len(data)

    def record(self, name: str, position: int) -> Record:
        table, fields = Table(self._data, position), self._schema.fields(name)
        listing = position - table.Get(number_types.SOffsetTFlags, position)
        length = table.Get(number_types.VOffsetTFlags, listing)
        self._spend(length)
        count = max(length - _FIRST_SLOT, 0) // 2
        offsets = np.frombuffer(self._data, "<u2", count, listing + _FIRST_SLOT).tolist()
        known = fields[-1].slot + 1 if fields else 0
        offsets += [0] * (known - count)
        record = {field.name: self._field(table, field, offsets) for field in fields if field.type}
        return record | {f"field_{slot}": True for slot in range(known, count) if offsets[slot]}

    def _field(self, table: Table, field: _Field, offsets: Sequence[int]) -> Any:
        type, offset = field.type, offsets[field.slot]
        if type in _SCALARS:
            flags = _SCALARS[type]
            return table.Get(flags, table.Pos + offset) if offset else flags.py_type(field.default)
        if names := self._schema.enums.get(type):
            number = table.Get(number_types.Uint8Flags, table.Pos + offset) if offset else field.default
            return names[number] if number < len(names) else f"{type} {number}"
        if type.endswith("[]"):
            return self._vector(table, type[:-2], offset)
        if not offset:
            return None
        if type == "bytes":
            if (extent := Extent(table.Vector(offset), table.VectorLen(offset))).size > len(self._data) - extent.offset:
                raise IndexError
            return extent
        if type == "string":
            self._spend(table.VectorLen(offset))
            return table.String(table.Pos + offset).decode(errors="replace")
        if type not in self._schema.unions:
            return self.record(type, table.Indirect(table.Pos + offset))
        number = offsets[field.slot - 1] and table.Get(number_types.Uint8Flags, table.Pos + offsets[field.slot - 1])
        member = self._schema.unions[type].get(number)
        return (member, self.record(member, table.Indirect(table.Pos + offset))) if member else (f"{type} {number}", {})

    def _vector(self, table: Table, type: str, offset: int) -> Any:
        start, count = (table.Vector(offset), table.VectorLen(offset)) if offset else (0, 0)
        self._spend(count)
        if type in _SCALARS:
            return np.frombuffer(self._data, type, count, start)
        return [self.record(type, table.Indirect(start + _WORD * index)) for index in range(count)]

    def _spend(self, count: int) -> None:
        self._bytes_left -= count + 1
        if self._bytes_left < 0:
            raise IndexError


class _Writer:
    def __init__(self, schema: Schema) -> None:
        self._schema, self.builder = schema, flatbuffers.Builder()

    def table(self, name: str, record: Record) -> int:
        builder, schema, declared = self.builder, self._schema, self._schema.fields(name)
        by_name = {field.name: field for field in declared}
        given = [(by_name[key], value) for key, value in record.items() if value is not None]
        inline = [(field, value) for field, value in given if field.type in _SCALARS or field.type in schema.enums]
        apart = [
            (field, value) for field, value in given if field.type not in _SCALARS and field.type not in schema.enums
        ]
        places = [self._object(field.type, value) for field, value in apart]
        builder.StartObject(declared[-1].slot + 1 if declared else 0)
        for (field, value), place in zip(apart, places):
            builder.PrependUOffsetTRelativeSlot(field.slot, place, None)
            if members := schema.unions.get(field.type):
                builder.PrependUint8Slot(field.slot - 1, next(n for n in members if members[n] == value[0]), 0)
        for field, value in inline:
            if names := schema.enums.get(field.type):
                builder.PrependUint8Slot(field.slot, names.index(value), field.default)
            else:
                flags = _SCALARS[field.type]
                builder.PrependSlot(flags, field.slot, flags.py_type(value), field.default)
        return int(builder.EndObject())

    def _object(self, type: str, value: Any) -> int:
        """Its distance from the end, which is how the builder names a place."""
        builder = self.builder
        if isinstance(value, Extent):
            return _WORD - value.offset
        if type in ("string", "bytes"):
            return int(builder.CreateString(value) if type == "string" else builder.CreateByteVector(value))
        if type in self._schema.unions:
            return self.table(*value)
        if not type.endswith("[]"):
            return self.table(type, value)
        if type[:-2] in _SCALARS:
            return int(builder.CreateNumpyVector(np.asarray(value, type[:-2])))
        places = [self.table(type[:-2], item) for item in value]
        builder.StartVector(_WORD, len(places), _WORD)
        for place in reversed(places):
            builder.PrependUOffsetTRelative(place)
        return int(builder.EndVector())
