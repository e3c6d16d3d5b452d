"""Heads that take a label, which only training reads."""

from mo.plugin import FrontReplacementPattern, Graph, SourceOp

LABELLED_HEADS = (
    *("SoftmaxOutput", "Softmax", "SoftmaxActivation", "SVMOutput"),
    *("LinearRegressionOutput", "LogisticRegressionOutput", "MAERegressionOutput"),
)


class SoftmaxInputPruning(FrontReplacementPattern):
    """Drops the labels of softmax and regression heads, and whatever fed only those."""

    before_cut = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        nodes = graph.operations.values()
        heads = [node for node in nodes if isinstance(node.op, SourceOp) and node.kind in LABELLED_HEADS]
        feeding = graph.ancestors(label.producer for head in heads for label in head.operands[1:])
        for head in heads:
            if len(head.inputs) > 1:
                graph.set_inputs(head, head.inputs[:1])
                graph.context.journal.applied("drop_label", head.lineage)
        needed = graph.ancestors(graph.results)
        for node in [node for node in nodes if node in feeding and node not in needed]:
            graph.remove(node)
