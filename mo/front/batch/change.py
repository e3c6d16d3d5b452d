"""Finds out whether the flags change the batch, and translates the source for the new one."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from mo.front.batch.repair import RepairingBuilder
from mo.front.batch.tracking import Tracker
from mo.front.contract import requested_layouts, source_axis
from mo.front.translation import translate
from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.utils.error import Error


class BatchChange(NamedTuple):
    """The batch that the source was made for, and by node id the batch axis of each input that now has another."""

    old: int
    axes: dict[str, int]
    # Of each output, once the graph is translated.
    output_axes: tuple[int | None, ...] = ()


def set_batch(graph: Graph, batch: int) -> None:
    """Applies `--batch` to the inputs of a source graph."""
    layouts = requested_layouts(graph)
    for x in graph.inputs:
        if x.type.dims is None:
            raise Error(f"--batch needs the shape of the input '{x.name}'. Use --input_shape instead.")
        if x.rank:
            named = source_axis(layouts.get(x.name), "N", x.rank)
            axis = named or 0
            if named is None and isinstance(size := x.shape[0], int) and size not in (1, batch):
                raise Error(f"The input '{x.name}' is {x.type}, so axis 0 may be no batch. Add --layout to name it.")
            graph.context.declared_inputs.setdefault(x.producer.id, x.type)
            graph.set_input_type(x, x.type.with_shape((*x.shape[:axis], batch, *x.shape[axis + 1 :])))


def batch_change(graph: Graph) -> BatchChange | None:
    layouts, changes = requested_layouts(graph), {}
    for x in graph.inputs:
        declared = graph.context.declared_inputs.get(x.producer.id)
        if declared and declared.dims and x.type.dims:
            axis = source_axis(layouts.get(x.name), "N", x.rank) or 0
            if isinstance(old := declared.shape[axis], int) and old != (new := x.shape[axis]):
                changes[x.producer.id] = old, axis, new if isinstance(new, int) else None
    if len({(old, new) for old, _, new in changes.values()}) != 1:
        return None
    return BatchChange(next(iter(changes.values()))[0], {id: axis for id, (_, axis, _) in changes.items()})


def translate_with_new_batch(source: Graph, change: BatchChange, *, lenient: bool) -> Graph:
    tracker, context = Tracker(change.old), source.context
    trial = source.copy()
    for id, axis in change.axes.items():
        x = trial.operations[id].output
        trial.set_input_type(x, x.type.with_shape((*x.shape[:axis], tracker.batch, *x.shape[axis + 1 :])))
    context.builder = partial(RepairingBuilder, tracker)
    try:
        graph = translate(trial, lenient=lenient)
    finally:
        context.builder = Builder
    # A first axis that was above 1 and is baked into nothing may be no batch at all, and then means what it meant.
    if (tracker.repairs or change.old == 1 or context.options.batch) and (fault := tracker.first_fault(graph)):
        raise Error(f"The batch cannot be changed from {change.old}: {fault}.")
    if not tracker.repairs:
        return translate(source, lenient=lenient)
    context.repaired_batch = change._replace(
        output_axes=tuple(next(iter(tracker.axes(y)), None) for y in graph.outputs)
    )
    context.journal.note(f"The batch of {change.old} was baked into {tracker.repairs} constants, which now follow it.")
    for id in change.axes.keys() & graph.operations.keys():
        graph.set_input_type(graph.operations[id].output, source.operations[id].output.type)
    return translate(graph, lenient=lenient)
