"""Puts passes and analyzers in order, and runs passes."""

import os
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import TypeVar

import networkx as nx

from mo.context import Context
from mo.discovery import is_built_in
from mo.front.translation import translate
from mo.graph.attributes import commit
from mo.graph.graph import Graph
from mo.graph.rewrite import fold_constants
from mo.replacer import Finish, Replacer, Start, Step
from mo.utils.blame import blame
from mo.utils.error import Error, UsageError
from mo.utils.model_analysis import Findings

StepT = TypeVar("StepT", bound=Step)

# For the calls of the old plugin interface that take no graph.
running: ContextVar[Context] = ContextVar("running")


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
        try:
            edges = [(other.__name__, name) for other in step().run_after() or ()]
            edges += [(name, other.__name__) for other in step().run_before() or ()]
        except Exception as error:
            raise Error(f"{name} cannot be put in order: {blame(error, step)}") from error
        constraints.add_edges_from(edge for edge in edges if all(map(constraints.has_node, edge)))
    earliest = {Start.__name__, *nx.ancestors(constraints, Start.__name__)}
    place = {name: (name not in earliest, (name in fixed) == plugins_first, i) for i, name in enumerate(constraints)}
    try:
        ordered = nx.lexicographical_topological_sort(constraints, place.__getitem__)
        return [steps[name] for name in ordered if name in steps]
    except nx.NetworkXUnfeasible:
        cycle = [edge[0] for edge in nx.find_cycle(constraints)]
        raise Error(f"run_after and run_before form a cycle: {' -> '.join([*cycle, cycle[0]])}.") from None


def _closes_back_phase(step: type[Step]) -> bool:
    return issubclass(step, Replacer) and step.phase == "back" and step.required


def answers_to(step: type[Step], name: str) -> bool:
    return name == step.id or name.rpartition(".")[2] == step.__name__


def listed_in(variable: str) -> list[str]:
    return [name.strip() for name in os.environ.get(variable, "").split(",")]


def is_enabled(step: type[Step], context: Context) -> bool:
    """Flags and environment variables override `enabled`, and disabling wins."""
    if any(answers_to(step, name) for name in (*context.options.disable_pass, *listed_in("MO_DISABLED_TRANSFORMS"))):
        if getattr(step, "required", False):
            raise UsageError(f"The pass {step.__name__} cannot be turned off: the conversion relies on it.")
        return False
    return step.enabled or any(answers_to(step, name) for name in listed_in("MO_ENABLED_TRANSFORMS"))


def after_loading(graph: Graph) -> None:
    """Finishes a loaded graph for plugins: the keys that they expect in `graph.graph`, and their extractors."""
    context = graph.context
    context.registry.check_pass_names(context.options.disable_pass)
    if context.registry.has_plugins:
        graph.graph.update(cmd_params=context.options, layout=context.registry.vocabulary(context.framework).layout)
        for replacer in context.registry.extraction(context.framework):
            run_pass(replacer, graph)


def consult_plugins(graph: Graph) -> None:
    """Runs the plugins' analyzers in a conversion, where only `AnalysisResults` shows what they found."""
    context, findings = graph.context, Findings()
    for analyzer in context.registry.analyzers if context.registry.has_plugins else ():
        if not is_built_in(analyzer) and not analyzer.needs_shapes and is_enabled(analyzer, context):
            findings.consult(analyzer, graph)


def run_phase(graph: Graph, phase: str, only: Callable[[type[Replacer]], bool] = lambda _: True) -> None:
    context = graph.context
    for replacer in context.registry.passes(phase, context.target if phase == "back" else context.framework):
        if only(replacer) and is_enabled(replacer, context):
            run_pass(replacer, graph)


def run_pass(replacer: type[Replacer], graph: Graph) -> None:
    record = graph.context.journal.begin(replacer.__name__, replacer.phase)
    record.nodes_before = len(graph)
    token = running.set(graph.context)
    try:
        record.changed = _apply(replacer, graph)
    except Exception as error:
        if isinstance(error, Error) and is_built_in(replacer):
            raise
        raise Error(f"The pass {replacer.__name__} failed: {blame(error, replacer)}") from error
    finally:
        running.reset(token)
        graph.stage = None
    record.nodes_after = len(graph)
    for observe in graph.context.observers:
        observe(record, graph)


def _apply(replacer: type[Replacer], graph: Graph) -> bool:
    """Returns whether the pass changed anything."""
    graph.stage, typed = replacer.phase, replacer.phase != "front"
    if typed and "layout" in graph.graph:
        graph.graph["layout"] = "NCHW"
    if not all(condition(graph) for condition in replacer.graph_condition):
        return False
    changed, stale = False, replacer.force_shape_inference
    for each in [graph] if replacer.run_not_recursively else graph.nested():
        each.graph.update(graph.graph)
        each.stage, revision = replacer.phase, each.revision
        replacer().find_and_replace_pattern(each)
        # The rewrite driver tidies up as it goes, and a cut may yet choose nodes that look dead before it.
        if each.revision != revision and not replacer.rules and not getattr(replacer, "before_cut", False):
            each.prune()
        edited = bool(each.edits)
        commit(each)
        changed |= each.revision != revision
        stale |= edited and each.revision != revision
    if typed and stale:
        graph.become(translate(graph))
    if typed and (stale or replacer.force_clean_up):
        fold_constants(graph)
    return changed
