"""Attention and rotary embeddings."""

from mo.plugin import Operation, Value

from ..layer import Layer, ncnn
from ..ops import Attend, Rotate


@ncnn.writes(Attend)
def attention(node: Operation[Attend], *operands: Value) -> Layer:
    return Layer("SDPA", operands, {5: len(operands) > 3, 6: float(node.op.scale or 0)})


@ncnn.writes(Rotate)
def rotary_embedding(node: Operation[Rotate], *operands: Value) -> Layer:
    return Layer("RotaryEmbed", operands, {0: node.op.interleaved})
