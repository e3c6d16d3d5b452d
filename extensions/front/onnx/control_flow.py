"""If, Loop and Scan."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from mo.opset import If, Loop, build_body
from mo.plugin import (
    Builder,
    Graph,
    NonTensor,
    Operation,
    ShapeError,
    SourceOp,
    Unsupported,
    Value,
    emit_with_bodies,
    retype,
)
from mo.toolkit import move_axis, padded, type_of

from ..shared import as_scalar, flipped, inline_body, loop_of
from .dialect import onnx
from .growth import Growth
from .sequence_values import Growing, map_tensors


def _spread(captures: Sequence[Any]) -> tuple[list[Value], Callable[[Sequence[Value]], list[Any]]]:
    """The tensors that these are made of, and a function that makes their like from a body's inputs."""
    tensors: list[Value] = []

    def collect(tensor: Value) -> Value:
        tensors.append(tensor)
        return tensor

    def gather(inputs: Sequence[Value]) -> list[Any]:
        remaining = iter(inputs)
        return [map_tensors(capture, lambda _: next(remaining)) for capture in captures]

    for capture in captures:
        map_tensors(capture, collect)
    return tensors, gather


def _as_tensors(g: Builder, values: Sequence[Any]) -> list[Value]:
    return [value.tensor(g) if isinstance(value, NonTensor) else value for value in values]


def _emit_loop(
    g: Builder, operands: Sequence[Any], captures: Sequence[Any], step: Callable[..., Sequence[Any]]
) -> tuple[Value, ...]:
    """Adds a Loop whose body is `step(g, *inputs)`, for captures that may be no tensors."""
    tensors, gather = _spread(captures)

    def wrapped(g: Builder, *values: Value) -> list[Value]:
        return _as_tensors(g, step(g, *values[:own], *gather(values[own:])))

    own, inputs = len(operands), [*operands, *tensors]
    return g.emit(loop_of(g, wrapped, own - 2, inputs), *inputs)


@onnx.translates("If", virtual=True)
def branch(g: Builder, condition: Value, *captures: Any, then_branch: Graph, else_branch: Graph) -> Sequence[Any]:
    if condition.is_constant:
        return inline_body(g, then_branch if condition.array.item() else else_branch, captures)
    op = If(then_branch=then_branch, else_branch=else_branch)
    if not any(isinstance(capture, NonTensor) for capture in captures):
        return emit_with_bodies(g, op, condition, *captures)
    tensors, gather = _spread(captures)

    def typed(body: Graph) -> Graph:
        return build_body(g, [x.type for x in tensors], lambda g, *x: _as_tensors(g, inline_body(g, body, gather(x))))

    return g.emit(op.with_bodies(typed), condition, *tensors)


@onnx.translates("Loop", virtual=True)
def loop(g: Builder, *inputs: Any, node: Operation[SourceOp], body: Graph) -> Sequence[Any]:
    own = max(len(inputs) - node.op.captures, 2)
    inputs = (*(x and as_scalar(g, x) for x in inputs[:2]), *inputs[2:])
    # The step and the condition may each be a vector of one element, where the op set has scalars.
    are_vectors = [len(x.type.dims or ()) == 1 for x in body.inputs[:2]]
    if not any(are_vectors) and not any(isinstance(value, NonTensor) for value in inputs):
        op = Loop(body=body, carried=own - 2).fit_bodies(partial(retype, within=g), list(map(type_of, inputs)))
        if op.body.outputs[0].type.dims == ():
            return g.emit(op, *inputs)
    first, captures = inputs[2:own], inputs[own:]
    # A sequence that the loop carries is swapped for tensors: some to carry, and one to collect.
    growths = {i: Growth(g, x, node.port(i)) for i, x in enumerate(first) if isinstance(x, NonTensor)}
    state = [growths[i].seed if i in growths else x for i, x in enumerate(first)]

    def step(g: Builder, index: Value, condition: Value, *values: Any) -> list[Any]:
        arguments = [Growing(growths[i]) if i in growths else x for i, x in enumerate(values)]
        leading = [g.Unsqueeze(x, [0]) if is_vector else x for x, is_vector in zip((index, condition), are_vectors)]
        again, *outputs = inline_body(g, body, [*leading, *arguments])
        for i, growth in growths.items():
            outputs[i], row = growth.step(g, values[i], outputs[i])
            outputs.append(row)
        return [as_scalar(g, again), *outputs]

    results: list[Any] = list(_emit_loop(g, [*padded(inputs, 2), *state], captures, step))
    for i, growth in reversed(growths.items()):
        results[i] = growth.result(g, results[i], results.pop(), _spread(inputs)[0])
    return results


