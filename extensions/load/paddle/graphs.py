"""Turns a program into a source graph, in which each write to a variable makes a new value."""

from collections.abc import Mapping, Sequence
from typing import Any

from mo.plugin import Constant, Context, Error, Graph, TensorType, Value

from .program import Block, Call, Operand, Program, Step


def build_graph(context: Context, program: Program, weights: Mapping[str, Constant]) -> Graph:
    scope = _Scope(context, program)
    graph = scope.graph
    inputs = {name: graph.add_input(name, type) for name, type in program.inputs.items()}
    stored = {name: graph.add_const(name, constant) for name, constant in weights.items() if name not in inputs}
    scope.values |= inputs | stored
    scope.add(program.main)
    for name, weight in stored.items():
        if weight.uses and scope.values[name] is not weight:
            raise Error(f"The model changes its weight '{name}', and so keeps a state between runs. mo keeps none.")
    # A name stands for the last value of its variable, but an input keeps its own.
    for name, value in scope.values.items():
        if name not in inputs:
            value.names.append(name)
    for name, variable in program.outputs.items():
        value = scope.read(variable, f"The output '{name}'")
        if name in inputs and value is not inputs[name]:
            raise Error(f"The model overwrites its input '{name}', and has an output of that name.")
        graph.add_output(name, value)
        if name not in value.names:
            value.names.append(name)
    return graph


class _Scope:
    """A graph under construction, and the value that each variable has so far."""

    def __init__(self, context: Context, program: Program) -> None:
        self.context, self.program = context, program
        self.graph = Graph(context)
        self.values: dict[str, Value] = {}

    def read(self, variable: str, reader: str) -> Value:
        if variable not in self.values:
            raise Error(f"{reader} reads '{variable}', which nothing before it produces.")
        return self.values[variable]

    def add(self, block: Block) -> None:
        for step in block.steps:
            operands = [self._operand(step, operand) for operand in step.operands]
            if step.blocks:
                self._add_with_bodies(step, operands)
            else:
                self._add_node(step, operands)

    def _operand(self, step: Step, operand: Operand) -> Any:
        if isinstance(operand, list):
            return [self._operand(step, name) for name in operand]
        if isinstance(operand, Constant):
            return self.graph.add_const(f"{step.name}/attribute", operand)
        return None if operand is None else self.read(operand, f"Node '{step.name}'")

    def _add_with_bodies(self, step: Step, operands: Sequence[Any]) -> None:
        """The node takes the condition, and a list that each body takes too: its own operands, the outer variables
        that are written to, then those that are only read. Those that are written to are also its last outputs."""
        uses = [block.outer_variables() for block in step.blocks]
        written = list(dict.fromkeys(name for each in uses for name, writes in each.items() if writes))
        outer = list(dict.fromkeys([*written, *(name for each in uses for name in each)]))
        bodies = {f"body{index}": self._body(step, block, outer, written) for index, block in enumerate(step.blocks)}
        step = step._replace(attrs=step.attrs | bodies, results=[*step.results, *((x, TensorType()) for x in written)])
        self._add_node(step, [operands[0], [*operands[1:], *map(self.values.get, outer)]], tuple(bodies))

    def _body(self, step: Step, block: Block, outer: Sequence[str], written: Sequence[str]) -> Graph:
        body = _Scope(self.context, self.program)
        body.values = {name: body.graph.add_input(name, TensorType()) for name in (*block.parameters, *outer)}
        body.add(block)
        for index, name in enumerate((*block.results, *written)):
            body.graph.add_output(f"output{index}", body.read(name, f"A body of '{step.name}'"))
        body.graph.prune()
        return body.graph

    def _add_node(self, step: Step, operands: Sequence[Any], body_keys: tuple[str, ...] = ()) -> None:
        inputs: list[Value] = []

        def port(operand: Any) -> Any:
            if isinstance(operand, Value):
                inputs.append(operand)
                return len(inputs) - 1
            return operand and tuple(map(port, operand))

        op = Call(
            dialect=self.program.dialect,
            version=self.program.version,
            op_type=step.kind,
            attrs=step.attrs,
            ports=tuple(map(port, operands)),
            declared=tuple(type for _, type in step.results),
            body_keys=body_keys,
            message=step.message,
        )
        node = self.graph.add(step.name, op, inputs, [TensorType()] * len(step.results))
        self.values |= {name: value for (name, _), value in zip(step.results, node.outputs) if name}
