"""Puts passes and analyzers in order, and runs passes."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

import networkx as nx

from mo.context import Context
from mo.graph.graph import Graph
from mo.replacer import Replacer, Step
from mo.utils.error import Error, UsageError, describe

StepT = TypeVar("StepT", bound=Step)


def in_order(built_in: Sequence[type[StepT]], plugins: Sequence[type[StepT]]) -> list[type[StepT]]:
    """Plugins come first, unless they place themselves. One with a built-in's name takes its place."""
    fixed = [step.__name__ for step in built_in]
    steps = {step.__name__: step for step in (*built_in, *plugins)}
    if not plugins:
        return list(built_in)
    constraints: nx.DiGraph[str] = nx.DiGraph()
    constraints.add_nodes_from(steps)
    nx.add_path(constraints, fixed)
    for name, step in steps.items():
        try:
            after, before = step().run_after(), step().run_before()
        except Exception as error:
            raise Error(f"{name} cannot be put in order: {describe(error)}") from error
        constraints.add_edges_from((other.__name__, name) for other in after if other.__name__ in steps)
        constraints.add_edges_from((name, other.__name__) for other in before if other.__name__ in steps)
    place = {name: (name in fixed, index) for index, name in enumerate(steps)}
    try:
        return [steps[name] for name in nx.lexicographical_topological_sort(constraints, place.__getitem__)]
    except nx.NetworkXUnfeasible:
        cycle = [edge[0] for edge in nx.find_cycle(constraints)]
        raise Error(f"run_after and run_before form a cycle: {' -> '.join([*cycle, cycle[0]])}.") from None


def is_enabled(step: type[Step], context: Context) -> bool:
    """Flags and environment variables override `enabled`, and disabling wins."""

    def is_among(names: Sequence[str]) -> bool:
        return any(name == step.id or name.rpartition(".")[2] == step.__name__ for name in names)

    def listed_in(variable: str) -> list[str]:
        return [name.strip() for name in os.environ.get(variable, "").split(",")]

    if is_among([*context.options.disable_pass, *listed_in("MO_DISABLED_TRANSFORMS")]):
        if getattr(step, "required", False):
            raise UsageError(f"The pass {step.__name__} cannot be turned off: the conversion relies on it.")
        return False
    return step.enabled or is_among(listed_in("MO_ENABLED_TRANSFORMS"))


def run_phase(graph: Graph, phase: str, only: Callable[[type[Replacer]], bool] = lambda _: True) -> None:
    context = graph.context
    for replacer in context.registry.passes(phase, context.target if phase == "back" else context.framework):
        if only(replacer) and is_enabled(replacer, context):
            run_pass(replacer, graph)


def run_pass(replacer: type[Replacer], graph: Graph) -> None:
    record = graph.context.journal.begin(replacer.__name__, replacer.phase)
    record.nodes_before = len(graph)
    try:
        if all(condition(graph) for condition in replacer.graph_condition):
            for each in [graph] if replacer.run_not_recursively else graph.nested():
                revision = each.revision
                replacer().find_and_replace_pattern(each)
                record.changed |= each.revision != revision
                if each.revision != revision and not replacer.rules:  # the rewrite driver tidies up as it goes
                    each.prune()
    except Error:
        raise
    except Exception as error:
        raise Error(f"The pass {replacer.__name__} failed: {describe(error)}") from error
    record.nodes_after = len(graph)
    for observe in graph.context.observers:
        observe(record, graph)
