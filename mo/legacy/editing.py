"""Lets a plugin's pass see and change a graph through `Node` and `Port`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mo.context import Context, context_of
from mo.front.translation import translate
from mo.graph.graph import Graph
from mo.graph.rewrite import fold_constants
from mo.legacy.attributes import commit, edits_of
from mo.passes.steps import Replacer

# For the calls of the old interface that take no graph.
running: ContextVar[Context] = ContextVar("running")


@contextmanager
def editing(replacer: type[Replacer], graph: Graph) -> Iterator[None]:
    """When the pass ends, writes what it set into the ops, and infers types again."""
    typed, graphs = replacer.phase != "front", [(each, each.revision) for each in graph.nested()]
    if typed and "layout" in graph.graph:
        graph.graph["layout"] = "NCHW"
    for each, _ in graphs:
        each.graph.update(graph.graph)
        each.stage = replacer.phase
    token = running.set(context_of(graph))
    try:
        yield
        stale = replacer.force_shape_inference
        for each, revision in graphs:
            edited = bool(edits_of(each))
            commit(each)
            stale |= edited and each.revision != revision
        if typed and stale:
            graph.take_nodes_of(translate(graph))
        if typed and (stale or replacer.force_clean_up):
            fold_constants(graph)
    finally:
        running.reset(token)
        graph.stage = None
