"""Finds out whether the flags change the batch, and translates the source for the new one."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import cast

import numpy as np

from mo.context import context_of
from mo.front.adapters import requested_layouts, source_axis
from mo.front.batch.repair import RepairingBuilder, Repairs
from mo.front.interface import BatchChange, Join
from mo.front.translation import translate
from mo.graph.constants import Array
from mo.graph.dims import Dim, with_size
from mo.graph.graph import Graph
from mo.graph.operation import Operation, Value
from mo.graph.structure import Opaque, Result
from mo.toolkit.batch import BatchAnalysis, BatchPosition, MixesSamples
from mo.utils.error import Error, Unsupported
from mo.utils.text import listing


def set_batch(graph: Graph, batch: int) -> None:
    """Applies `--batch` to the inputs of a source graph."""
    layouts, firsts = requested_layouts(graph), [x.shape[0] for x in graph.inputs if x.type.dims]
    # A first size that several inputs have, and none lacks, is their batch.
    likely = (1, batch, *firsts[:1]) if len(firsts) > 1 and len(set(firsts)) == 1 else (1, batch)
    for x in graph.inputs:
        if x.type.dims is None:
            raise Error(f"--batch needs the shape of the input '{x.name}'. Use --input_shape instead.")
        if x.rank:
            named = source_axis(layouts.get(x.name), "N", x.rank)
            axis = named or 0
            if named is None and isinstance(size := x.shape[0], int) and size not in likely:
                raise Error(f"The input '{x.name}' is {x.type}, so axis 0 may be no batch. Add --layout to name it.")
            context_of(graph).interface.declared.setdefault(x.producer.id, x.type)
            graph.set_input_type(x, x.type.with_shape(with_size(x.shape, axis, batch)))


def batch_change(graph: Graph) -> BatchChange | None:
    """Inputs that get several new sizes on their batch axes are merely reshaped."""
    layouts = requested_layouts(graph)
    changes: dict[str, tuple[int, int, int | None]] = {}
    followers: dict[str, int] = {}
    for x in graph.inputs:
        declared = context_of(graph).interface.declared.get(x.producer.id)
        if declared and declared.dims and x.type.dims and declared.rank == x.rank:
            axis = source_axis(layouts.get(x.name), "N", x.rank) or 0
            old, new = (size if isinstance(size, int) else None for size in (declared.shape[axis], x.shape[axis]))
            if old is None:
                followers[x.name] = axis
            elif old and old != new:  # no model is made for a batch of 0
                changes[x.name] = old, axis, new
    if len(sizes := {(old, new) for old, _, new in changes.values()}) != 1:
        if sizes and graph.context.options.batch:
            raise Error(
                f"The inputs {listing(changes)} have different batches, so --batch cannot change them together."
            )
        return None
    [(old, _)] = sizes
    axes = {name: axis for name, (_, axis, _) in changes.items()}
    if graph.context.options.batch:
        axes |= followers
    return BatchChange(old, axes)


def translate_with_new_batch(source: Graph, change: BatchChange, *, lenient: bool) -> Graph:
    """A batch of 1 leaves open which neighbour a reshape merges it with, so the other choice is tried too."""
    try:
        return _translate_with_repairs(source, change, Repairs(change.old), lenient=lenient)
    except Error:
        with suppress(Error):
            return _translate_with_repairs(source, change, Repairs(change.old, joins_heads=True), lenient=lenient)
        raise


def _translate_with_repairs(source: Graph, change: BatchChange, repairs: Repairs, *, lenient: bool) -> Graph:
    context, trial = context_of(source), source.copy()
    for x in trial.inputs:
        trial.set_input_type(x, change.with_batch(x, repairs.batch))
    graph = translate(trial, lenient=lenient, builder=partial(RepairingBuilder, repairs))
    try:
        context.interface.batch = change._replace(joins=_prove(graph, change, repairs.batch))
    except MixesSamples as fault:
        op = fault.node.op
        if isinstance(op, Opaque) and (op.is_described or lenient):
            context.journal.warn(
                f"The batch is changed, but mo cannot see whether {fault.node.kind} keeps samples apart."
            )
        # A first axis that was above 1 and is baked into nothing may be no batch at all, and then means what it meant.
        elif repairs.count or change.old == 1 or context.options.batch:
            raise Unsupported(f"The batch cannot be changed from {change.old}: {_described(fault)}.") from fault
    if not repairs.count:
        return translate(source, lenient=lenient)
    context.journal.note(f"The batch of {change.old} was baked into {repairs.count} constants, which now follow it.")
    wanted = {x.name: x.type for x in source.inputs}
    for x in graph.inputs:
        graph.set_input_type(x, wanted[x.name])
    return translate(graph, lenient=lenient)


def _prove(graph: Graph, change: BatchChange, count: Dim) -> tuple[Join, ...]:
    """How each output follows from the source's for parts of the batch."""
    inputs = {x: BatchPosition(change.axes[x.name]) for x in graph.inputs if x.name in change.axes}
    analysis = BatchAnalysis(graph, count, inputs)

    def join(result: Operation[Result], y: Value) -> Join:
        position = analysis.positions.get(y)
        if y in analysis.counting or (position and position.rounds != 1):
            raise MixesSamples(result, "would interleave the samples" if position else "holds the size of the batch")
        if y in analysis.lists:
            return cast(Join, y.producer.op.join_lists)
        return partial(_concatenate, position.axis) if position else lambda parts, *_: parts[0]

    return tuple(map(join, graph.results, graph.outputs))


def _concatenate(axis: int, parts: Sequence[Array], part_size: int, count: int) -> Array:
    return np.concatenate(parts, axis).take(range(parts[0].shape[axis] // part_size * count), axis)


def _described(fault: MixesSamples) -> str:
    node = fault.node
    if isinstance(node.op, Result):
        return f"the output '{node.op.name}' {fault}"
    constants = [f"'{x.name}'" for x in node.operands if x.is_constant and x.names]
    cause = f", with the constant {' and '.join(constants[:2])}" if constants else ""
    return f"at node '{node.origin}' ({node.kind}){cause}, {fault}"
