"""What the installed `onnx` knows of each standard op in each opset."""

from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from mo.plugin import UNKNOWN, DType

from .onnx import STANDARD_DOMAIN, code_of, dialect_of, load_alone, proto

_definitions = load_alone("onnx_cpp2py_export").defs

NEWEST_OPSET: int = _definitions.schema_version_map()[""][1]


class Port(NamedTuple):
    """An input or output. Those of one op that have the same `group` have the same element type."""

    name: str
    group: str
    types: frozenset[str]
    is_optional: bool
    is_variadic: bool

    def takes(self, dtype: DType) -> bool:
        return dtype == UNKNOWN or _type_name(dtype) in self.types


class Schema(NamedTuple):
    """`attributes` holds each attribute's type, as `AttributeProto` numbers them."""

    since: int
    inputs: list[Port]
    outputs: list[Port]
    attributes: dict[str, int]
    required: frozenset[str]


def standard_op_types() -> list[str]:
    return [schema.name for schema in _definitions.get_all_schemas() if not schema.domain]


@cache
def schema_of(op_type: str, opset: int, domain: str = "") -> Schema | None:
    if (found := _find(op_type, opset, domain)) is None or found.deprecated:
        return None
    attributes = found.attributes
    return Schema(
        found.since_version,
        list(map(_port, found.inputs)),
        list(map(_port, found.outputs)),
        {name: attribute.type.value for name, attribute in attributes.items()},
        frozenset(name for name, attribute in attributes.items() if attribute.required),
    )


def port_at(ports: Sequence[Port], index: int) -> Port | None:
    return ports[index] if index < len(ports) else ports[-1] if ports and ports[-1].is_variadic else None


def definition_of(node: Any, opset: int, input_types: Sequence[Any]) -> Any:
    """The `FunctionProto` by which the standard defines a node with inputs of these `TypeProto`s, or None."""
    if (schema := _find(node.op_type, opset, node.domain)) is None:
        return None
    if versions := schema.context_dependent_function_opset_versions:
        arguments = node.SerializeToString(), [type.SerializeToString() for type in input_types]
        stored = schema.get_context_dependent_function_with_opset_version(max(opset, min(versions)), *arguments)
    elif versions := schema.function_opset_versions:
        stored = schema.get_function_with_opset_version(max(opset, min(versions)))
    else:
        return None
    function = proto.FunctionProto.FromString(stored)
    defaults = (attribute._default_value for attribute in schema.attributes.values())
    function.attribute_proto.extend(map(proto.AttributeProto.FromString, filter(None, defaults)))
    return function if function.node else None


def _find(op_type: str, opset: int, domain: str) -> Any:
    try:
        return _definitions.get_schema(op_type, opset, "" if dialect_of(domain) == STANDARD_DOMAIN else domain)
    except _definitions.SchemaError:
        return None


def _port(formal: Any) -> Port:
    option = formal.option.name
    return Port(formal.name, formal.type_str, frozenset(formal.types), option == "Optional", option == "Variadic")


@cache
def _type_name(dtype: DType) -> str:
    return f"tensor({proto.TensorProto.DataType.Name(code_of(dtype)).lower()})"
