"""What the table's entries return: one built-in operator, described."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mo.plugin import INT32, Context, Graph, Op, Operation, Table, Unsupported, Value
from mo.toolkit import Scaling, holds_floats, name_of

from ...formats.tflite import has_type
from .kernels import KERNELS

tflite = Table("tflite")

WORDS = np.iinfo(INT32)


class Scaled(NamedTuple):
    """An operand of integers that stand for real numbers."""

    value: Value
    scaling: Scaling


class Operator:
    """An input is a `Value`, a `Scaled` one, or numbers that become a constant: int32 unless they are a NumPy array.

    The keywords are the operator's options. It has the node's outputs, which `scaling` makes quantised ones. `version`
    is what its options and shapes call for; its types may call for more. `bodies` are given by the options that name
    them. `filter_axis` marks a layer whose second input is weights, with its output channels on that axis.
    """

    def __init__(
        self,
        name: str,
        /,
        *inputs: Any,
        version: int = 1,
        bodies: Mapping[str, Graph] | None = None,
        scaling: Scaling | None = None,
        filter_axis: int | None = None,
        **options: Any,
    ) -> None:
        self.name, self.inputs, self.options = name, list(inputs), options
        self.version, self.bodies, self.scaling, self.filter_axis = version, bodies or {}, scaling, filter_axis


def described(node: Operation, context: Context) -> Operator:
    """What the table says of a node. Raises `Unsupported` if it has no operator for it."""
    if (entry := context.registry.table("tflite").get(node.op.kind)) is None:
        raise Unsupported("TFLite has no such operator")
    operator: Operator = entry(node, context)
    return operator


def draft_of(node: Operation, context: Context) -> Operator | None:
    """The operator for a node, whether or not its kernel takes these types and ranks."""
    try:
        return described(node, context)
    except Unsupported:
        return None


def with_op(node: Operation, op: Op) -> Operation:
    """A stand-in with the node's operands and results."""
    stand_in: Operation = Operation(node.id, op, node.lineage)
    stand_in.inputs, stand_in.outputs = node.inputs, node.outputs
    return stand_in


def operator_of(node: Operation, context: Context) -> Operator:
    """The operator as it is written, at the version that its types need. Raises `Unsupported` if no kernel takes it."""
    operator, tensors = described(node, context), [*node.operands, *node.outputs]
    if any(x.type.dims is None for x in tensors):
        raise Unsupported("the rank of a tensor is not known")
    if odd := next((x for x in tensors if not has_type(x.dtype)), None):
        raise Unsupported(f"TFLite has no tensors of {odd.type.dtype_name or 'an unknown type'}")
    if (kernel := KERNELS.get(operator.name)) is None:
        return operator
    is_copy = operator.name == "MAXIMUM" and len(set(node.operands)) == 1
    if kernel.most_rank and not is_copy and max(x.rank for x in tensors) > kernel.most_rank:
        raise Unsupported(f"{operator.name} takes at most {kernel.most_rank} axes")
    x = node.operands[data_ports(node)[0]]
    scaled = any(isinstance(each, Scaled) and each.value is x for each in operator.inputs)
    for dtype in (x.dtype, node.output.dtype) if operator.name == "CAST" else (x.dtype,):
        if (version := kernel.version_for(dtype, scaled=scaled)) is None:
            raise Unsupported(f"{operator.name} does not take {name_of(dtype)}")
        operator.version = max(operator.version, version)
    return operator


def data_ports(node: Operation) -> list[int]:
    """The operands whose element type chooses the kernel. The others are indices, sizes and conditions."""
    present = {port: x for port, x in enumerate(node.inputs) if x is not None}
    alike = [port for port in present if port in (node.op.same_dtype or (0,))]
    return [port for port, x in present.items() if holds_floats(x)] if holds_floats(present[alike[0]]) else alike


def words(indices: Value) -> Any:
    """An operand that must be int32. `fit_element_types` sees to one that is computed."""
    return indices.array.astype(np.int64).clip(WORDS.min, WORDS.max).astype(INT32) if indices.is_constant else indices
