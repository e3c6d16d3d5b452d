"""Finds the branches that no input took."""

from collections.abc import Sequence

from mo.front.interface import Feeds
from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.graph.interpreter import interpret
from mo.graph.operation import Operation, Value
from mo.opset import If
from mo.utils.error import Error

_MOST_NAMED = 3


def untaken_branches_note(graph: Graph, input_sets: Sequence[Feeds]) -> str:
    """Branches within loops are not followed."""
    taken: dict[Operation[If], set[bool]] = {}
    try:
        for feeds in input_sets:
            _follow(graph, [feeds[x.name] for x in graph.inputs], taken)
    except Error:
        return "Which branches the inputs took is not known."
    sides = {True: "then", False: "else"}
    untaken = [f"the {sides[way]} branch of '{node.origin}'" for node in taken for way in sides.keys() - taken[node]]
    more = f" and {len(untaken) - _MOST_NAMED} more" if len(untaken) > _MOST_NAMED else ""
    return f"No input took {', '.join(untaken[:_MOST_NAMED])}{more}." if untaken else ""


def _follow(graph: Graph, inputs: Sequence[Array], taken: dict[Operation[If], set[bool]]) -> None:
    branches = [node for node in graph.ordered() if isinstance(node.op, If)]
    needed, arrays = {x for node in branches for x in node.operands}, dict(zip(graph.inputs, inputs))

    def keep(value: Value, array: Array) -> None:
        if value in needed:
            arrays[value] = array

    if branches:
        interpret(graph, inputs, keep)
    for node in branches:
        condition, *captures = (arrays[x] for x in node.operands)
        taken.setdefault(node, set()).add(bool(condition.item()))
        _follow(node.op.then_branch if condition.item() else node.op.else_branch, captures, taken)
