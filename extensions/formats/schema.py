"""Declares protobuf messages in Python, for formats whose own package we do not depend on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

from mo.plugin import Error, read_text

_Field = descriptor_pb2.FieldDescriptorProto


def declare(
    package: str, messages: Mapping[str, Mapping[str, tuple[int, str]]], enums: Mapping[str, Mapping[str, int]]
) -> dict[str, Any]:
    """Message classes by name, in a pool of their own so that they never clash with the framework's.

    A field is its number and its type: a scalar type, a message or an enum. `[]` after it makes a list, and `{}` a map
    from strings. Every field tells whether it was set. An enum becomes a message's nested type, so that several may
    use the same value names.
    """
    file = descriptor_pb2.FileDescriptorProto(name=package, package=package)
    for name, values in enums.items():
        enum = file.message_type.add(name=name).enum_type.add(name="Value")
        for label, number in values.items():
            enum.value.add(name=label, number=number)

    def add_field(message: Any, name: str, number: int, spelling: str) -> None:
        type = spelling.rstrip("[]{}")
        field = message.field.add(name=name, number=number)
        field.label = _Field.LABEL_OPTIONAL if type == spelling else _Field.LABEL_REPEATED
        if spelling.endswith("{}"):
            entry = message.nested_type.add(name=name.title().replace("_", "") + "Entry", options={"map_entry": True})
            add_field(entry, "key", 1, "string")
            add_field(entry, "value", 2, type)
            field.type, field.type_name = _Field.TYPE_MESSAGE, f".{package}.{message.name}.{entry.name}"
        elif type in enums:
            field.type, field.type_name = _Field.TYPE_ENUM, f".{package}.{type}.Value"
        elif type in messages:
            field.type, field.type_name = _Field.TYPE_MESSAGE, f".{package}.{type}"
        else:
            field.type = _Field.Type.Value(f"TYPE_{type.upper()}")

    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for field_name, (number, spelling) in fields.items():
            add_field(message, field_name, number, spelling)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return {name: message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{package}.{name}")) for name in messages}


def parse_text(path: Path, message_type: Any, what: str) -> Any:
    """Reads a message in text format. Fields that the schema lacks are passed over."""
    from google.protobuf import text_format

    try:
        return text_format.Merge(read_text(path), message_type(), allow_unknown_field=True)
    except (text_format.ParseError, RecursionError) as error:
        raise Error(f"{path} is not {what}: {str(error)[:200]}") from error
