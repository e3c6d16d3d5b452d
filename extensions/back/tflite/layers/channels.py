"""Puts a layer between the transposes that give it its channels last."""

from typing import Any

from mo.opset import Cast, DequantizeLinear, Reshaping, Transpose, Unsqueeze
from mo.plugin import Builder, Op, Value
from mo.toolkit import Order, inverse, transposed

from ..ops import ChannelsLast, to_channels_last


def channels_last(g: Builder, layer: Op, x: Value, *others: Any, filter_order: Order = ()) -> Value:
    order = to_channels_last(x.rank)
    y = g.apply(ChannelsLast(layer=layer, filter_order=filter_order), transposed(g, x, order), *others)
    return transposed(g, y, inverse(order))


def is_weight(x: Value) -> bool:
    """Whether it is stored, though perhaps in another type or order."""
    while not x.is_constant:
        if not isinstance(x.producer.op, Cast | Transpose | Reshaping | DequantizeLinear):
            return False
        x = x.producer.operands[0]
    return True


def rearranged(g: Builder, weights: Value, op: Transpose | Unsqueeze, axes: tuple[int, ...] = ()) -> Value:
    """Layers that share weights also share this node, which is folded once they all read it."""
    for twin in weights.consumers:
        if twin.op == op and [each.type.known_ints for each in twin.operands[1:]] == [axes] * bool(axes):
            return twin.output
    unfolding = g.derived(g.graph, g.name, g.lineage, fold_weights=False)
    unfolding.created = g.created
    return unfolding.apply(op, weights, axes or None)
