"""Finds the learned weights of each source layer.

They are counted in the source graph, since translation splits, pads and invents constants.
"""

from collections.abc import Mapping, Sequence

from mo.opset import BatchNormalization
from mo.plugin import ConstOp, Graph, Operation, Value, context_of
from mo.toolkit import is_float
from mo.utils.modules import is_built_in


def count_parameters(source: Graph, layers: Mapping[str, Sequence[Operation]]) -> dict[str, int]:
    """By layer, the size of the weights that it is the first to read. `layers` holds the ops of each at run time."""
    lacks_weights = context_of(source).source.lacks_weights
    carried: dict[Operation, list[Value]] = {}
    counted: set[Value] = set()
    counts: dict[str, int] = {}
    for node in source.ordered():
        operands = [carried.get(value.producer, []) for value in node.operands]
        if isinstance(node.op, ConstOp):
            carried[node] = [node.output] if _may_be_weight(node.output) else []
        elif node.origin not in layers:  # it only prepares a weight, as a transpose does, or passes a tensor on
            if not node.operands or node.operands[0].producer not in carried:
                continue
            joined = list(dict.fromkeys(_joined(operands)))
            carried[node] = joined if "concat" in node.kind.lower() else max(operands, key=_size, default=[])
        elif any(map(_takes_weights, ops := layers[node.origin])):
            weights = _stand_ins(ops) if lacks_weights else _without_statistics(_joined(operands), ops)
            weights += _within_bodies(node)
            counts[node.origin] = counts.get(node.origin, 0) + _size(list(set(weights) - counted))
            counted.update(weights)
    return counts


def _may_be_weight(value: Value) -> bool:
    is_byte = value.dtype.kind != "b" and value.dtype.itemsize == 1
    quantised = is_byte or any("Dequantize" in node.kind for node, _ in value.uses)
    return value.rank > 0 and (is_float(value.dtype) or quantised)


def _takes_weights(node: Operation) -> bool:
    return node.op.reads_weights or not is_built_in(type(node.op))


def _without_statistics(weights: list[Value], ops: Sequence[Operation]) -> list[Value]:
    """Of a batch norm's vectors two are running statistics, and a shorter one is a factor of those."""
    if not weights or not any(isinstance(node.op, BatchNormalization) for node in ops):
        return weights
    longest = max(_size([weight]) for weight in weights)
    vectors = [weight for weight in weights if _size([weight]) == longest]
    return vectors[:2] if len(vectors) >= 4 else []


def _stand_ins(ops: Sequence[Operation]) -> list[Value]:
    """Without a weights file only translation knows the shapes. The ones and zeros that it adds are no weights."""
    operands = (x for node in ops for x in node.operands[: 3 if isinstance(node.op, BatchNormalization) else None])
    return [x for x in operands if x.is_constant and _may_be_weight(x) and x.array.flat[:1].tolist() not in ([0], [1])]


def _within_bodies(node: Operation) -> list[Value]:
    constants = (inner.output for body in node.op.bodies for inner in body.walk() if isinstance(inner.op, ConstOp))
    return list(filter(_may_be_weight, constants))


def _joined(operands: Sequence[list[Value]]) -> list[Value]:
    return [weight for weights in operands for weight in weights]


def _size(weights: Sequence[Value]) -> int:
    return sum(weight.producer.op.constant.size for weight in weights)
