"""Finds the layers whose weights can be quantised."""

import math
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple

from mo.opset import Cast, Conv, ConvTranspose, Gather, Gemm, MatMul, Transpose
from mo.plugin import FLOAT16, FLOAT32, Context, Graph, Operation, Quantization, UsageError, Value
from mo.toolkit import feeds_jump, first_operand, holds_floats, is_ascending, order_of

Kind = Literal["product", "convolution", "embedding"]


class Layer(NamedTuple):
    """The node reads the constant `stored`, perhaps widened or transposed. Its channels lie along `axis` of that."""

    node: Operation
    kind: Kind
    stored: Value
    axis: int
    is_transposed: bool

    @property
    def port(self) -> int:
        return int(self.kind != "embedding")

    @property
    def terms(self) -> int:
        """The number of weights in one channel."""
        return math.prod(shape := self.stored.type.static_shape) // shape[self.axis]


def scheme_of(context: Context) -> Quantization:
    return context.registry.writers[context.target].quantization


def kept_in_floats(context: Context) -> Callable[[Operation], bool]:
    """Whether `--keep_float` names a source node that a node came from."""
    kept: set[str] = set()
    for pattern in context.options.keep_float:
        found = {name for name in context.source.nodes if name == pattern or fnmatchcase(name, pattern)}
        if not found:
            raise UsageError(f"--keep_float names '{pattern}', which fits no node. --analyze lists the layers.")
        kept |= found
    return lambda node: bool(kept) and not kept.isdisjoint(node.origins)


def layers_in(graph: Graph) -> Iterator[Layer]:
    for node in graph.ordered():
        match node.op:
            case Conv() | ConvTranspose():
                layer = _layer(node, "convolution", node.operands[1], int(isinstance(node.op, ConvTranspose)))
            case Gemm() | MatMul():
                layer = _layer(node, "product", node.operands[1], 1 - node.op.attributes.get("transB", 0))
            case Gather(axis=0) if not feeds_jump(node.output):
                layer = _layer(node, "embedding", node.operands[0], 0)
            case _:
                continue
        if layer:
            yield layer


def _layer(node: Operation, kind: Kind, weights: Value, axis: int) -> Layer | None:
    if weights.dtype not in (FLOAT32, FLOAT16) or not weights.type.is_static or 0 in weights.shape:
        return None
    if kind != "convolution" and weights.rank != 2:
        return None
    is_transposed = False
    while not weights.is_constant:
        step = weights.producer
        if isinstance(step.op, Transpose) and weights.rank == 2:
            is_transposed ^= not is_ascending(order_of(step))
        elif not isinstance(step.op, Cast) or not holds_floats(first_operand(step)):
            return None
        weights = first_operand(step)
    return Layer(node, kind, weights, axis ^ is_transposed, is_transposed)
