"""Patterns over values, matched backwards from their root: `p.Conv(Var("x"), Const("w"), name="conv") * 2`."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mo.graph.by_name import MatchesOps
from mo.graph.operation import Operation, Value


class Match(NamedTuple):
    """What a pattern's names stand for, and the operations that it covers, root first."""

    bound: dict[str, Any]
    operations: tuple[Operation, ...]

    def binding(self, name: str | None, found: object) -> Iterator[Match]:
        """This match with one more name. A name that is used twice stands for one thing."""
        if name is None or self.bound.get(name, _UNBOUND) is found:
            yield self
        elif name not in self.bound:
            yield Match(self.bound | {name: found}, self.operations)


_UNBOUND = object()


class Pattern:
    """`+ - * / **` and unary `-` stand for their ops, `|` for either pattern, and a number for a constant near it."""

    # By which a rule gets what it matched.
    name: str | None = None

    def matches(self, value: Value | None, match: Match) -> Iterator[Match]:
        raise NotImplementedError

    def roots(self) -> set[str]:
        """The op types that this pattern can start at."""
        raise TypeError("a rule's pattern must start at an op")

    def admits(self, kind: str | None, *operand_kinds: str | None) -> bool:
        """Whether it could match an op of this type, if its first operands come from ops of those."""
        return True

    def parts(self) -> Iterator[Pattern]:
        """This pattern and all within it."""
        yield self

    def __or__(self, other: Pattern | float) -> Pattern:
        return OneOf(self, other)

    def __add__(self, other: Pattern | float) -> Pattern:
        return OpPattern("Add", self, other)

    def __sub__(self, other: Pattern | float) -> Pattern:
        return OpPattern("Sub", self, other)

    def __mul__(self, other: Pattern | float) -> Pattern:
        return OpPattern("Mul", self, other)

    def __truediv__(self, other: Pattern | float) -> Pattern:
        return OpPattern("Div", self, other)

    def __pow__(self, other: Pattern | float) -> Pattern:
        return OpPattern("Pow", self, other)

    def __rsub__(self, other: float) -> Pattern:
        return OpPattern("Sub", other, self)

    def __rtruediv__(self, other: float) -> Pattern:
        return OpPattern("Div", other, self)

    def __neg__(self) -> Pattern:
        return OpPattern("Neg", self)

    __radd__ = __add__
    __rmul__ = __mul__


class Var(Pattern):
    """Any value, or one for which `where(value)` holds."""

    def __init__(self, name: str | None = None, where: Callable[[Value], bool] | None = None) -> None:
        self.name, self.where = name, where

    def matches(self, value: Value | None, match: Match) -> Iterator[Match]:
        if value is not None and (self.where is None or self.where(value)):
            yield from match.binding(self.name, value)


class Const(Var):
    """A constant."""

    def admits(self, kind: str | None, *operand_kinds: str | None) -> bool:
        return kind == "Const"

    def matches(self, value: Value | None, match: Match) -> Iterator[Match]:
        if value is not None and value.is_constant:
            yield from super().matches(value, match)


class _Number(Const):
    """A literal number in a pattern."""


class Maybe(Pattern):
    """An operand that may be omitted. The rule then gets None for its names."""

    def __init__(self, pattern: Pattern | float) -> None:
        self.pattern = _as_pattern(pattern)

    def matches(self, value: Value | None, match: Match) -> Iterator[Match]:
        return iter([match]) if value is None else self.pattern.matches(value, match)

    def parts(self) -> Iterator[Pattern]:
        return self.pattern.parts()


class OneOf(Pattern):
    """The first alternative that fits. The rule gets None for names that only the others have."""

    def __init__(self, *alternatives: Pattern | float) -> None:
        self.alternatives = [_as_pattern(alternative) for alternative in alternatives]

    def matches(self, value: Value | None, match: Match) -> Iterator[Match]:
        for alternative in self.alternatives:
            yield from alternative.matches(value, match)

    def roots(self) -> set[str]:
        return {kind for alternative in self.alternatives for kind in alternative.roots()}

    def admits(self, kind: str | None, *operand_kinds: str | None) -> bool:
        return any(alternative.admits(kind, *operand_kinds) for alternative in self.alternatives)

    def parts(self) -> Iterator[Pattern]:
        return (part for alternative in self.alternatives for part in alternative.parts())


