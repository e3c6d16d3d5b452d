"""While. TensorFlow carries everything through a loop: here each variable gets the cheapest role that fits it."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from mo.opset import Loop
from mo.plugin import Builder, Graph, Operation, Shape, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import lowest, unknowns

from ..shared import as_scalar, loop_of
from .branches import call, truth
from .cells import as_recurrent_layer
from .dialect import literal, origin_of, tf
from .list_uses import WRITES, is_stacked
from .lists import Write, after_writes, as_tensor, extended, numbers_of, scatter_rows, table_of
from .operands import wide
from .ragged import Ragged, appended


@tf.translates("While", "StatelessWhile", ignores=("output_shapes", "parallel_iterations"), virtual=True)
def loop(
    g: Builder, *first: Any, node: Operation[SourceOp], cond: Graph, body: Graph, from_switches: bool = False
) -> list[Any]:
    if {len(cond.inputs), len(body.inputs), len(body.outputs)} != {len(first)} or len(cond.outputs) != 1:
        raise ShapeError(f"its condition and its body do not fit its {len(first)} variables")
    return _While(g, first, cond, body, node.outputs, from_switches).emit()


class _While:
    """Variables go by their index.

    A `fixed` one never changes, so the body captures it. A `counter` follows from the step, and a bound on it gives
    the trip count. A `written` list is only added to, so the loop collects what is added. The rest are `carried`.
    Where what is added may change its shape, the list is `ragged`: the loop carries its numbers and collects its table.
    """

    def __init__(
        self, g: Builder, first: Sequence[Any], cond: Graph, body: Graph, last: Sequence[Value], from_switches: bool
    ) -> None:
        """`last` are the variables after the loop, in the source graph."""
        self.g, self.first, self.body, self.last, self.from_switches = g, first, body, last, from_switches
        pairs = dict(enumerate(zip(body.inputs, body.outputs)))
        self.fixed = [i for i, (before, after) in pairs.items() if origin_of(after) is before]
        self.counters = [i for i, pair in pairs.items() if _counts(*pair) and _is_integer_scalar(first[i])]
        self.written = [i for i, pair in pairs.items() if _only_writes(*pair) and not cond.inputs[i].uses]
        derived = {*self.fixed, *self.written, *(i for i in self.counters if not last[i].uses)}
        self.carried = [i for i in pairs if i not in derived]
        self.captured = [*self.fixed, *self.counters]
        self.writes: dict[int, Write] = {}
        self.shapes: dict[int, Shape] = {}
        self.ragged: dict[int, Value] = {}
        self._split(cond)

    def _split(self, cond: Graph) -> None:
        """Parts the condition into bounds on counters, and the terms that must be tested at every step."""
        counters = {cond.inputs[i]: i for i in self.counters}
        varying = {parameter for i, parameter in enumerate(cond.parameters) if i not in self.fixed}
        bounds: list[tuple[int, Value]] = []
        others = []
        for term in _terms(cond.outputs[0]):
            test = term.producer
            is_bound = test.kind == "Less" and origin_of(test.operands[0]) in counters
            if is_bound and varying.isdisjoint(cond.ancestors([test.operands[1].producer])):
                bounds.append((counters[origin_of(test.operands[0])], test.operands[1]))
            else:
                others.append(term)
        self.bounded = [i for i, _ in bounds]
        self.limits, self.tests = _computing(cond, [limit for _, limit in bounds]), _computing(cond, others)

    def emit(self) -> list[Any]:
        g, first = self.g, self.first
        limits = zip(self.bounded, call(self.limits, g, *first))
        spans = [as_scalar(g, wide(g, g.Sub(limit, first[i]))) for i, limit in limits]
        controls = [g.Max(reduce(g.Min, spans), 0) if spans else None, self._holds(g, first)]
        op, operands = self._typed(controls)
        self.ragged = {i: numbers_of(g, first[i]) for i in self.written if self._may_be_ragged(i, operands)}
        if self.ragged:
            op, operands = self._typed(controls)
        outputs = iter((not self.ragged and as_recurrent_layer(g, op, operands)) or g.emit(op, *operands))
        results = {i: first[i] for i in self.fixed} | {i: next(outputs) for i in (*self.carried, *self.ragged)}
        for i in self.written:
            write = self.writes[i]
            if i in self.ragged:
                table, shape = table_of(g, first[i], self.shapes[i])
                results[i] = Ragged(results[i], self._written(table, write, outputs), shape)
            else:
                results[i] = self._written(first[i], write, outputs)
        return [results.get(i) for i in range(len(first))]

    def _typed(self, controls: Sequence[Value | None]) -> tuple[Loop, list[Value | None]]:
        g, first = self.g, self.first
        carried = [*(as_tensor(g, first[i]) for i in self.carried), *self.ragged.values()]
        operands = [*controls, *carried]
        for x in (first[i] for i in self.captured):
            operands += [x.numbers, x.table] if isinstance(x, Ragged) else [as_tensor(g, x)]
        return loop_of(g, self._step, len(carried), operands), operands

    def _may_be_ragged(self, i: int, operands: Sequence[Value | None]) -> bool:
        if isinstance(self.first[i], Ragged):
            return True
        types = [x.type for x in operands if x]
        outer = (
            dim for type in types for dim in (*(type.dims or ()), *(() if type.symbols is None else type.elements))
        )
        settled = set().union(*map(unknowns, outer))
        may_change = any(not unknowns(dim) <= settled for dim in self.shapes.get(i, ()))
        return may_change and not is_stacked(self.last[i])

    def _holds(self, g: Builder, variables: Sequence[Any]) -> Value | None:
        terms = [truth(g, term, self.from_switches) for term in call(self.tests, g, *variables)]
        return reduce(g.And, terms) if terms else None

    def _step(self, g: Builder, step: Value, condition: Value, *inputs: Value) -> list[Value]:
        remaining = iter(inputs)
        before: dict[int, Any] = {i: next(remaining) for i in self.carried}
        numbers = {i: next(remaining) for i in self.ragged}
        for i in self.captured:
            x = self.first[i]
            before[i] = Ragged(next(remaining), next(remaining), x.shape) if isinstance(x, Ragged) else next(remaining)
        from_zero = [i for i in self.counters if before[i].type.known_ints == (0,)]
        for i in self.counters:
            count = g.cast(step, before[i].dtype)
            before[i] = count if i in from_zero else g.Add(count, before[i])
        before |= {i: Write() for i in self.written}
        after = call(self.body, g, *(before[i] for i in sorted(before)))
        outputs = [self._holds(g, after) or condition, *(as_tensor(g, after[i]) for i in self.carried)]
        collected = []
        for i in self.written:
            write = self.writes[i] = after[i]
            if not isinstance(write, Write) or write.item is None:
                raise Unsupported("what its body adds to a list cannot be converted")
            write.in_order = any(write.index is before[counter] for counter in from_zero)
            row, self.shapes[i] = write.item, write.item.type.dims or ()
            if i in numbers:
                numbers[i], row = appended(g, numbers[i], row)
            collected += [row] if write.index is None or write.in_order else [row, write.index]
        return [*outputs, *numbers.values(), *collected]

    def _written(self, items: Any, write: Write, collected: Iterator[Value]) -> Value:
        g, rows = self.g, next(collected)
        if write.index is None:
            return extended(g, items, rows)
        indices = None if write.in_order else next(collected)
        if write.index.is_constant and rows.type.dims and lowest(rows.shape[0]) > 0:  # only the last row stays
            return scatter_rows(g, items, g.const(write.index.ints), g.Gather(rows, [-1]), write.grows)
        return after_writes(g, items, rows, indices, write.grows)


def _is_integer_scalar(x: Any) -> bool:
    return isinstance(x, Value) and x.dtype.kind == "i" and x.type.dims == ()


def _counts(before: Value, after: Value) -> bool:
    node = origin_of(after).producer
    return node.kind in ("Add", "AddV2") and origin_of(node.operands[0]) is before and literal(node.operands[1]) == [1]


def _only_writes(before: Value, after: Value) -> bool:
    """Whether a list leads through one write, and nowhere else, from a body's input to its output."""
    value, writes = before, 0
    while len(value.uses) == 1 and value is not after:
        [(reader, port)] = value.uses
        if WRITES.get(reader.kind) == port:
            value, writes = reader.output, writes + 1
        elif reader.kind in ("Identity", "IdentityN"):
            value = reader.outputs[port]
        else:
            return False
    return value is after and len(after.uses) == 1 and writes == 1


def _terms(condition: Value) -> list[Value]:
    """What a conjunction is made of."""
    terms, pending = [], [origin_of(condition)]
    met = set(pending)
    while pending:
        if (term := pending.pop()).producer.kind != "LogicalAnd":
            terms.append(term)
            continue
        parts = [part for part in dict.fromkeys(map(origin_of, term.producer.operands)) if part not in met]
        met.update(parts)
        pending += parts
    return terms


def _computing(function: Graph, values: Sequence[Value]) -> Graph:
    """A function with the same inputs, which gives these of its values."""
    part = function.copy()
    for result in list(part.results):
        part.remove(result)
    for value in values:
        part.add_output(value.name, part.operations[value.producer.id].outputs[value.index])
    part.prune()
    return part
