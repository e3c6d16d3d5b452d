"""Lists the nodes of a graph or a function, with each call replaced by the nodes of what it calls."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mo.plugin import MOST_NESTING, Error
from mo.toolkit import walk

from .ports import NAMED_OUTPUTS

MOST_EXPANDED_NODES = 1_000_000
_CALLS = ("PartitionedCall", "StatefulPartitionedCall")


class Port(NamedTuple):
    node: str
    number: int = 0

    @classmethod
    def named(cls, name: str) -> Port:
        node, _, number = name.rpartition(":")
        return cls(node, int(number)) if node and number.isdecimal() else cls(name)


class Node(NamedTuple):
    """`controls` are the nodes that must run first."""

    id: str
    op_type: str
    inputs: Sequence[Port]
    controls: Sequence[str]
    message: Any


class Library:
    """A graph's functions."""

    def __init__(self, graph: Any) -> None:
        self.functions = {function.signature.name: function for function in graph.library.function}
        self._sizes: dict[str, int] = {}
        if self.functions and self._size(graph.node, 0) - len(graph.node) > MOST_EXPANDED_NODES:
            raise Error(f"The model's function calls expand to more than {MOST_EXPANDED_NODES:,} nodes.")

    def function(self, name: str) -> Any:
        if name not in self.functions:
            raise Error(f"The model calls the function '{name}', but does not hold it.")
        return self.functions[name]

    def graph_nodes(self, messages: Iterable[Any]) -> dict[str, Node]:
        """A node within a call is named `call/node`. The call itself remains as an IdentityN of its results."""
        return _by_id(node for message in messages for node in self._expand(message, _Scope()))

    def function_nodes(self, name: str, prefix: str) -> tuple[dict[str, Node], list[Port]]:
        """The nodes of a function and its results. Its arguments are read as nodes of their names."""
        function = self.function(name)
        scope = _FunctionScope(function, prefix, [Port(argument.name) for argument in function.signature.input_arg])
        return _by_id(node for message in function.node_def for node in self._expand(message, scope)), scope.results()

    def _expand(self, message: Any, scope: _Scope, inherited: Sequence[str] = ()) -> Iterator[Node]:
        id = scope.prefix + message.name
        inputs = [scope.port(name) for name in message.input if name[:1] != "^"]
        controls = [*inherited, *(scope.port(name[1:]).node for name in message.input if name[:1] == "^")]
        if message.op not in _CALLS and message.op not in self.functions:
            yield Node(id, message.op, inputs, controls, message)
            return
        function = self.function(message.attr["f"].func.name if message.op in _CALLS else message.op)
        inner = _FunctionScope(function, f"{id}/", inputs)
        for part in function.node_def:
            yield from self._expand(part, inner, controls)
        effects = [inner.prefix + name for name in sorted(function.control_ret.values())]
        yield Node(id, "IdentityN", inner.results(), [*controls, *effects], message)

    def _size(self, messages: Sequence[Any], depth: int) -> int:
        """How many nodes these stand for, with all their calls and bodies written out."""
        if depth > MOST_NESTING:
            raise Error(f"The model's functions call themselves, or nest more than {MOST_NESTING} deep.")
        size = len(messages)
        for message in messages:
            for name in (message.op, *(name for value in message.attr.values() for name in function_names(value))):
                if name in self.functions and name not in self._sizes:
                    self._sizes[name] = self._size(self.functions[name].node_def, depth + 1)
                size += self._sizes.get(name, 0)
        return size


def function_names(attribute: Any) -> list[str]:
    return [attribute.func.name] if attribute.HasField("func") else [each.name for each in attribute.list.func]


def _by_id(nodes: Iterable[Node]) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for node in nodes:
        if found.setdefault(node.id, node) is not node:
            raise Error(f"The model has two nodes named '{node.id}'.")
    return found


class _Scope:
    """A graph, whose inputs read `node:port`."""

    prefix = ""

    def port(self, name: str) -> Port:
        return Port.named(name)


class _FunctionScope(_Scope):
    """A function, whose inputs read `argument` or `node:output_name:index`."""

    def __init__(self, function: Any, prefix: str, arguments: Sequence[Port]) -> None:
        names = [argument.name for argument in function.signature.input_arg]
        if len(names) != len(arguments):
            raise Error(f"Node '{prefix[:-1]}' has {len(arguments)} inputs, but its function takes {len(names)}.")
        self.function, self.prefix, self.arguments = function, prefix, dict(zip(names, arguments))
        self.op_types = {message.name: message.op for message in function.node_def}
        self.outputs_met: dict[str, list[str]] = {}

    def results(self) -> list[Port]:
        return [self.port(self.function.ret[result.name]) for result in self.function.signature.output_arg]

    def port(self, name: str) -> Port:
        node, _, rest = name.partition(":")
        if node in self.arguments and (not rest or node not in self.op_types):
            return self.arguments[node]
        output, _, index = rest.partition(":")
        # An op that is not listed has one output name, or is unknown, and then any order serves.
        outputs = NAMED_OUTPUTS.get(self.op_types.get(node, "")) or self.outputs_met.setdefault(node, [])
        if output and output not in outputs and node in self.outputs_met:
            outputs.append(output)
        return Port(self.prefix + node, outputs.index(output) + int(index or 0) if output else 0)


def upstream(nodes: dict[str, Node], roots: Iterable[str]) -> dict[str, Node]:
    """These nodes and all that must run before them, in their original order."""

    def sources(id: str) -> list[str]:
        return [*(port.node for port in node.inputs), *node.controls] if (node := nodes.get(id)) else []

    found = set(walk(roots, sources))
    return {id: node for id, node in nodes.items() if id in found}
