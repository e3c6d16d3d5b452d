"""What belongs to one conversion, and travels with its graphs."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.journal import Journal, PassRecord
from mo.options.options import Options

if TYPE_CHECKING:
    from mo.analysis.survey import Survey
    from mo.front.interface import Interface
    from mo.front.loader import Loader, Source
    from mo.plugins.registry import Registry


class Approximation(NamedTuple):
    """A quantised graph before it is lowered, whose loss `--verify` measures instead of holding it to a tolerance."""

    # The same in floats. Its results are the model's, but its inner tensors may be scaled.
    exact: Graph
    graph: Graph
    # The ids that the quantised layers have in both.
    layers: Sequence[str]
    # Inputs to measure on, each in the graph's order.
    samples: Sequence[Sequence[Array]] = ()


class Context:
    def __init__(self, options: Options, registry: Registry, source: Source, interface: Interface) -> None:
        self.options, self.registry, self.source, self.interface = options, registry, source, interface
        self.journal = Journal()
        # The target format's name, once saving has begun.
        self.target = ""
        # The dry run that this is part of, if any.
        self.survey: Survey | None = None
        self.approximation: Approximation | None = None
        # A long step tells it what it is doing, and what share of that is done if it knows.
        self.progress: Callable[[str, float | None], object] = lambda activity, share: None
        # Called after each pass.
        self.observers: list[Callable[[PassRecord, Graph], None]] = []

    def fork(self, **option_changes: Any) -> Context:
        """A context for work that must leave this one as it is, such as saving or a trial translation."""
        twin = copy.copy(self)
        twin.options, twin.observers = self.options.replace(**option_changes), list(self.observers)
        twin.journal, twin.interface = self.journal.copy(), self.interface.copy()
        return twin

    # Released names for parts of `source`.

    @property
    def framework(self) -> str:
        return self.source.framework

    @property
    def loader(self) -> Loader:
        return self.source.loader

    @property
    def metadata(self) -> dict[str, Any]:
        return self.source.metadata

    @property
    def source_files(self) -> list[Path]:
        return self.source.files

    @source_files.setter
    def source_files(self, files: list[Path]) -> None:
        self.source.files = files


def context_of(graph: Graph) -> Context:
    """`graph.context`, with its whole type."""
    return cast(Context, graph.context)
