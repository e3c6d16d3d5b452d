"""Ops with bodies. What a body reads from outside is an explicit operand, called a capture."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count
from typing import Any, Self

import numpy as np

from mo.graph.constants import Array
from mo.graph.dims import Dim, lowest, unknown
from mo.graph.graph import Graph
from mo.graph.interpreter import interpret
from mo.graph.op import Op, Retype
from mo.graph.types import BOOL, INT64, TensorType
from mo.utils.error import ShapeError, Unsupported

MOST_INTERPRETED_STEPS = 100_000


class If(Op):
    """Operands: the condition, then the captures. Both branches take all the captures as their inputs."""

    then_branch: Graph
    else_branch: Graph
    body_names = ("then_branch", "else_branch")
    standard = False
    foldable = False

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


class Loop(Op):
    """Runs its body while a condition holds, at most a given number of times.

    Operands: the trip count and the first condition (either may be omitted), `carried` first values, the captures.
    The body's inputs: the step, the condition, the carried values, the captures.
    The body's outputs: the next condition, the next carried values, then values to collect.
    Outputs: the last carried values, then each collected value stacked over the steps.
    """

    body: Graph
    carried: int
    body_names = ("body",)
    standard = False
    foldable = False

    def fit_bodies(self, retype: Retype, inputs: Sequence[Any]) -> Self:
        """Widens the carried types until a step no longer leads out of them."""
        state = [type.without_elements() for type in inputs[2 : 2 + self.carried]]
        step = TensorType(INT64, (), symbols=np.array(unknown(), object))
        widened: set[Dim] = set()
        while True:
            body = retype(self.body, [step, TensorType(BOOL, ()), *state, *inputs[2 + self.carried :]])
            if len(body.outputs) <= self.carried:
                raise ShapeError("its body has too few outputs")
            wider = [_widen(type, value.type, widened) for type, value in zip(state, body.outputs[1:])]
            if wider == state:
                return self.replace(body=body)
            state = wider

    def infer(self, trips: TensorType | None = None, *others: TensorType | None) -> tuple[TensorType, ...]:
        state = [value.type for value in self.body.inputs[2 : 2 + self.carried]]
        steps = self._steps(trips, others[0] if others else None)
        collected = (value.type for value in self.body.outputs[1 + self.carried :])
        # A dim that varies by step has a new size after the last one.
        last = [type.either(value.type) for type, value in zip(state, self.body.outputs[1:])]
        return (*last, *(type.with_shape(None if type.dims is None else (steps, *type.dims)) for type in collected))

    def _steps(self, trips: TensorType | None, condition: TensorType | None) -> Dim:
        again = self.body.outputs[0]
        holds = condition is None or (
            condition.known_ints == (1,) and (again.type.known_ints == (1,) or again is self.body.inputs[1])
        )
        if holds and trips is not None and trips.known_elements is not None and lowest(trips.elements[0]) >= 0:
            return trips.elements[0]
        return unknown()

    def evaluate(self, trips: Array | None = None, condition: Array | None = None, *others: Array) -> tuple[Array, ...]:
        state, captures = others[: self.carried], others[self.carried :]
        columns: list[list[Array]] = [[] for _ in self.body.outputs[1 + self.carried :]]
        again = np.array(condition is None or condition.item())
        for step in count():
            if (condition is not None and not again.item()) or (trips is not None and step >= trips.item()):
                break
            if step >= MOST_INTERPRETED_STEPS:
                raise Unsupported(f"A loop did not end within {MOST_INTERPRETED_STEPS} steps.")
            again, *outputs = interpret(self.body, [np.array(step, INT64), again.reshape(()), *state, *captures])
            state = tuple(outputs[: self.carried])
            for column, array in zip(columns, outputs[self.carried :]):
                column.append(array)
        types = (value.type for value in self.body.outputs[1 + self.carried :])
        return (*state, *(np.stack(column) if column else _no_rows(type) for column, type in zip(columns, types)))


def _widen(before: TensorType, after: TensorType, widened: set[Dim]) -> TensorType:
    """A type that holds before and after a step. `widened` collects the dims that already stand for any size."""
    if before.with_shape(None).contradicts(after):
        raise ShapeError(f"its body turns a carried {before} into {after}")
    if before.dims is None or after.dims is None or before.rank != after.rank:
        return before.with_shape(None)
    dims = [a if a == b or a in widened else unknown() for a, b in zip(before.dims, after.dims)]
    widened.update(new for new, old in zip(dims, before.dims) if new != old)
    return before.with_shape(dims)


def _no_rows(row: TensorType) -> Array:
    return np.zeros([0, *(max(size, 0) for size in row.listed_shape or ())], row.dtype)
