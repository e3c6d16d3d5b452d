"""The base classes of passes."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from mo.graph.graph import Graph
from mo.graph.rewrite import rewrite
from mo.graph.rules import Rule
from mo.options.flag import Flag


class Step:
    """What passes and analyzers share: a switch, conditions, and a place in the order."""

    enabled: ClassVar[bool] = True
    # A second name for `--disable_pass`, MO_ENABLED_TRANSFORMS and MO_DISABLED_TRANSFORMS.
    id: ClassVar[str | None] = None
    graph_condition: ClassVar[Sequence[Callable[[Graph], bool]]] = ()
    # Its own flags. Their values are attributes of the options.
    flags: ClassVar[Sequence[Flag]] = ()

    def run_after(self) -> Sequence[type[Step]]:
        return ()

    def run_before(self) -> Sequence[type[Step]]:
        return ()

    @classmethod
    def description(cls) -> str:
        """The first line of the class's own docstring."""
        return inspect.cleandoc(cls.__doc__ or "").partition("\n")[0]


class Start(Step):
    """Stands for the beginning of a phase in `run_after` and `run_before`."""


class Finish(Step):
    """Stands for the end of a phase. In the back phase, what the target requires still follows."""


class Replacer(Step):
    """A pass, which also runs on every body.

    Give it `rules`, or `pattern` and `replace_pattern`, or override `find_and_replace_pattern`.
    """

    phase: ClassVar[str]
    rules: ClassVar[Sequence[Rule]] = ()
    # Keeps the pass off bodies, as suits one that deals with the model's inputs or outputs.
    run_not_recursively: ClassVar[bool] = False
    # Translation or the target relies on it, so a user cannot turn it off.
    required: ClassVar[bool] = False
    # After a plugin's pass, folds constants or infers types again. Edits through `Node` and `Port` bring both.
    force_clean_up: ClassVar[bool] = False
    force_shape_inference: ClassVar[bool] = False

    def find_and_replace_pattern(self, graph: Graph) -> None:
        if self.rules:
            rewrite(graph, self.rules)
        elif pattern := self.pattern():
            from mo.legacy.subgraphs import matches

            for match in matches(graph, pattern):
                self.replace_pattern(graph, match)

    def pattern(self) -> Mapping[str, Any] | None:
        """An old-style pattern: `dict(nodes=[(alias, attributes)], edges=[(from, to)])`."""
        return None

    def replace_pattern(self, graph: Graph, match: Any) -> None:
        raise NotImplementedError("a pass with pattern() needs replace_pattern()")


class FrontReplacementPattern(Replacer):
    """A pass on the source graph, whose values have no types yet."""

    phase = "front"
    # Runs before cutting and freezing, as a pass must that decides what the model's inputs are.
    before_cut: ClassVar[bool] = False


class MiddleReplacementPattern(Replacer):
    """A pass on the typed graph, which has one op set whatever the source and the target."""

    phase = "middle"


class CompressReplacementPattern(Replacer):
    """A pass that trades accuracy for size or speed, on the copy that is about to be lowered for a target.

    `--verify` judges all other passes on a copy without these.
    """

    phase = "compress"


class BackReplacementPattern(Replacer):
    """A pass on the graph that is about to be written. `graph.context.target` names the format."""

    phase = "back"
