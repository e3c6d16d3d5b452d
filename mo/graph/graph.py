"""The graph: operations with ordered ports, which NetworkX sees as a multigraph."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, NoReturn

import networkx as nx

from mo.graph import adjacency
from mo.graph.constants import Constant
from mo.graph.context import GraphContext
from mo.graph.op import Op
from mo.graph.operation import Lineage, Operation, Value
from mo.graph.structure import ConstOp, Parameter, Result
from mo.graph.types import TensorType
from mo.utils.error import Error
from mo.utils.text import byte_size, printable

if TYPE_CHECKING:
    _MultiDiGraph = nx.MultiDiGraph[str]
else:
    _MultiDiGraph = nx.MultiDiGraph

# The old Model Optimizer's plugins import its view of a graph from here.
_OLD_VIEW = {"Connection": "connection", "Port": "port", "Node": "node", "rename_node": "node", "rename_nodes": "node"}
__all__ = ["Graph"]
__all__ += _OLD_VIEW


def __getattr__(name: str) -> Any:
    if name not in _OLD_VIEW:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(f"mo.legacy.{_OLD_VIEW[name]}"), name)


class Graph(_MultiDiGraph):
    """A model, or the body of a control-flow op.

    To NetworkX it has one node per operation, keyed by id, and one edge per input, keyed by the input's port. That
    view is read-only: change the graph through the methods here.
    """

    def __init__(self, context: GraphContext | None = None) -> None:
        super().__init__()
        if context is not None:  # NetworkX makes its read-only views without arguments
            self.context = context
        self.operations: dict[str, Operation] = {}
        self._node = adjacency.ById(self.operations, adjacency.marks)
        self._succ = adjacency.ById(self.operations, adjacency.successors)
        self._pred = adjacency.ById(self.operations, adjacency.predecessors)
        self.parameters: list[Operation[Parameter]] = []
        self.results: list[Operation[Result]] = []
        self.revision = 0
        # The phase of the plugin's pass that is running.
        self.stage: str | None = None
        self._order: tuple[int, list[Operation]] = (0, [])
        self._bodies: tuple[int, list[Graph]] = (0, [])
        self._suffixes: Counter[str] = Counter()

    @property
    def inputs(self) -> list[Value]:
        return [parameter.output for parameter in self.parameters]

    @property
    def outputs(self) -> list[Value]:
        return [value for result in self.results for value in result.operands]

    @property
    def output_names(self) -> list[str]:
        return [result.op.name for result in self.results]

    def holds(self, operation: Operation) -> bool:
        return self.operations.get(operation.id) is operation

    def get_op_nodes(self, **attributes: Any) -> list[Any]:
        """The old view's `Node` for each operation that has these attributes."""
        return list(import_module("mo.legacy.node").op_nodes(self, attributes))

    def unique_id(self, prefix: str = "") -> str:
        candidate = prefix
        while not candidate or candidate in self.operations:
            self._suffixes[prefix] += 1
            candidate = f"{prefix}_{self._suffixes[prefix]}"
        return candidate

    def add(
        self,
        name: str,
        op: Op,
        inputs: Sequence[Value | None] = (),
        types: Sequence[TensorType] = (),
        lineage: Lineage | None = None,
    ) -> Operation:
        """Adds a node as given, without inference. A taken name is made unique."""
        operation: Operation = Operation(self.unique_id(name), op, name if lineage is None else lineage)
        operation.outputs = [Value(operation, index, type) for index, type in enumerate(types)]
        self.operations[operation.id] = operation
        self.revision += 1
        _connect(operation, inputs)
        if isinstance(op, Parameter):
            self.parameters.append(operation)
        elif isinstance(op, Result):
            self.results.append(operation)
        return operation

    def add_input(self, name: str, type: TensorType, *, tensor: str | None = None, optional: bool = False) -> Value:
        """Adds an input node. Its tensor has the node's name, unless `tensor` gives another."""
        value = self.add(name, Parameter(type=type, optional=optional), (), [type]).output
        value.names.append(tensor or name)
        return value

    def add_const(self, name: str, constant: Constant, lineage: Lineage | None = None) -> Value:
        return self.add(name, ConstOp(constant=constant), (), [TensorType.of(constant)], lineage).output

    def add_output(self, name: str, value: Value) -> Operation[Result]:
        return self.add(f"{name}/sink", Result(name=name), [value], lineage=())

    def set_input(self, operation: Operation, port: int, value: Value | None) -> None:
        """Connects an input port, or with None disconnects it."""
        operation.inputs += [None] * (port + 1 - len(operation.inputs))
        if (old := operation.inputs[port]) is not None:
            del old.uses[operation, port]
        operation.inputs[port] = value
        if value is not None:
            value.uses[operation, port] = None
        self.revision += 1

    def set_inputs(self, operation: Operation, values: Sequence[Value | None]) -> None:
        for port, old in enumerate(operation.inputs):
            if old is not None:
                del old.uses[operation, port]
        _connect(operation, values)
        self.revision += 1

    def set_op(self, operation: Operation, op: Op) -> None:
        """Changes what a node computes. The caller sees to it that the output types still hold."""
        operation.op = op
        self.revision += 1

    def set_input_type(self, value: Value, type: TensorType) -> None:
        """Gives an input another type. Types further on stay as they are until the graph is translated."""
        value.type = type
        self.set_op(value.producer, value.producer.op.replace(type=type))

    def replace(self, old: Value, new: Value, *, except_in: Iterable[Operation] = ()) -> None:
        """Moves the consumers and the names of `old` to `new`."""
        if old is new:
            return
        kept = set(except_in)
        for consumer, port in list(old.uses):
            if consumer not in kept:
                self.set_input(consumer, port, new)
        if not isinstance(old.producer.op, Parameter):  # an input's name is part of the interface
            new.names += old.names
            old.names = []

    def rename(self, operation: Operation, name: str) -> None:
        del self.operations[operation.id]
        operation.id = self.unique_id(name)
        self.operations[operation.id] = operation

    def remove(self, operation: Operation) -> None:
        """Removes a node. Whatever still reads it is left with an omitted input."""
        for value in operation.outputs:
            for consumer, port in list(value.uses):
                self.set_input(consumer, port, None)
        self.set_inputs(operation, ())
        del self.operations[operation.id]
        if isinstance(operation.op, Parameter):
            self.parameters.remove(operation)
        elif isinstance(operation.op, Result):
            self.results.remove(operation)

    def remove_unread(self, candidates: Iterable[Operation]) -> list[Value]:
        """Removes those that nothing reads, then what only they read. Returns the values that lost a consumer."""
        relieved: list[Value] = []
        pending = list(candidates)
        while pending:
            operation = pending.pop()
            if not operation.is_read and not _is_interface(operation) and self.holds(operation):
                operands = operation.operands
                self.remove(operation)
                relieved += operands
                pending += (value.producer for value in operands)
        return relieved

    def prune(self) -> None:
        """Removes every node that no output needs, dead cycles included."""
        live = self.ancestors(filter(_is_interface, (*self.parameters, *self.results)))
        for operation in [operation for operation in self.operations.values() if operation not in live]:
            self.remove(operation)

    def ancestors(self, operations: Iterable[Operation]) -> set[Operation]:
        """These operations and all that they depend on. NetworkX's search takes one node at a time."""
        pending = list(operations)
        found = set(pending)
        while pending:
            for value in pending.pop().inputs:
                if value is not None and value.producer not in found:
                    found.add(value.producer)
                    pending.append(value.producer)
        return found

    def ordered(self) -> list[Operation]:
        """Every operation after those that it reads. Do not change the list."""
        if self._order[0] != self.revision:
            self._order = self.revision, self._sort()
        return self._order[1]

    def _sort(self) -> list[Operation]:
        # Depth first, unlike NetworkX's sort: that keeps the source's order, and a weight next to its consumer.
        order: list[Operation] = []
        finished: dict[Operation, bool] = {}
        computing = [operation for operation in self.operations.values() if operation.inputs]
        for root in (*self.parameters, *computing, *self.operations.values()):
            if root in finished:
                continue
            finished[root] = False
            path = [(root, iter(root.inputs))]
            while path:
                for value in path[-1][1]:
                    if value is None or (state := finished.get(value.producer)):
                        continue
                    if state is False:
                        cycle = [edge[0] for edge in nx.find_cycle(self, value.producer.id)]
                        raise Error(f"The graph has a cycle: {' -> '.join([*cycle[:8], cycle[0]])}.")
                    finished[value.producer] = False
                    path.append((value.producer, iter(value.producer.inputs)))
                    break
                else:
                    order.append(path.pop()[0])
                    finished[order[-1]] = True
        return order

    def nested(self) -> Iterator[Graph]:
        """The bodies within this graph, innermost first, and then the graph itself."""
        if self._bodies[0] != self.revision:
            self._bodies = self.revision, [body for node in self.operations.values() for body in node.op.bodies]
        for body in self._bodies[1]:
            yield from body.nested()
        yield self

    def walk(self) -> Iterator[Operation]:
        """The operations of this graph and of its bodies."""
        return (operation for graph in self.nested() for operation in graph.operations.values())

    def copy(self, as_view: bool = False, *, context: GraphContext | None = None) -> Graph:
        """An independent graph that shares the numbers of its constants."""
        if as_view:
            self._refuse()
        twin = Graph(context or self.context)
        twin.graph.update(self.graph)
        twin._add_copies(self, context)
        return twin

    def take_nodes_of(self, other: Graph) -> None:
        """Takes the nodes of another graph in place of its own. What plugins noted on a node stays with its id."""
        marks = {id: operation.marks for id, operation in self.operations.items() if operation.marks}
        self.operations.clear()
        self._add_copies(other, None)
        nx.set_node_attributes(self, marks)

    def _add_copies(self, other: Graph, context: GraphContext | None) -> None:
        copy_body = partial(Graph.copy, context=context)
        for id, old in other.operations.items():
            op = old.op.with_bodies(copy_body)
            new = self.add(id, op, (), [value.type for value in old.outputs], old.lineage)
            new.marks = dict(old.marks) if old.marks else None
            for new_value, old_value in zip(new.outputs, old.outputs):
                new_value.names = list(old_value.names)
        for id, old in other.operations.items():
            sources = [value and self.operations[value.producer.id].outputs[value.index] for value in old.inputs]
            _connect(self.operations[id], sources)
        self.parameters = [self.operations[parameter.id] for parameter in other.parameters]
        self.results = [self.operations[result.id] for result in other.results]

    def check(self) -> None:
        """Raises if the operations, their uses and the NetworkX view disagree, here or in a body."""
        for graph in self.nested():
            operations = graph.operations.values()
            reads = {(v, node, port) for node in operations for port, v in enumerate(node.inputs) if v is not None}
            uses = {(value, *use) for node in operations for value in node.outputs for use in value.uses}
            edges = {(value.producer.id, node.id, port) for value, node, port in reads}
            boundary = {node for node in operations if isinstance(node.op, Parameter | Result)}
            for what, one, other in (
                ("nodes", {node.id for node in operations}, set(graph.nodes)),
                ("inputs and uses", reads, uses),
                ("inputs and edges", edges, set(graph.edges(keys=True))),
                ("inputs and outputs", boundary, {*graph.parameters, *graph.results}),
            ):
                if one != other:
                    raise Error(f"The graph is inconsistent in its {what}: {set(one).symmetric_difference(other)}")

    def remove_node(self, n: str) -> None:
        self.remove(self.operations[n])

    def remove_nodes_from(self, nodes: Iterable[str]) -> None:
        for id in list(nodes):
            if id in self.operations:
                self.remove_node(id)

    def _refuse(self, *arguments: Any, **keywords: Any) -> NoReturn:
        raise Error("NetworkX cannot keep ports in order. Change a Graph through a Builder, or its own methods.")

    add_node = add_nodes_from = add_edge = add_edges_from = add_weighted_edges_from = _refuse
    remove_edge = remove_edges_from = update = clear = clear_edges = _refuse

    def __str__(self) -> str:
        return "\n".join(map(repr, self.operations.values()))

    def __repr__(self) -> str:
        constants = {node.op.constant for node in self.walk() if isinstance(node.op, ConstOp)}
        count = sum(not isinstance(node.op, ConstOp | Parameter | Result) for node in self.walk())
        inputs = ", ".join(f"{x.name} {x.type}" for x in self.inputs)
        outputs = ", ".join(f"{name} {y.type}" for name, y in zip(self.output_names, self.outputs))
        size = byte_size(sum(constant.nbytes for constant in constants))
        return printable(f"<Graph ({inputs}) -> ({outputs}): {count:,} ops, {size} of weights>")


def _is_interface(operation: Operation) -> bool:
    return isinstance(operation.op, Result) or (isinstance(operation.op, Parameter) and not operation.op.optional)


def _connect(operation: Operation, inputs: Sequence[Value | None]) -> None:
    operation.inputs = list(inputs)
    for port, value in enumerate(inputs):
        if value is not None:
            value.uses[operation, port] = None
