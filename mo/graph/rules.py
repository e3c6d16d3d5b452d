"""A rule is a pattern and a function that builds its replacement."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from types import ModuleType
from typing import NamedTuple, TypeAlias

from mo.graph.builder import Builder
from mo.graph.op import Op
from mo.graph.operation import Operation, Value
from mo.graph.patterns import Match, Pattern
from mo.utils.modules import defined_in, modules_under


class Skip(NamedTuple):
    """A rule's refusal, with the reason that `--explain` gives."""

    reason: str


Replacement: TypeAlias = Value | Sequence[Value | None] | Skip | None


class Rule:
    def __init__(
        self, targets: Sequence[Pattern | type[Op]], function: Callable[..., Replacement], shared: bool
    ) -> None:
        self.patterns = [target for target in targets if isinstance(target, Pattern)]
        self.op_kinds = {kind for target in targets if isinstance(target, type) for kind in target.kinds()}
        self.roots = self.op_kinds.union(*(pattern.roots() for pattern in self.patterns))
        self.function, self.shared = function, shared
        self.name, self.__doc__, self.__module__ = function.__name__, function.__doc__, function.__module__

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        code = self.function.__code__
        return code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]

    def admits(self, kind: str | None, *operand_kinds: str | None) -> bool:
        return kind in self.op_kinds or any(pattern.admits(kind, *operand_kinds) for pattern in self.patterns)

    def matches(self, root: Operation) -> Iterator[Match]:
        if root.op.kind in self.op_kinds:
            yield Match({self.parameters[0]: root}, (root,))
        for pattern in self.patterns:
            yield from pattern.matches(root.output, Match({}, ()))

    def build(self, g: Builder, match: Match) -> Replacement:
        return self.function(g, **{name: match.bound.get(name) for name in self.parameters})


def rule(*targets: Pattern | type[Op], shared: bool = False) -> Callable[[Callable[..., Replacement]], Rule]:
    """Makes a rule of `function(g, **names)`, which gets what the pattern's names matched.

    An op class in place of a pattern matches each such op, and the function is `function(g, operation)`. It returns the
    value that replaces the root's output (one per output, None for an unread one), a `Skip` with a reason, or None to
    pass without comment. It also passes by using a fact that is not known, such as the rank of an unranked value.

    A match is refused when something else reads one of its intermediate results, since that work would be done twice.
    `shared` allows it, for rules that only look through cheap ops.
    """
    return lambda function: Rule(targets, function, shared)


def rules_in(*modules: ModuleType) -> list[Rule]:
    """The rules that these modules or packages define, in the order that they are written."""
    found = (item for root in modules for module in modules_under(root) for item in defined_in(module))
    return [item for item in found if isinstance(item, Rule)]