@onnx.translates("Scan", since=9)
def scan(
    g: Builder,
    *inputs: Value,
    node: Operation[SourceOp],
    body: Graph,
    num_scan_inputs: int,
    scan_input_axes: tuple[int, ...] = (),
    scan_input_directions: tuple[int, ...] = (),
    scan_output_axes: tuple[int, ...] = (),
    scan_output_directions: tuple[int, ...] = (),
) -> Sequence[Value]:
    carried = _count_states(len(inputs) - node.op.captures, num_scan_inputs)
    collected = len(body.results) - carried
    ways_in = _ways(scan_input_axes, scan_input_directions, num_scan_inputs)
    results = _scan(g, inputs, carried, ways_in, lambda g, *values: inline_body(g, body, values))
    ways_out = _ways(scan_output_axes, scan_output_directions, collected)
    return [*results[:carried], *(_arranged(g, rows, *way) for rows, way in zip(results[carried:], ways_out))]


@onnx.translates("Scan", before=9)
def scan_each_sample(
    g: Builder,
    lengths: Value | None = None,
    *inputs: Value,
    node: Operation[SourceOp],
    body: Graph,
    num_scan_inputs: int,
    directions: tuple[int, ...] = (),
) -> Sequence[Value]:
    """In opset 8, every operand had a batch axis in front."""
    if lengths is not None:
        raise Unsupported("sequences of different lengths are not supported")
    own = len(inputs) - node.op.captures
    carried, ways = _count_states(own, num_scan_inputs), _ways((), directions, num_scan_inputs)

    def one_sample(g: Builder, *values: Value) -> Sequence[Value]:
        return _scan(g, values, carried, ways, lambda g, *values: inline_body(g, body, values))

    return _scan(g, inputs, 0, [(0, 0)] * own, one_sample)


def _count_states(operands: int, scanned: int) -> int:
    if not 0 < scanned <= operands:
        raise ShapeError(f"it cannot scan {scanned} of its {operands} inputs")
    return operands - scanned


def _ways(axes: Sequence[int], directions: Sequence[int], count: int) -> list[tuple[int, int]]:
    """For each tensor, its axis and whether that runs backwards."""
    if {len(axes), len(directions)} - {0, count}:
        raise ShapeError(f"it needs an axis and a direction for each of {count} tensors")
    return list(zip(axes or [0] * count, directions or [0] * count))


def _scan(
    g: Builder,
    inputs: Sequence[Value],
    carried: int,
    ways: Sequence[tuple[int, int]],
    function: Callable[..., Sequence[Value]],
) -> Sequence[Value]:
    def step(g: Builder, index: Value, condition: Value, *values: Value) -> list[Value]:
        rows = (
            g.Gather(x, g.Sub(-1, index) if backwards else index, axis=axis)
            for x, (axis, backwards) in zip(values[carried:], ways)
        )
        return [condition, *function(g, *values[:carried], *rows, *values[carried + len(ways) :])]

    trips = g.Squeeze(g.dim(inputs[carried], ways[0][0]), [0])
    return _emit_loop(g, [trips, None, *inputs[:carried]], inputs[carried:], step)


def _arranged(g: Builder, rows: Value, axis: int, backwards: int) -> Value:
    return move_axis(g, flipped(g, rows, [0]) if backwards else rows, 0, axis)
