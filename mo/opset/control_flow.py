"""Ops with bodies. What a body reads from outside is an explicit operand, called a capture."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from typing import Any, Self

import numpy as np

from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, lowest, maximum, unknown
from mo.graph.graph import Graph
from mo.graph.inference import as_tuple
from mo.graph.interpreter import interpret
from mo.graph.op import Cost, Op, Retype
from mo.graph.structure import Parameter, Result
from mo.graph.types import INT64, TensorType
from mo.utils.error import NotKnown, ShapeError, Unsupported

MOST_INTERPRETED_STEPS = 100_000
# A loop's body is typed several times over, so the work grows exponentially with their nesting.
MOST_NESTED_LOOPS = 8

_TRUE = TensorType.holding(np.array(True))


def build_body(g: Builder, types: Sequence[TensorType], function: Callable[..., Any]) -> Graph:
    """The graph of `function(g, *inputs)` for inputs of these types, as a body for a node that `g` will add."""
    body = g.derived(Graph(g.graph.context), g.name, g.lineage)
    inputs = [
        body.graph.add_input(f"{g.name}/input_{port}", type.without_elements() if type.constant else type)
        for port, type in enumerate(types)
    ]
    arguments = [body.const(type.constant) if type.constant else x for x, type in zip(inputs, types)]
    for port, value in enumerate(as_tuple(function(body, *arguments))):
        body.graph.add_output(f"{g.name}/output_{port}", value)
    body.graph.prune()
    return body.graph


class If(Op):
    """Operands: the condition, then the captures. Both branches take all the captures as their inputs."""

    then_branch: Graph
    else_branch: Graph
    body_names = ("then_branch", "else_branch")
    standard = False
    foldable = False
    reads_weights = True

    def fit_bodies(self, retype: Retype, inputs: Sequence[Any]) -> Self:
        return self.with_bodies(lambda body: retype(body, inputs[1:]))

    def infer(self, condition: TensorType, *captures: TensorType) -> tuple[TensorType, ...]:
        if len(self.then_branch.outputs) != len(self.else_branch.outputs):
            raise ShapeError("its branches differ in their number of outputs")
        pairs = [(a.type, b.type) for a, b in zip(self.then_branch.outputs, self.else_branch.outputs)]
        if any(a.with_shape(None).contradicts(b) for a, b in pairs):
            raise ShapeError("its branches differ in their element types")
        return tuple(a.either(b) for a, b in pairs)

    def evaluate(self, condition: Array, *captures: Array) -> tuple[Array, ...]:
        return tuple(interpret(self.then_branch if condition.item() else self.else_branch, captures))

    def cost(self, *inputs: TensorType) -> Cost:
        """That of the dearer branch."""
        return Cost(*map(maximum, *map(_cost_of, self.bodies)))


class Loop(Op):
    """Runs its body while a condition holds, at most a given number of times.

    Operands: the trip count (no limit if omitted), the first condition (true if omitted), `carried` first values, the
    captures.
    The body's inputs: the step, the condition (so always true), the carried values, the captures.
    The body's outputs: the next condition, the next carried values, then values to collect.
    Outputs: the last carried values, then each collected value stacked over the steps.
    """

    body: Graph
    carried: int
    body_names = ("body",)
    standard = False
    foldable = False
    reads_weights = True

    def fit_bodies(self, retype: Retype, inputs: Sequence[Any]) -> Self:
        """Widens the carried types until a step no longer leads out of them."""
        if _nesting(self.body) >= MOST_NESTED_LOOPS:
            raise Unsupported(f"loops nest more than {MOST_NESTED_LOOPS} deep")
        state = [type.without_elements() for type in inputs[2 : 2 + self.carried]]
        step = TensorType(INT64, (), symbols=np.array(unknown(), object))
        widened: set[Dim] = set()
        while True:
            body = retype(self.body, [step, _TRUE, *state, *inputs[2 + self.carried :]])
            if len(body.outputs) <= self.carried:
                raise ShapeError("its body has too few outputs")
            wider = [_widen(type, value.type, widened) for type, value in zip(state, body.outputs[1:])]
            if wider == state:
                return self.replace(body=body)
            state = wider

    def infer(self, *inputs: TensorType | None) -> tuple[TensorType, ...]:
        state = [value.type for value in self.body.inputs[2 : 2 + self.carried]]
        steps = unknown() if (known := self.steps(*inputs)) is None else known
        collected = (value.type for value in self.body.outputs[1 + self.carried :])
        # A dim that varies by step has a new size after the last one.
        last = [type.either(value.type) for type, value in zip(state, self.body.outputs[1:])]
        return (*last, *(_stacked(row, steps) for row in collected))

    def steps(self, trips: TensorType | None = None, condition: TensorType | None = None, *others: Any) -> Dim | None:
        """How often the body runs, where that is known."""
        starts = condition is None or condition.known_ints == (1,)
        goes_on = self.body.outputs[0].type.known_ints == (1,)
        if starts and goes_on and trips is not None and trips.known_elements is not None:
            return maximum(trips.elements[0], 0)
        return None

    def cost(self, *inputs: TensorType | None) -> Cost:
        if (steps := self.steps(*inputs)) is None:
            raise NotKnown("the number of steps is not known")
        return Cost(*(steps * each for each in _cost_of(self.body)))

    def evaluate(self, trips: Array | None = None, condition: Array | None = None, *others: Array) -> tuple[Array, ...]:
        state, captures = others[: self.carried], others[self.carried :]
        columns: list[list[Array]] = [[] for _ in self.body.outputs[1 + self.carried :]]
        again = np.array(condition is None or condition.item())
        for step in count():
            if not again.item() or (trips is not None and step >= trips.item()):
                break
            if step >= MOST_INTERPRETED_STEPS:
                raise Unsupported(f"A loop did not end within {MOST_INTERPRETED_STEPS} steps.")
            again, *outputs = interpret(self.body, [np.array(step, INT64), again.reshape(()), *state, *captures])
            state = tuple(outputs[: self.carried])
            for column, array in zip(columns, outputs[self.carried :]):
                column.append(array)
        types = (value.type for value in self.body.outputs[1 + self.carried :])
        return (*state, *(np.stack(column) if column else no_rows(type) for column, type in zip(columns, types)))


def _cost_of(body: Graph) -> Cost:
    nodes = [node for node in body.operations.values() if not isinstance(node.op, Parameter | Result)]
    if uncounted := [node.kind for node in nodes if not hasattr(node.op, "cost")]:
        raise NotKnown(f"the cost of {uncounted[0]} is not known")
    costs = [node.op.cost(*node.input_types) for node in nodes]
    return Cost(sum(cost.macs for cost in costs), sum(cost.flops for cost in costs))


def _nesting(graph: Graph) -> int:
    """How deep the loops within a graph nest. In a source graph, any op with a single body is taken for one."""
    ops = (node.op for node in graph.operations.values())
    return max((_nesting(body) + (len(op.bodies) == 1) for op in ops for body in op.bodies), default=0)


def _widen(before: TensorType, after: TensorType, widened: set[Dim]) -> TensorType:
    """A type that holds before and after a step. `widened` collects the dims that already stand for any size."""
    if before.with_shape(None).contradicts(after):
        raise ShapeError(f"its body turns a carried {before} into {after}")
    if before.dims is None or after.dims is None or before.rank != after.rank:
        return before.with_shape(None)
    dims = [a if a == b or a in widened else unknown() for a, b in zip(before.dims, after.dims)]
    widened.update(new for new, old in zip(dims, before.dims) if new != old)
    return before.with_shape(dims)


def _stacked(row: TensorType, steps: Dim) -> TensorType:
    if row.dims is None:
        return row.without_elements()
    return row.with_shape([steps, *(dim if isinstance(dim, int) or lowest(steps) else unknown() for dim in row.dims)])


def no_rows(row: TensorType) -> Array:
    """What a loop collects in no step. As in ONNX Runtime, a dynamic dim of the row is 0."""
    return np.zeros([0, *(max(size, 0) for size in row.listed_shape or ())], row.dtype)
