"""If and Case."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeAlias

from mo.opset import If, build_body
from mo.plugin import BOOL, Builder, Graph, Operation, SourceOp, Value, inline

from ..shared import as_scalar
from .dialect import tf
from .lists import as_tensor

_Branch: TypeAlias = Callable[..., Sequence[Any]]
_DESCRIPTIONS = ("Tcond", "Tin", "Tout", "output_shapes")


def truth(g: Builder, x: Value, from_switches: bool) -> Value:
    """A scalar is true unless it is zero, and any other tensor unless it is empty. A Switch reads its one element."""
    if x.type.dims is not None and x.rank and not from_switches:
        return g.Greater(g.ReduceProd(g.Shape(x), keepdims=0), 0)
    return as_scalar(g, g.cast(x, BOOL))


@tf.translates("If", "StatelessIf", ignores=_DESCRIPTIONS, virtual=True)
def branch(
    g: Builder, condition: Value, *arguments: Any, then_branch: Graph, else_branch: Graph, from_switches: bool = False
) -> Sequence[Any]:
    holds = truth(g, condition, from_switches)
    return _choose(g, holds, arguments, partial(call, then_branch), partial(call, else_branch))


@tf.translates("Case", "StatelessCase", ignores=(*_DESCRIPTIONS, "branches*"), virtual=True)
def case(g: Builder, index: Value, *arguments: Any, node: Operation[SourceOp]) -> Sequence[Any]:
    """An index that is out of range takes the last branch."""

    def among(first: int, stop: int, g: Builder, index: Value, *arguments: Any) -> Sequence[Any]:
        if stop - first == 1:
            return call(branches[first], g, *arguments)
        middle = (first + stop) // 2
        halves = partial(among, first, middle), partial(among, middle, stop)
        return _choose(g, g.Less(index, middle), [index, *arguments], *halves)

    branches = node.op.bodies
    return among(0, len(branches), g, g.Where(g.Less(index, 0), len(branches), index), *arguments)


def call(function: Graph, g: Builder, *arguments: Any) -> list[Any]:
    """Translates a body in place. Its nodes have names of their own, so they do not take the builder's."""
    unnamed = g.derived(g.graph)
    results = inline(unnamed, function, arguments)
    g.created += unnamed.created
    return results


def _choose(g: Builder, condition: Value, arguments: Sequence[Any], then: _Branch, otherwise: _Branch) -> Sequence[Any]:
    if condition.is_constant:
        return (then if condition.array else otherwise)(g, *arguments)
    tensors = [as_tensor(g, argument) for argument in arguments]

    def typed(branch: _Branch) -> Graph:
        return build_body(g, [x.type for x in tensors], lambda g, *x: [as_tensor(g, y) for y in branch(g, *x)])

    return g.emit(If(then_branch=typed(then), else_branch=typed(otherwise)), condition, *tensors)
