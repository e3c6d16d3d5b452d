"""Gives layers quantised weights. Layers that share weights go on sharing them."""

from mo.opset import DequantizeLinear
from mo.plugin import Array, Builder, Graph, Operation, Value

from .layers import Layer
from .rounding import Grid, rounded


class StoredWeights:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self._stored: dict[object, tuple[DequantizeLinear, Value, Value, Value | None] | None] = {}

    def give(self, layer: Layer, grid: Grid, least_scale: Array | float = 0) -> Operation | None:
        """The node that now gives the layer's result. None if its weights stay as they are."""
        node, journal = layer.node, self.graph.context.journal
        g = Builder(self.graph, node.id, node.lineage)
        if (key := (layer.stored, layer.axis, grid, node.output.dtype)) not in self._stored:
            self._stored[key] = _stored(g, layer, grid, least_scale)
        if (stored := self._stored[key]) is None:
            journal.skipped("quantize", (node.lineage,), "its weights are not all finite")
            return None
        journal.applied(f"quantize_to_{grid.dtype.removeprefix('u')}", (node.lineage,))
        op, *operands = stored
        if layer.kind == "embedding" and not layer.is_transposed:
            return self._look_up(g, node, *stored[1:])
        weights = g.apply(op, *operands)
        self.graph.set_input(node, layer.port, g.Transpose(weights) if layer.is_transposed else weights)
        return node

    def _look_up(self, g: Builder, node: Operation, whole: Value, scale: Value, zero: Value | None) -> Operation:
        """Only the rows that are asked for become floats."""
        indices = node.operands[1]

        def of_rows(numbers: Value) -> Value:
            return g.cast(g.Unsqueeze(g.Gather(numbers, indices), [-1]), scale.dtype)

        rows = g.cast(g.Gather(whole, indices), scale.dtype)
        y = g.Mul(g.Sub(rows, of_rows(zero)) if zero else rows, of_rows(scale))
        self.graph.replace(node.output, y)
        self.graph.remove(node)
        g.name_producer(y)
        return y.producer


def _stored(
    g: Builder, layer: Layer, grid: Grid, least_scale: Array | float
) -> tuple[DequantizeLinear, Value, Value, Value | None] | None:
    found = rounded(layer.stored.producer.op.constant, layer.axis, grid, layer.node.output.dtype, least_scale)
    if found is None:
        return None
    op = DequantizeLinear(axis=found.axis, block_size=found.block_size)
    has_zero = not grid.least or layer.kind != "embedding"
    scale = g.cast(g.const(found.scale), layer.node.output.dtype)
    return op, g.const(found.whole), scale, g.const(found.zero) if has_zero else None
