"""Converts again, keeping the typed graph as it stands after each pass that changes it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from mo import pipeline
from mo.context import context_of
from mo.graph.graph import Graph
from mo.graph.journal import PassRecord
from mo.graph.structure import Opaque
from mo.passes.schedule import passes_of
from mo.utils.error import Error
from mo.verify.probes import with_probes


class Stage(NamedTuple):
    """The typed graph after a pass, or before any without a `record`. It is None if it cannot be built."""

    record: PassRecord | None
    graph: Graph | None


class Replay:
    def __init__(self, lowered: Graph) -> None:
        """`lowered` is the graph that was written."""
        self.context = context_of(lowered)
        optional = {step.__name__ for step in passes_of(self.context, "front") if not step.required}
        self._front = [record for record in self.context.journal.passes if record.changed and record.name in optional]

    @cached_property
    def first_graph(self) -> Graph:
        """The source, translated after as few passes as it needs."""
        return next(stage.graph for stage in self._front_stages() if stage.graph)

    def source_graph(self) -> Graph:
        """The same at the source's own batch, and without preprocessing or derived outputs."""
        graph = pipeline.run_stages(pipeline.load(pipeline.restarted(context_of(self.first_graph))), last="shapes")
        context_of(graph).interface.derivation = None
        if change := self.context.interface.batch:
            for x in graph.inputs:
                graph.set_input_type(x, change.with_batch(x, change.old))
        return pipeline.run_stages(graph, first="translate", last="fold", without=["preprocess"])

    def stages(self, probes: Sequence[str] = ()) -> Iterator[Stage]:
        """Without the lossy passes, and with further outputs for those of `probes` that each graph has."""
        yield from (
            stage._replace(graph=stage.graph and with_probes(stage.graph, probes)) for stage in self._front_stages()
        )
        snapshots: list[Stage] = []

        def keep(record: PassRecord, graph: Graph) -> None:
            if record.changed:
                snapshots.append(Stage(record, with_probes(graph, probes)))

        graph = self._translated()
        context_of(graph).observers.append(keep)
        graph = pipeline.run_stages(graph, first="middle")
        with suppress(Error):  # the target may not take the probes
            pipeline.lower(with_probes(graph, probes), self.context.target, lossless=True)
        yield from snapshots

    def _front_stages(self) -> Iterator[Stage]:
        whole = self._translated()
        for index, record in enumerate([None, *self._front]):
            later = [record.name for record in self._front[index:]]
            yield Stage(record, self._translated_without(later, whole) if later else whole)

    def _translated_without(self, passes: list[str], whole: Graph) -> Graph | None:
        try:
            graph = self._translated(*passes)
        except Error:
            return None
        same_interface = _interface(graph) == _interface(whole)
        return graph if same_interface and not any(isinstance(node.op, Opaque) for node in graph.walk()) else None

    def _translated(self, *disabled: str) -> Graph:
        context = pipeline.restarted(self.context)
        context.options = context.options.replace(disable_pass=[*context.options.disable_pass, *disabled])
        return pipeline.run_stages(pipeline.load(context), last="fold")


def _interface(graph: Graph) -> tuple[list[str], list[str]]:
    return [x.name for x in graph.inputs], graph.output_names
