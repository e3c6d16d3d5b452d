"""The old base class of ops, which describes a node as a dict of attributes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from mo.graph import op as op_set
from mo.graph.constants import Constant
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.structure import ConstOp, Result, SourceOp
from mo.graph.types import TensorType
from mo.legacy.attributes import OLD_BUILT_IN, OLD_CUSTOM, edits_of
from mo.legacy.editing import running
from mo.legacy.node import Node, Tensor
from mo.utils.error import Error
from mo.utils.modules import defined_in, is_built_in

Input = Node | Tensor | tuple[Node, int]

# The attribute under which a node keeps the `Op` that described it.
DESCRIBED_BY = "op_object"


class Op:
    """A subclass with an `infer` function among its attributes is a custom layer."""

    op: ClassVar[str | None] = None

    def __init__(
        self, graph: Graph, attrs1: Mapping[str, Any] | None = None, attrs2: Mapping[str, Any] | None = None
    ) -> None:
        self.graph = graph
        self.attrs: dict[str, Any] = {"version": "extension", **(attrs1 or {}), **(attrs2 or {})}

    def supported_attrs(self) -> Sequence[Any]:
        return []

    def backend_attrs(self) -> Sequence[Any]:
        """What the IR layer's `<data>` holds: `"key"`, `("name", "key")` or `("name", function of the node)`."""
        return self.supported_attrs()

    def create_node(self, inputs: Sequence[Input] | None = None, attrs: Mapping[str, Any] | None = None) -> Node:
        """An input is a node's first output, a node and a port, or a tensor. A taken name is made unique."""
        merged = {"op": self.op} | self.attrs | dict(attrs or {})
        values = list(map(_value_of, inputs or ()))
        name = str(merged.get("name") or merged["op"])
        operation = self.graph.add(name, self._as_op(merged, name, None), values)
        return self._finish(operation, merged)

    @classmethod
    def update_node_stat(cls, node: Node, attrs: Mapping[str, Any] | None = None) -> None:
        """Makes the node one of this op, in place."""
        described = cls(node.graph, attrs or {})
        merged = {"op": cls.op or node.op} | described.attrs
        for key in merged:
            edits_of(node.graph).get(node.operation, {}).pop(key, None)
        op = described._as_op(merged, node.id, node.operation.op)
        if isinstance(op, ConstOp):
            node.graph.set_inputs(node.operation, [])
        node.graph.set_op(node.operation, op)
        described._finish(node.operation, merged)

    @staticmethod
    def get_op_class_by_name(name: str) -> type[Op]:
        context = running.get()
        ours = defined_in(import_module("mo.legacy.ops"))
        for op in reversed([*ours, *context.registry.plugins(Op, f"front/{context.source.framework}")]):
            if isinstance(op, type) and issubclass(op, Op) and str(op.op).lower() == name.lower():
                return op
        raise Error(f"No old-style Op class has op = '{name}'.")

    def _as_op(self, attrs: Mapping[str, Any], name: str, before: op_set.Op | None) -> op_set.Op:
        ours = is_built_in(type(self)) and type(self) is not Op
        if ours and self.op == "Const":
            array = np.array(attrs["value"])
            return ConstOp(constant=Constant.of(array, np.float32 if array.dtype == np.float64 else None))
        if ours and self.op == "Result":
            return Result(name=name)
        attrs = {key: value for key, value in attrs.items() if key != "name"} | {DESCRIBED_BY: self}
        custom = "infer" in attrs and not ours
        op = SourceOp(dialect=OLD_CUSTOM if custom else OLD_BUILT_IN, op_type=str(attrs["op"]), attrs=attrs)
        return op.replace(message=before.message, declared=before.declared) if isinstance(before, SourceOp) else op

    def _finish(self, operation: Operation, attrs: Mapping[str, Any]) -> Node:
        if not isinstance(operation.op, Result):
            operation.port((attrs.get("out_ports_count") or 1) - 1)
        if isinstance(operation.op, ConstOp):
            operation.output.type = TensorType.of(operation.op.constant)
        operation.inputs += [None] * ((attrs.get("in_ports_count") or 0) - len(operation.inputs))
        edits_of(self.graph).setdefault(operation, {})  # so the graph is inferred again
        return Node(self.graph, operation.id)


def _value_of(input: Input) -> Value:
    if isinstance(input, Tensor):
        return input.tensor
    node, port = input if isinstance(input, tuple) else (input, 0)
    return node.operation.port(port)
