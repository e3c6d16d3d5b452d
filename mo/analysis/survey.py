"""A dry run of a conversion, which goes as far as it can and keeps the graph of each stage."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar, cast

from mo import pipeline
from mo.back.lowering import Blocker, Refusal, find_blockers
from mo.context import context_of
from mo.front.interface import Interface
from mo.front.stages import BadCut, to_typed
from mo.front.translation import NodeError
from mo.graph.graph import Graph
from mo.graph.structure import Opaque
from mo.graph.types import TensorType
from mo.utils.error import Error, describe

T = TypeVar("T")


class Verdict(NamedTuple):
    """What stands in a conversion's way: the nodes of `graph` that the target lacks, and any other error."""

    graph: Graph | None
    blockers: list[Blocker]
    error: str = ""

    @property
    def converts(self) -> bool:
        return not self.blockers and not self.error


class Survey:
    """Each stage is worked out once, when an analyzer first asks for it. No stage may be changed."""

    def __init__(self, loaded: Graph, **option_changes: Any) -> None:
        self.loaded, self.option_changes = loaded, option_changes
        self.options = loaded.context.options.replace(**option_changes)
        self._findings: dict[object, object] = {}

    @classmethod
    def of(cls, graph: Graph) -> Survey:
        """The survey of a loaded graph, or the one that a later stage belongs to."""
        context = context_of(graph)
        context.survey = context.survey or cls(graph)
        return context.survey

    def finding(self, work_out: Callable[[Survey], T]) -> T:
        """What a function makes of this survey, worked out once for all the analyzers that ask."""
        if work_out not in self._findings:
            self._findings[work_out] = work_out(self)
        return cast(T, self._findings[work_out])

    def varied(self, **option_changes: Any) -> Survey:
        return Survey(self.loaded, **self.option_changes | option_changes)

    @cached_property
    def settled(self) -> Graph:
        """The source graph with the converted model's inputs and outputs. Raises if the user's cuts do not fit it."""
        try:
            return pipeline.run_stages(self._fresh(), last="cut")
        except BadCut:
            raise
        except Error:  # the verdict meets the same error, and reports it
            return self.loaded

    @property
    def cleaned(self) -> Graph | None:
        """The source graph after every front pass."""
        return self._front[0]

    @property
    def typed(self) -> Graph | None:
        """The graph just after translation, in which a node that contradicts its operands is opaque."""
        return self._front[1]

    @cached_property
    def types(self) -> dict[str, TensorType]:
        """What translation found out about the source's tensors, by name."""
        nodes = self.typed.operations.values() if self.typed else ()
        return {name: value.type for node in nodes for value in node.outputs for name in value.names}

    @cached_property
    def verdict(self) -> Verdict:
        """Optimising takes longest and only ever helps, so it is tried only where it might."""
        try:
            if self.typed is not None:
                pipeline.run_stages(self.settled, first="check", last="check")
                quick = self._judge(pipeline.run_stages(self.typed.copy(), first="preprocess", last="preprocess"))
                if not quick.error and all(_is_beyond_help(blocker, quick.graph) for blocker in quick.blockers):
                    return quick
            graph = pipeline.run_stages(self._fresh())
        except Error as error:
            return Verdict(self.typed, _untranslated(self.typed, error) if self.typed else [], str(error))
        return self._judge(graph)

    @cached_property
    def _front(self) -> tuple[Graph, Graph] | tuple[None, None]:
        try:
            graph = pipeline.run_stages(self._fresh(), last="shapes", without=["check"])
            return graph, to_typed(graph, lenient=True)
        except Error:  # the verdict meets the same error, and reports it
            return None, None

    def _judge(self, graph: Graph) -> Verdict:
        try:
            lowered = pipeline.lower(graph, self.options.output_format)
            return Verdict(lowered, find_blockers(lowered))
        except Refusal as refusal:
            return Verdict(graph, refusal.blockers)
        except Exception as error:  # also a fault in a table's entry, which would stop a conversion just as well
            return Verdict(graph, _untranslated(graph, error), describe(error))

    def _fresh(self) -> Graph:
        context = context_of(self.loaded).fork(**self.option_changes)
        context.interface, context.survey = Interface(), self
        return self.loaded.copy(context=context)


def _is_beyond_help(blocker: Blocker, graph: Graph | None) -> bool:
    """An op that nothing knows stays, unless it is in a branch that turns out dead."""
    return isinstance(blocker.node.op, Opaque) and not blocker.reason and bool(graph and graph.holds(blocker.node))


def _untranslated(graph: Graph, error: Exception) -> list[Blocker]:
    """With a contradiction or an input without a shape, only the ops that nothing knows are sure to be at fault."""
    in_doubt = isinstance(error, NodeError) or any(value.type.dims is None for value in graph.inputs)
    opaque = (node for node in graph.walk() if isinstance(node.op, Opaque) and not node.op.collateral)
    return [Blocker(node, node.op.reason) for node in opaque if not (in_doubt and node.op.reason)]
