"""Converts again, keeping the typed graph as it stands after each pass that changes it."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from mo import pipeline
from mo.context import Context
from mo.graph.graph import Graph
from mo.graph.structure import Opaque
from mo.journal import PassRecord
from mo.schedule import run_phase
from mo.utils.error import Error


class Stage(NamedTuple):
    """The typed graph after a pass, or before any without a `record`. It is None if it cannot be built."""

    record: PassRecord | None
    graph: Graph | None


class Replay:
    def __init__(self, lowered: Graph) -> None:
        """`lowered` is the graph that was written."""
        self.context = lowered.context
        optional = {
            step.__name__ for step in self.context.registry.passes("front", self.context.framework) if not step.required
        }
        self._front = [record for record in self.context.journal.passes if record.changed and record.name in optional]

    @cached_property
    def first_graph(self) -> Graph:
        """The source, translated after as few passes as it needs."""
        return next(stage.graph for stage in self._front_stages() if stage.graph)

    def stages(self) -> Iterator[Stage]:
        yield from self._front_stages()
        snapshots: list[Stage] = []

        def keep(record: PassRecord, graph: Graph) -> None:
            if record.changed:
                snapshots.append(Stage(record, graph.copy()))

        graph = pipeline.translated(pipeline.load(self._fresh_context()))
        graph.context.observers.append(keep)
        run_phase(graph, "middle")
        pipeline.lower(graph, self.context.target)
        yield from snapshots

    def _front_stages(self) -> Iterator[Stage]:
        whole = pipeline.translated(pipeline.load(self._fresh_context()))
        for index, record in enumerate([None, *self._front]):
            later = [record.name for record in self._front[index:]]
            yield Stage(record, self._translated_without(later, whole) if later else whole)

    def _translated_without(self, passes: list[str], whole: Graph) -> Graph | None:
        context = self._fresh_context()
        context.options = context.options.replace(disable_pass=[*context.options.disable_pass, *passes])
        try:
            graph = pipeline.translated(pipeline.load(context))
        except Error:
            return None
        same_interface = _interface(graph) == _interface(whole)
        return graph if same_interface and not any(isinstance(node.op, Opaque) for node in graph.walk()) else None

    def _fresh_context(self) -> Context:
        return Context(self.context.options, self.context.registry)


def _interface(graph: Graph) -> tuple[list[str], list[str]]:
    return [x.name for x in graph.inputs], graph.output_names
