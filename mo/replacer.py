"""The base class of passes."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from typing import ClassVar

from mo.graph.graph import Graph
from mo.graph.rewrite import rewrite
from mo.graph.rules import Rule


class Step:
    """What passes and analyzers share: a switch, conditions, and a place in the order."""

    enabled: ClassVar[bool] = True
    # A second name for `--disable_pass`, MO_ENABLED_TRANSFORMS and MO_DISABLED_TRANSFORMS.
    id: ClassVar[str | None] = None
    graph_condition: ClassVar[Sequence[Callable[[Graph], bool]]] = ()

    def run_after(self) -> Sequence[type[Step]]:
        return ()

    def run_before(self) -> Sequence[type[Step]]:
        return ()

    @classmethod
    def description(cls) -> str:
        """The first line of the class's own docstring."""
        return inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]


class Replacer(Step):
    """A pass. Give it `rules`, or override `find_and_replace_pattern`. Either way it also runs on every body."""

    phase: ClassVar[str]
    rules: ClassVar[Sequence[Rule]] = ()
    # Keeps the pass off bodies, as suits one that deals with the model's inputs or outputs.
    run_not_recursively: ClassVar[bool] = False
    # Translation or the target relies on it, so a user cannot turn it off.
    required: ClassVar[bool] = False

    def find_and_replace_pattern(self, graph: Graph) -> None:
        rewrite(graph, self.rules)
