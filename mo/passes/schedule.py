"""Puts passes and analyzers in order, and runs passes."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeVar

import networkx as nx

from mo.context import Context, context_of
from mo.graph.graph import Graph
from mo.passes.analyzer import Findings
from mo.passes.steps import Finish, Replacer, Start, Step
from mo.utils.blame import blame, place_of
from mo.utils.error import Error, UsageError
from mo.utils.modules import is_built_in, is_extension
from mo.utils.text import did_you_mean

StepT = TypeVar("StepT", bound=Step)


def in_order(
    built_in: Sequence[type[StepT]], plugins: Sequence[type[StepT]], *, plugins_first: bool = True
) -> list[type[StepT]]:
    """Plugins come first, or last, unless they place themselves. One with a built-in's name takes its place."""
    if not plugins:
        return list(built_in)
    steps = {step.__name__: step for step in (*built_in, *plugins)}
    fixed = [Start.__name__, *(step.__name__ for step in built_in)]
    closing = (index for index, step in enumerate(built_in, 1) if _closes_back_phase(step))
    fixed.insert(next(closing, len(fixed)), Finish.__name__)
    constraints: nx.DiGraph[str] = nx.DiGraph()
    constraints.add_nodes_from(steps)
    nx.add_path(constraints, fixed)
    for name, step in steps.items():
        edges = [(other.__name__, name) for other in _neighbours(step, "run_after", steps)]
        edges += [(name, other.__name__) for other in _neighbours(step, "run_before", steps)]
        constraints.add_edges_from(edge for edge in edges if all(map(constraints.has_node, edge)))
    earliest = {Start.__name__, *nx.ancestors(constraints, Start.__name__)}
    place = {name: (name not in earliest, (name in fixed) == plugins_first, i) for i, name in enumerate(constraints)}
    try:
        ordered = nx.lexicographical_topological_sort(constraints, place.__getitem__)
        return [steps[name] for name in ordered if name in steps]
    except nx.NetworkXUnfeasible:
        cycle = [edge[0] for edge in nx.find_cycle(constraints)]
        raise Error(f"run_after and run_before form a cycle: {' -> '.join([*cycle, cycle[0]])}.") from None


def _neighbours(step: type[Step], method: str, known: Mapping[str, type[Step]]) -> list[type[Step]]:
    try:
        answer = getattr(step(), method)() or ()
        others: list[Any] = [answer] if isinstance(answer, str) else list(answer)
    except Exception as error:
        raise Error(f"{step.__name__} cannot be put in order: {blame(error, step)}") from error
    for other in others:
        if not isinstance(other, type):
            near = did_you_mean(other, known) if isinstance(other, str) and other not in known else ""
            raise Error(
                f"{step.__name__}.{method} must return a list of classes, not {other!r} {place_of(step, method)}.{near}"
            )
    return others


def _closes_back_phase(step: type[Step]) -> bool:
    return issubclass(step, Replacer) and step.phase == "back" and step.required


def answers_to(step: type[Step], name: str) -> bool:
    return name == step.id or name.rpartition(".")[2] == step.__name__


def is_listed(step: type[Step], names: Iterable[str]) -> bool:
    return any(answers_to(step, name) for name in names)


def listed_in(variable: str) -> list[str]:
    return [name.strip() for name in os.environ.get(variable, "").split(",")]


def is_enabled(step: type[Step], context: Context) -> bool:
    """Flags and environment variables override `enabled`, and disabling wins."""
    if is_listed(step, (*context.options.disable_pass, *listed_in("MO_DISABLED_TRANSFORMS"))):
        if getattr(step, "required", False):
            raise UsageError(f"The pass {step.__name__} cannot be turned off: the conversion relies on it.")
        return False
    return step.enabled or is_listed(step, listed_in("MO_ENABLED_TRANSFORMS"))


def consult_plugins(graph: Graph) -> None:
    """Runs the plugins' analyzers in a conversion, where only `AnalysisResults` shows what they found."""
    context, findings = context_of(graph), Findings()
    for analyzer in context.registry.analyzers if context.registry.has_plugins else ():
        if not is_built_in(analyzer) and not analyzer.needs_shapes and is_enabled(analyzer, context):
            findings.consult(analyzer, graph)


def passes_of(context: Context, phase: str) -> list[type[Replacer]]:
    scopes = {"front": context.source.framework, "back": context.target}
    return context.registry.passes(phase, scopes.get(phase, ""))


def run_phase(graph: Graph, phase: str, only: Callable[[type[Replacer]], bool] = lambda _: True) -> None:
    context = context_of(graph)
    for replacer in passes_of(context, phase):
        if only(replacer) and is_enabled(replacer, context):
            run_pass(replacer, graph)


def run_pass(replacer: type[Replacer], graph: Graph) -> None:
    record = graph.context.journal.begin(replacer.__name__, replacer.phase)
    record.nodes_before, revisions = len(graph), [(each, each.revision) for each in graph.nested()]
    try:
        with nullcontext() if is_extension(replacer) else _old_view(replacer, graph):
            if all(condition(graph) for condition in replacer.graph_condition):
                _apply(replacer, graph)
    except Exception as error:
        if isinstance(error, Error) and is_built_in(replacer):
            raise
        raise Error(f"The pass {replacer.__name__} failed: {blame(error, replacer)}") from error
    record.nodes_after, record.changed = len(graph), any(each.revision != revision for each, revision in revisions)
    for observe in context_of(graph).observers:
        observe(record, graph)


def _old_view(replacer: type[Replacer], graph: Graph) -> AbstractContextManager[None]:
    """Any plugin may use it, and none of our own passes does."""
    from mo.legacy.editing import editing

    return editing(replacer, graph)


def _apply(replacer: type[Replacer], graph: Graph) -> None:
    # The rewrite driver tidies up as it goes, and a cut may yet choose nodes that look dead before it.
    prunes = not replacer.rules and not getattr(replacer, "before_cut", False)
    for each in [graph] if replacer.run_not_recursively else graph.nested():
        revision = each.revision
        replacer().find_and_replace_pattern(each)
        if prunes and each.revision != revision:
            each.prune()
