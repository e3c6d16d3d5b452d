"""Replaces each call of a function by the function's nodes, so that nothing further on need know of functions."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

from mo.plugin import Error
from mo.toolkit import Namespace

from ...formats.onnx import bodies_of, dialect_of, nested_nodes, opsets_of, proto, rename_tensors

MOST_NESTED_CALLS = 32
MOST_INLINED_NODES = 1_000_000


def name_of(node: Any) -> str:
    name: str = node.name or next(filter(None, node.output), node.op_type)
    return name


class Functions:
    def __init__(self, functions: Iterable[Any], graph: Any) -> None:
        """Refuses calls in `graph` that would never end, or that would make too many nodes."""
        self._functions = {(dialect_of(each.domain), each.name, each.overload): each for each in functions}
        self._graph = graph
        self._sizes: dict[int, int] = {}
        self._nodes_left = MOST_INLINED_NODES
        if self._functions and self._size(graph.node, ()) > MOST_INLINED_NODES + len(graph.node):
            raise _too_many_nodes()

    def inlined(self, nodes: Iterable[Any], opsets: Mapping[str, int]) -> Iterator[tuple[Any, Mapping[str, int]]]:
        """The nodes with no call left among them, each with the opsets that it is written for."""
        for node in nodes:
            if (function := self._called_by(node)) is None:
                yield node, opsets
            else:
                yield from self.inlined(self._instance(function, node), {**opsets, **opsets_of(function)})

    def _called_by(self, node: Any) -> Any:
        return self._functions.get((dialect_of(node.domain), node.op_type, node.overload)) if self._functions else None

    def _size(self, nodes: Iterable[Any], callers: tuple[Any, ...]) -> int:
        total = 0
        for function in map(self._called_by, nested_nodes(nodes)):
            if function is not None and id(function) not in self._sizes:
                if any(function is caller for caller in callers):
                    raise Error(f"The function '{function.name}' calls itself.")
                if len(callers) >= MOST_NESTED_CALLS:
                    raise Error(f"The model's functions call each other more than {MOST_NESTED_CALLS} deep.")
                self._sizes[id(function)] = self._size(function.node, (*callers, function))
            total += 1 + self._sizes.get(id(function), 0)
        return total

    @cached_property
    def _namespace(self) -> Namespace:
        nodes = list(nested_nodes(self._graph.node))
        graphs = [self._graph, *(body for node in nodes for body in bodies_of(node))]
        declared = (named.name for graph in graphs for named in (*graph.input, *graph.initializer))
        return Namespace([*declared, *(name for node in nodes for name in node.output)])

    def _instance(self, function: Any, call: Any) -> list[Any]:
        """A copy of the function's nodes, in the caller's names and with its attributes."""
        if len(call.input) > len(function.input) or len(call.output) > len(function.output):
            raise Error(f"Node '{name_of(call)}' has more inputs or outputs than the function '{function.name}'.")
        prefix = name_of(call)
        bound = dict.fromkeys(function.input, "") | dict(zip(function.input, call.input))
        aliases = []
        for formal, actual in zip(function.output, call.output):
            if actual and bound.setdefault(formal, actual) != actual:  # it returns an input, or one tensor twice
                aliases.append(proto.NodeProto(op_type="Identity", input=[bound[formal]], output=[actual]))
        local = cache(lambda name: self._namespace.claim(f"{prefix}/{name}"))
        nodes = list(proto.GraphProto(node=function.node).node)
        for node in nodes:
            node.name = f"{prefix}/{name_of(node)}"
            rename_tensors(node, lambda name: bound[name] if name in bound else local(name))
        given = {attribute.name: attribute for attribute in (*function.attribute_proto, *call.attribute)}
        for node in list(nested_nodes(nodes)):
            _resolve_references(node, given)
        # Graphs that are passed as attributes multiply in a way that `_size` does not see.
        self._nodes_left -= sum(1 for _ in nested_nodes(nodes))
        if self._nodes_left < 0:
            raise _too_many_nodes()
        return [*nodes, *aliases]


def _resolve_references(node: Any, given: Mapping[str, Any]) -> None:
    for index in reversed(range(len(node.attribute))):
        attribute = node.attribute[index]
        if attribute.ref_attr_name in given:
            name = attribute.name
            attribute.CopyFrom(given[attribute.ref_attr_name])
            attribute.name = name
        elif attribute.ref_attr_name:
            del node.attribute[index]


def _too_many_nodes() -> Error:
    return Error(f"The model's functions expand to more than {MOST_INLINED_NODES:,} nodes.")
