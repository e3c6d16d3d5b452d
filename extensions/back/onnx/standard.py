"""Writes the ops that have the form of the newest ONNX op, by comparing each with its schema in the chosen opset."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

from mo.plugin import Context, Operation, Unsupported, Value

from ...formats.onnx import NEWEST_MEANING_SINCE, proto
from ...formats.onnx_schemas import NEWEST_OPSET, Port, Schema, port_at, schema_of, standard_op_types
from .kernels import MISSING_SINCE, has_kernel
from .node import Node, onnx
from .opsets import opset_of

T = TypeVar("T")

# Schemas do not list the choices of an attribute. These were added later than their attribute.
_CHOICES_SINCE = {
    ("Pad", "mode", "wrap"): 19,
    ("Resize", "coordinate_transformation_mode", "half_pixel_symmetric"): 19,
    **{
        (op, "reduction", choice): since
        for op in ("ScatterElements", "ScatterND")
        for choice, since in {"max": 18, "min": 18, "mean": 29}.items()
    },
}


@onnx.writes(*standard_op_types())
def standard(node: Operation, *inputs: Value | None, context: Context) -> Node:
    op, opset = node.op, opset_of(context)
    if not op.standard:
        raise Unsupported
    runs = has_kernel(op.kind, node.output.dtype) and opset < MISSING_SINCE.get(op.kind, NEWEST_OPSET + 1)
    if not runs and hasattr(op, "expand"):
        raise Unsupported(f"ONNX Runtime cannot compute it for {node.output.dtype} in opset {opset}")
    return naming_the_opset_needed(partial(_spell, node), opset)


def naming_the_opset_needed(spell: Callable[[int], T], opset: int) -> T:
    """`spell(opset)`. If that refuses, the refusal also names the first newer opset for which it would not."""
    try:
        return spell(opset)
    except Unsupported as error:
        for newer in range(opset + 1, NEWEST_OPSET + 1):
            try:
                spell(newer)
            except Unsupported:
                continue
            raise Unsupported(f"{error}, so it needs --opset {newer} or newer") from error
        raise


def check(node: Node, outputs: Sequence[Value], opset: int) -> Node:
    """Returns the node if the opset has it in this form, and for these element types."""
    schema = _schema(node.op_type, opset)
    for name, value in node.attributes.items():
        if name not in schema.attributes:
            raise Unsupported(f"opset {opset} lacks its attribute '{name}'")
        if isinstance(value, str) and opset < _CHOICES_SINCE.get((node.op_type, name, value), 0):
            raise Unsupported(f"opset {opset} lacks its {name} '{value}'")
    if missing := schema.required - set(node.attributes):
        raise Unsupported(f"opset {opset} needs its attribute '{min(missing)}'")
    _check_ports("input", schema.inputs, node.inputs, opset)
    _check_ports("output", schema.outputs, [value if value.uses else None for value in outputs], opset)
    return node


def _check_ports(side: str, ports: Sequence[Port], values: Sequence[Value | None], opset: int) -> None:
    for index, value in enumerate(values):
        if value is None:
            continue
        if (port := port_at(ports, index)) is None:
            raise Unsupported(f"opset {opset} lacks its {side} {index}")
        if not port.takes(value.dtype):
            raise Unsupported(f"in opset {opset} its {side} '{port.name}' cannot be {value.type.dtype_name}")


def _schema(op_type: str, opset: int) -> Schema:
    if (schema := schema_of(op_type, opset)) is None:
        raise Unsupported(f"opset {opset} lacks it")
    return schema


def _spell(node: Operation, opset: int) -> Node:
    op, schema = node.op, _schema(node.op.kind, opset)
    stated = {name: value for name, value in op.attributes.items() if value is not None}
    attributes = {
        name: value for name, value in stated.items() if name in schema.required or value != op.defaults[name]
    }
    inputs = list(node.inputs)
    # Many an operand began as an attribute of the same name.
    for index, (port, value) in enumerate(zip(_schema(op.kind, NEWEST_OPSET).inputs, node.inputs)):
        if value is not None and index >= len(schema.inputs) and port.name in schema.attributes:
            if not value.is_constant:
                raise Unsupported(f"in opset {opset} its '{port.name}' must be constant")
            is_list = schema.attributes[port.name] == proto.AttributeProto.INTS
            if numbers := value.ints:
                attributes[port.name] = numbers if is_list else numbers[0]
            inputs[index] = None
    if opset < NEWEST_MEANING_SINCE.get(op.kind, 0):
        if op.kind not in _OLDER_MEANINGS:
            raise Unsupported(f"it has another meaning in opset {opset}")
        attributes = _OLDER_MEANINGS[op.kind](node, attributes, opset)
    return check(Node(op.kind, inputs, attributes), node.outputs, opset)


def _older_dft(node: Operation, attributes: dict[str, Any], opset: int) -> dict[str, Any]:
    return attributes | {"axis": attributes.get("axis", -2) % node.operands[0].rank}


def _older_grid_sample(node: Operation, attributes: dict[str, Any], opset: int) -> dict[str, Any]:
    if node.operands[0].rank != 4:
        raise Unsupported(f"in opset {opset} it only takes images")
    return attributes | {"mode": {"linear": "bilinear", "cubic": "bicubic"}.get(node.op.mode, node.op.mode)}


def _older_roi_align(node: Operation, attributes: dict[str, Any], opset: int) -> dict[str, Any]:
    if attributes.pop("coordinate_transformation_mode", None) != "output_half_pixel":
        raise Unsupported(f"opset {opset} cannot shift its boxes by half a pixel")
    return attributes


_OLDER_MEANINGS = {"DFT": _older_dft, "GridSample": _older_grid_sample, "RoiAlign": _older_roi_align}
