"""TensorFlow's ops."""

from collections.abc import Sequence
from typing import Any

from mo.plugin import ConstOp, Dialect, Graph, Operation, SourceOp, Value

# Annotations, the types and the number of the operands, and hints on how to compute.
tf = Dialect("tf", ignores=("T", "_*", "N", "Tidx", "Tindices", "use_cudnn_on_gpu"))


def add_node(graph: Graph, like: Operation, op_type: str, inputs: Sequence[Value | None], **attrs: Any) -> Operation:
    """Adds a source node that stands for `like`, or for a part of it."""
    bodies = tuple(key for key, value in attrs.items() if isinstance(value, Graph))
    op = SourceOp(dialect=tf.name, op_type=op_type, attrs=attrs, body_keys=bodies)
    return graph.add(f"{like.id}/{op_type}", op, inputs, lineage=like.lineage)


def nodes_of(graph: Graph, *op_types: str) -> list[Operation[SourceOp]]:
    return [node for node in graph.operations.values() if node.kind in op_types]


def origin_of(value: Value) -> Value:
    """The value that this one is a copy of, in a source graph."""
    met = set()
    while value.producer.kind in ("Identity", "IdentityN") and value not in met:
        met.add(value)
        value = value.producer.operands[value.index]
    return value


def literal(value: Value) -> list[Any] | None:
    """The elements of a small constant in a source graph."""
    op = origin_of(value).producer.op
    return op.constant.read().reshape(-1).tolist() if isinstance(op, ConstOp) and op.constant.size <= 16 else None


def controls_of(graph: Graph, node: Operation) -> list[Operation]:
    """The nodes that must run before this one, though it does not read them."""
    return [graph.operations[id] for id in graph.nodes[node.id].get("controls", ()) if id in graph.operations]
