from mo.plugin import AnalyzeAction


class LargestWeights(AnalyzeAction):
    """Lists the three largest constants."""

    def analyze(self, graph):
        sizes = {node.name: node.shape.prod() for node in graph.get_op_nodes(op="Const")}
        largest = sorted(sizes, key=sizes.get, reverse=True)[:3]
        message = f"The largest weight is '{largest[0]}'." if largest else None
        return {"largest_weights": {name: sizes[name] for name in largest}}, message
