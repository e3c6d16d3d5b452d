"""Applies old plugins' extractors to a freshly loaded graph."""

from mo.front.common.replacement import FrontReplacementPattern
from mo.graph.graph import Graph, Node
from mo.graph.structure import SourceOp
from mo.legacy.extractor import FrontExtractorOp
from mo.legacy.op import Op
from mo.schedule import is_enabled
from mo.utils.blame import blame
from mo.utils.error import Error


class RunExtractors(FrontReplacementPattern):
    """Hands each node to the extractor of its type, or without one to the old-style op of that name."""

    before_cut = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        context, scope = graph.context, f"front/{graph.context.framework}"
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
