"""What surrounds a node, as the runtime's optimiser sees it."""

from collections.abc import Iterable, Iterator
from types import UnionType

from mo.opset import DequantizeLinear, Elementwise, Identity, Reshaping, Transpose
from mo.plugin import Operation, Value
from mo.toolkit import is_reshape, varying_axes, walk

from .ops import FakeQuantize

# How far to look. The runtime's patterns are shorter.
MOST_STEPS = 32
VIEWS = Reshaping | Identity
_MOST_FOLDED_STEPS = 5
_AXES_OF_A_KERNEL = 6
_FOLDED = Elementwise | DequantizeLinear | Reshaping | Transpose


def readers_through_views(nodes: Iterable[Operation]) -> Iterator[Operation]:
    """These nodes, and the readers of those that are views."""
    return walk(nodes, lambda node: node.output.consumers if is_reshape(node) else [], MOST_STEPS)


def fusable_before(x: Value) -> Iterator[Operation]:
    """What gives `x`, back through the ops that the runtime may fuse, move or drop."""
    return producers(x, Elementwise | FakeQuantize | VIEWS | Transpose)


def follows_a_product(x: Value) -> bool:
    return any(each.op.multiplies_matrices for each in fusable_before(x))


def producers(x: Value, through: UnionType | type, *, branching: bool = False) -> Iterator[Operation]:
    """What gives `x`, back through these ops. Without `branching`, one that joins two computed tensors is the last."""

    def step(node: Operation) -> list[Operation]:
        if not isinstance(node.op, through):
            return []
        operands = computed_operands(node) if isinstance(node.op, Elementwise) else node.operands[:1]
        return [operand.producer for operand in operands] if branching or len(operands) == 1 else []

    return walk([x.producer], step, MOST_STEPS)


def computed_operands(node: Operation) -> list[Value]:
    return list(dict.fromkeys(operand for operand in node.operands if not is_folded(operand)))


def is_folded(x: Value, steps: int = _MOST_FOLDED_STEPS) -> bool:
    """Whether the runtime has it as a constant, as it has dequantised weights."""
    if steps and isinstance(x.producer.op, _FOLDED):
        return all(is_folded(operand, steps - 1) for operand in x.producer.operands)
    return x.is_constant


def axes_of_constants(node: Operation) -> set[int]:
    """The axes of an elementwise op's result along which its constant operands have several entries."""
    return {axis for x in node.operands if is_folded(x) for axis in varying_axes(x, node.output.rank)}


def is_wide(x: Value) -> bool:
    """Whether it is dynamic, and has more axes than the runtime's usual kernel for an elementwise op."""
    return len(x.type.dims or ()) > _AXES_OF_A_KERNEL and not x.type.is_static
