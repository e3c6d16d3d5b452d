"""Loops, and box suppression, which TFLite has for one list of boxes at a time."""

from collections.abc import Sequence

import numpy as np

from mo.opset import Loop, NonMaxSuppression, build_body, no_rows
from mo.plugin import BOOL, FLOAT32, INT32, INT64, Builder, Operation, TensorType, Value, inline, rule
from mo.toolkit import unknown

from ..ops import SuppressBoxes, While


@rule(Loop)
def loop_while(g: Builder, node: Operation[Loop]) -> Sequence[Value]:
    """A body captures nothing, so the state is all that it needs: the step, the condition, the carried values, what is
    collected so far in one flat run, the shapes of its rows, and what never changes."""
    op, (trips, condition), others = node.op, node.inputs_at(0, 1), node.inputs[2:]
    rows, inputs = op.body.outputs[1 + op.carried :], op.body.inputs
    limit = [g.Reshape(g.cast(trips, INT64), [])] if trips else []
    captures = [(x, inner) for x, inner in zip(others[op.carried :], inputs[2 + op.carried :]) if x and inner.uses]
    empty = [no_rows(row.type) for row in rows]
    groups: list[list[tuple[Value | None, TensorType]]] = [
        [(g.const(0), inputs[0].type), (g.Reshape(condition or True, []), TensorType(BOOL, ()))],
        [(x, inner.type) for x, inner in zip(others[: op.carried], inputs[2:])],
        [(g.const(each.reshape(0)), TensorType(each.dtype, [unknown()])) for each in empty],
        [(g.vector(*each.shape[1:]), TensorType(INT64, [each.ndim - 1])) for each in empty if each.ndim > 1],
        [*((x, inner.type) for x, inner in captures), *((x, x.type.without_elements()) for x in limit)],
    ]

    def parts(state: Sequence[Value]) -> list[list[Value]]:
        remaining = iter(state)
        return [[next(remaining) for _ in group] for group in groups]

    def goes_on(g: Builder, step: Value, again: Value, *state: Value) -> Value:
        return g.And(again, g.Less(step, state[-1])) if limit else again

    def advance(g: Builder, *state: Value) -> list[Value]:
        (step, _), carried, collected, _, fixed = parts(state)
        given = dict(zip((inner for _, inner in captures), fixed))
        again, *results = inline(g, op.body, [step, g.const(True), *carried, *map(given.get, inputs[2 + op.carried :])])
        new_rows = results[op.carried :]
        longer = [g.Concat(run, g.Reshape(row, [-1]), axis=0) for run, row in zip(collected, new_rows)]
        shapes = [g.Shape(row) for row in new_rows if row.rank]
        return [g.Add(step, 1), g.Reshape(again, []), *results[: op.carried], *longer, *shapes, *fixed]

    firsts, types = zip(*(pair for group in groups for pair in group))
    loop = While(condition=build_body(g, types, goes_on), body=build_body(g, types, advance))
    (steps, _), carried, collected, shapes, _ = parts(g.emit(loop, *firsts))
    remaining = iter(shapes)
    sizes = (g.vector(steps, next(remaining)) if row.rank else g.vector(steps) for row in rows)
    return [*carried, *(g.Reshape(run, shape, allowzero=1) for run, shape in zip(collected, sizes))]


@rule(NonMaxSuppression)
def suppress_list_by_list(g: Builder, node: Operation[NonMaxSuppression]) -> Value:
    (boxes, scores), (most, overlap, least) = node.operands[:2], node.inputs_at(2, 3, 4)
    if node.op.center_point_box:
        centres, sizes = g.Split(boxes, [2, 2], axis=2)
        boxes = g.Concat(g.Sub(centres, g.Mul(sizes, 0.5)), g.Add(centres, g.Mul(sizes, 0.5)), axis=2)
    floats = np.finfo(FLOAT32)
    # The runtime also drops a box at the threshold. The next float up keeps it.
    raised = g.Max(g.Mul(overlap or 0.0, 1 + floats.eps), floats.smallest_normal)
    limits = (g.Max(g.Min(most or 0, g.dim(boxes, 1)), 0), raised, least or g.const(-np.inf))
    captures = [boxes, scores, *(g.Reshape(limit, []) for limit in limits)]
    lists, none = g.Reshape(g.Mul(g.dim(scores, 0), g.dim(scores, 1)), []), g.const(np.zeros((0, 3), INT64))
    if lists.type.known_ints == (1,):
        return _suppressed(g, g.const(0), *captures)

    def step(g: Builder, number: Value, again: Value, found: Value, *captured: Value) -> list[Value]:
        return [again, g.Concat(found, _suppressed(g, number, *captured), axis=0)]

    types = [TensorType(INT64, ()), TensorType(BOOL, ()), TensorType(INT64, (unknown(), 3))]
    body = build_body(g, [*types, *(x.type for x in captures)], step)
    return g.apply(Loop(body=body, carried=1), lists, None, none, *captures)


def _suppressed(
    g: Builder, number: Value, boxes: Value, scores: Value, most: Value, overlap: Value, least: Value
) -> Value:
    """The rows for one pair of sample and class. Boxes go by their ranks, as the runtime takes ties in any order."""
    classes, count = (g.Reshape(g.dim(scores, axis), []) for axis in (1, 2))
    sample, label = g.Div(number, classes), g.Mod(number, classes)
    ordered, order = g.TopK(g.Gather(g.Gather(scores, sample), label), g.vector(count))
    ranks = g.Where(g.Greater(ordered, least), g.cast(g.Range(count, 0, -1), FLOAT32), 0)
    candidates = g.Gather(g.Gather(boxes, sample), order)
    picked, found = g.emit(SuppressBoxes(), candidates, ranks, g.cast(most, INT32), overlap, g.const(0.5))
    column = g.Unsqueeze(g.Gather(order, g.Slice(picked, [0], g.vector(found))), [1])
    return g.Concat(g.Expand(g.vector(sample, label), g.vector(g.dim(column, 0), 2)), column, axis=1)
