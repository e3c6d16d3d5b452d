"""Turns a subgraph, and those that it calls, into a source graph."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mo.plugin import MOST_NESTING, Context, Error, Graph, Unsupported, Value

from ...formats.flatbuffer import Record
from .model import Entry, Model
from .operators import FLEX, FlexOperator, Operator, builtin_options, custom_options, flex_attributes
from .tensors import Tensor, TensorReader

# A subgraph is read anew for each node that calls it.
MOST_NODES = 300_000

_OMITTED = -1
# By the option that holds a subgraph's index, the attribute that holds its graph.
_BODIES = {"cond_subgraph": "cond", "body_subgraph": "body", "subgraph": "decomposition"}
_BODIES |= {"then_subgraph": "then_branch", "else_subgraph": "else_branch"}


class SubgraphReader:
    """A node has the name of its first output. Within a body, tensors have no names, as no cut can lie there."""

    def __init__(self, context: Context, model: Model, entry: Entry, caller: SubgraphReader | None = None) -> None:
        self.context, self.model, self.entry = context, model, entry
        self.depth: int = caller.depth + 1 if caller else 0
        self.root: SubgraphReader = caller.root if caller else self
        self.size_of_bodies = 0
        subgraph = model.subgraph(entry.subgraph)
        self.operators, self.tensors = subgraph["operators"], TensorReader(model, subgraph["tensors"])
        self.graph = Graph(context)
        self.values: dict[int, Value] = {}
        self.states_read: set[int] = set()

    def read(self) -> Graph:
        for name, index in self.entry.inputs:
            self.values[index] = self.graph.add_input(name, self.tensors.type(index))
            self._add_own_name(index)
        for position, operator in enumerate(self.operators):
            self._add_operator(position, operator)
        for name, index in self.entry.outputs:
            self.graph.add_output(name, self._find(index))
            self._add_own_name(index)
        if not self.depth and not self.graph.results:
            raise Error("The model has no outputs.")
        return self.graph

    def _name(self, index: int) -> str:
        self.tensors.record(index)
        return self.entry.names[index]

    def _add_own_name(self, index: int) -> None:
        """A tensor that goes by a signature's key can still be named as viewers show it."""
        own, names = self.tensors.record(index)["name"], self.values[index].names
        if own and not self.depth and own not in names and own not in self.entry.names:
            names.append(own)

    def _define(self, index: int, value: Value) -> Value:
        if index in self.values:
            raise Error(f"The model writes the tensor '{self._name(index)}' twice, or reads it before it is written.")
        self.values[index] = value
        value.names = [] if self.depth else [self._name(index)]
        return value

    def _find(self, index: int) -> Value:
        if index in self.values:
            return self.values[index]
        name = self._name(index)
        if self.tensors.record(index)["is_variable"]:
            return self._unreadable(index, "it holds state, which only a fused LSTM outside of loops may have")
        if not self.tensors.is_constant(index):
            raise Error(f"The model reads the tensor '{name}', which nothing has produced.")
        with _reading(f"tensor '{name}'"):
            try:
                self.tensors.quantization(index)
                constant = self.tensors.constant(index)
            except Unsupported as error:
                return self._unreadable(index, str(error))
        return self._define(index, self.graph.add_const(name, constant))

    def _unreadable(self, index: int, reason: str) -> Value:
        """A node that is refused if an output needs it."""
        op = Operator(op_type="TENSOR", attrs={}, declared=(self.tensors.type(index),), remark=reason)
        return self._define(index, self.graph.add(self._name(index), op).port(0))

    def _operand(self, index: int) -> Value | None:
        """State is zero for the first node that reads it, which gets it as an omitted input."""
        if index == _OMITTED:
            return None
        is_state = self.tensors.record(index)["is_variable"] and not self.tensors.is_constant(index)
        if is_state and not self.depth and index not in self.states_read and index not in self.values:
            self.states_read.add(index)
            return None
        return self._find(index)

    def _described(self, index: int) -> Tensor:
        type = self.tensors.type(index)
        if index in self.values and self.values[index].producer.kind == "TENSOR":
            return Tensor(type)
        with _reading(f"tensor '{self._name(index)}'"):
            return Tensor(type, self.tensors.quantization(index))

    def _add_operator(self, position: int, operator: Record) -> None:
        inputs, outputs = operator["inputs"].tolist(), operator["outputs"].tolist()
        op_type, code = self.model.op_type(operator), self.model.code_of(operator)
        name = self._name(outputs[0]) if outputs else f"{op_type}_{position}"
        operands, results = list(map(self._operand, inputs)), tuple(map(self._described, outputs))
        fields: dict[str, Any] = {
            "version": code["version"],
            "operands": tuple(None if index == _OMITTED else self._described(index) for index in inputs),
            "results": results,
            "declared": tuple(tensor.type for tensor in results),
            "message": lambda: operator,
        }
        with _reading(f"node '{name}'"):
            data = self.model.bytes_at(self.model.custom_options_of(operator))
            if op_type != code["custom_code"]:
                op = Operator(op_type=op_type, attrs=builtin_options(op_type, operator), **fields)
            elif op_type.startswith(FLEX):
                op = FlexOperator(name=op_type.removeprefix(FLEX), attrs=flex_attributes(data), **fields)
            else:
                op = Operator(op_type=op_type, attrs=custom_options(op_type, data), **fields)
        node = self.graph.add(name, op if op_type == code["custom_code"] else self._with_bodies(name, op), operands)
        for port, index in enumerate(outputs):
            self._define(index, node.port(port))

    def _with_bodies(self, name: str, op: Operator) -> Operator:
        called = {key: op.attrs[option] for option, key in _BODIES.items() if option in op.attrs}
        bodies = {key: self._body(index, f"{name}/{key}") for key, index in called.items()}
        others = {option: value for option, value in op.attrs.items() if option not in _BODIES}
        return op.replace(attrs=others | bodies, body_keys=tuple(bodies)) if bodies else op

    def _body(self, index: int, prefix: str) -> Graph:
        subgraph = self.model.subgraph(index)
        if self.depth >= MOST_NESTING:
            raise Error(f"The model's subgraphs call themselves, or nest more than {MOST_NESTING} deep.")
        self.root.size_of_bodies += 1 + len(subgraph["tensors"]) + len(subgraph["operators"])
        if self.root.size_of_bodies > MOST_NODES:
            raise Error(f"The model's calls of subgraphs expand to more than {MOST_NODES:,} nodes and tensors.")
        names = [f"{prefix}/{tensor['name'] or position}" for position, tensor in enumerate(subgraph["tensors"])]
        inputs, outputs = (
            [(f"{prefix}/{side}_{port}", tensor) for port, tensor in enumerate(subgraph[f"{side}s"].tolist())]
            for side in ("input", "output")
        )
        return SubgraphReader(self.context, self.model, Entry(index, inputs, outputs, names), self).read()


@contextmanager
def _reading(what: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise Error(f"Cannot read the {what}: {str(error).rstrip('.')}.") from error
