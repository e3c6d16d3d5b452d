"""Readies a freshly loaded graph for old plugins."""

from mo.context import context_of
from mo.graph.graph import Graph
from mo.graph.structure import SourceOp
from mo.legacy.attributes import vocabulary_of
from mo.legacy.extractor import FrontExtractorOp
from mo.legacy.node import Node
from mo.legacy.op import Op
from mo.passes.schedule import is_enabled, run_pass
from mo.passes.steps import FrontReplacementPattern
from mo.utils.blame import blame
from mo.utils.error import Error


class RunExtractors(FrontReplacementPattern):
    """Hands each node to the extractor of its type, or without one to the old-style op of that name."""

    before_cut = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        context = context_of(graph)
        scope = f"front/{context.source.framework}"
        ops = {op.op.lower(): op for op in context.registry.plugins(Op, scope) if op.op}
        found = context.registry.plugins(FrontExtractorOp, scope)
        extractors = {each.op.lower(): each for each in found if each.op and is_enabled(each, context)}
        for operation in [node for node in graph.operations.values() if isinstance(node.op, SourceOp)]:
            node, kind = Node(graph, operation.id), operation.kind.lower()
            try:
                if kind in extractors:
                    extractors[kind].extract(node)
                elif kind in ops:
                    ops[kind].update_node_stat(node, {key: node[key] for key in operation.op.attrs})
            except Exception as error:
                plugin = extractors.get(kind) or ops[kind]
                raise Error(f"{plugin.__name__} failed at node '{node.id}': {blame(error, plugin)}") from error


def after_loading(graph: Graph) -> None:
    """Sets the keys that they expect in `graph.graph`, and runs their extractors."""
    context = context_of(graph)
    framework = context.source.framework
    graph.graph.update(fw=framework, cmd_params=context.options, layout=vocabulary_of(framework).layout)
    if any(context.registry.plugins(base, f"front/{framework}") for base in (Op, FrontExtractorOp)):
        run_pass(RunExtractors, graph)