class OpPattern(Pattern):
    """An output of an op, the first unless indexed as in `p.Moments(x)[1]`. Commutative ops match either way round.

    `...` as the last operand stands for any further ones. An attribute is a value or a predicate. Unless the operation
    is named, and so handed to the rule, attributes left out must be at their defaults: none is dropped unseen.
    """

    # The file and line, for a message about a slip.
    written_at: tuple[str, int] | None = None

    def __init__(self, kind: str, /, *operands: Any, name: str | None = None, **attributes: Any) -> None:
        self.kind, self.name, self.attributes, self.index = kind, name, attributes, 0
        self.open_ended = bool(operands) and operands[-1] is ...
        self.operands = [_as_pattern(operand) for operand in operands if operand is not ...]

    def __getitem__(self, index: int) -> OpPattern:
        twin = OpPattern(self.kind)
        vars(twin).update(vars(self), index=index)
        return twin

    def roots(self) -> set[str]:
        return {self.kind}

    def admits(self, kind: str | None, *operand_kinds: str | None) -> bool:
        orders = (zip(self.operands, kinds) for kinds in (operand_kinds, operand_kinds[::-1]))
        return kind == self.kind and any(all(operand.admits(each) for operand, each in order) for order in orders)

    def parts(self) -> Iterator[Pattern]:
        yield self
        yield from (part for operand in self.operands for part in operand.parts())

    def matches(self, value: Value | None, match: Match) -> Iterator[Match]:
        if value is None or value.index != self.index or (node := value.producer).op.kind != self.kind:
            return
        missing = len(self.operands) - len(node.inputs)
        if (missing < 0 and not self.open_ended) or not self._attributes_fit(node):
            return
        inputs = node.inputs + [None] * missing
        swappable = node.op.commutative and len(inputs) == 2 and inputs[0] is not inputs[1]
        for named in Match(match.bound, (*match.operations, node)).binding(self.name, node):
            for order in (inputs, inputs[::-1]) if swappable else (inputs,):
                for found in _match_all(self.operands, order, named):
                    if not self._number_raises_rank(order):
                        yield found

    def _number_raises_rank(self, inputs: Sequence[Value | None]) -> bool:
        """`x * [[2]]` is not `x * 2` where the constant adds axes to the result."""
        ranks = [len(value.type.dims or ()) if value else 0 for value in inputs]
        numbers = [isinstance(pattern, _Number) for pattern in self.operands]
        others = [rank for rank, is_number in zip(ranks, numbers) if not is_number]
        return any(is_number and rank > max(others, default=0) for rank, is_number in zip(ranks, numbers))

    def _attributes_fit(self, node: Operation) -> bool:
        if not self.attributes and (self.name is not None or not node.op.defaults):
            return True
        actual = node.op.attributes
        for key, wanted in self.attributes.items():
            found = actual.get(key)
            if not (
                wanted(found) if callable(wanted) else found == (tuple(wanted) if type(wanted) is list else wanted)
            ):
                return False
        unmentioned = (key for key in node.op.defaults if key in actual and key not in self.attributes)
        return self.name is not None or all(actual[key] == node.op.defaults[key] for key in unmentioned)


def is_near(value: Value, number: float) -> bool:
    """Whether a value is a one-element constant that is `number`, as far as its type and an exporter's digits allow."""
    constant = value.type.constant
    if constant is None or constant.size != 1 or constant.dtype == object:
        return False
    found = float(constant.read().reshape(()))
    if number * 4 % 1 == 0:  # every float type holds such a number exactly
        return found == number
    tolerance = 2e-5 if constant.dtype.itemsize >= 4 else 1e-3 if constant.dtype == np.float16 else 8e-3
    return abs(found - number) <= tolerance * abs(number)


def _as_pattern(operand: Pattern | float) -> Pattern:
    return operand if isinstance(operand, Pattern) else _Number(where=partial(is_near, number=operand))


def _match_all(patterns: Sequence[Pattern], values: Sequence[Value | None], match: Match) -> Iterator[Match]:
    if not patterns:
        yield match
        return
    for extended in patterns[0].matches(values[0], match):
        yield from _match_all(patterns[1:], values[1:], extended)


class _OpPatterns(MatchesOps):
    def _call_named(self, kind: str, /, *operands: Any, **attributes: Any) -> OpPattern:
        pattern, caller = OpPattern(kind, *operands, **attributes), sys._getframe(1)
        pattern.written_at = caller.f_code.co_filename, caller.f_lineno
        return pattern


p = _OpPatterns()
