"""Finds what a name in `--input` or `--output` points at."""

from typing import NamedTuple

from mo.context import context_of
from mo.graph.graph import Graph
from mo.graph.op import MOST_OUTPUTS
from mo.graph.operation import Operation, Value
from mo.graph.structure import Result
from mo.utils.error import Error
from mo.utils.text import did_you_mean, shortened


class CutPoint(NamedTuple):
    """A tensor, or with `use` only its way into one input port."""

    value: Value
    use: tuple[Operation, int] | None = None


class CutPoints:
    def __init__(self, graph: Graph) -> None:
        self.nodes = {id: node for id, node in graph.operations.items() if not isinstance(node.op, Result)}
        self.tensors = context_of(graph).source.loader.tensor_names(graph) | dict(
            zip(graph.output_names, graph.outputs)
        )
        self.tensors |= {value.name: value for value in graph.inputs}

    def input(self, name: str) -> CutPoint:
        """A name that only a node bears cuts before that node."""
        if name in self.tensors or name not in self.nodes:
            return self._tensor_or_port(name)
        node = self.nodes[name]
        fed = [(port, value) for port, value in enumerate(node.inputs) if value and not value.is_constant]
        if not node.inputs:
            return CutPoint(node.port(0))
        if len(fed) != 1:
            raise Error(f"Node '{name}' has {len(fed)} computed inputs. Name the one to cut, as in '0:{name}'.")
        return CutPoint(fed[0][1], (node, fed[0][0]))

    def output(self, name: str) -> list[Value]:
        """A name that only a node bears stands for all its outputs."""
        if name in self.tensors or name not in self.nodes:
            return [self._tensor_or_port(name).value]
        return [value for value in self.nodes[name].outputs if value.names] or [self.nodes[name].port(0)]

    def _tensor_or_port(self, name: str) -> CutPoint:
        if name in self.tensors:
            return CutPoint(self.tensors[name])
        id, _, port = name.rpartition(":")
        if port.isdecimal() and id in self.nodes and int(port) < MOST_OUTPUTS:
            return CutPoint(self.nodes[id].port(int(port)))
        port, _, id = name.partition(":")
        if port.isdecimal() and id in self.nodes:
            node = self.nodes[id]
            if int(port) >= len(node.inputs) or (value := node.inputs[int(port)]) is None:
                raise Error(f"Node '{id}' has no input {port}.")
            return CutPoint(value, (node, int(port)))
        hint = did_you_mean(name, [*self.tensors, *self.nodes])
        raise Error(f"The model has no tensor or node named '{shortened(name)}'.{hint}")
