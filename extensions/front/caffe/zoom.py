"""Forks disagree on what Interp's `zoom_factor` means, and a prototxt does not say which fork it is for."""

from mo.plugin import FrontReplacementPattern, Graph, NodeError, Operation, SourceOp, translate


class ChooseZoomRule(FrontReplacementPattern):
    """Lets Interp multiply the number of pixels, not of the gaps between them, if only that fits the net."""

    def find_and_replace_pattern(self, graph: Graph) -> None:
        zooms = {node: node.op for node in graph.operations.values() if _only_zooms(node)}
        if not zooms or _fits(graph):
            return
        for node, op in zooms.items():
            graph.set_op(node, op.replace(attrs=op.attrs | {"zooms_pixels": True}))
        if not _fits(graph):
            for node, op in zooms.items():
                graph.set_op(node, op)
            return
        for node in zooms:
            graph.context.journal.applied("zoom_pixels", node.lineage)
        graph.context.journal.note("Interp enlarges to size * zoom_factor, since DeepLab's rule does not fit this net.")


def _only_zooms(node: Operation) -> bool:
    if not isinstance(node.op, SourceOp) or node.kind != "Interp" or len(node.inputs) != 1:
        return False
    return bool(node.op.attrs.get("zoom_factor", 1) > 1 == node.op.attrs.get("shrink_factor", 1))


def _fits(graph: Graph) -> bool:
    try:
        translate(graph)
    except NodeError:
        return False
    return True
