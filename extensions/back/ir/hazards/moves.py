"""Ops that the runtime moves past their neighbours, or drops, where that changes the result."""

from collections.abc import Sequence

from mo.opset import (
    Abs,
    Add,
    Concat,
    Conv,
    Div,
    Elementwise,
    GatherElements,
    MaxPool,
    MaxPoolWithIndices,
    Movement,
    Mul,
    Reduction,
    Relu,
    Reshaping,
    Shape,
    Slice,
    Sub,
    Transpose,
)
from mo.plugin import Dim, Operation, Value
from mo.toolkit import first_operand, is_reshape, reduced_axes

from ..neighbours import axes_of_constants, computed_operands, fusable_before, is_wide, producers
from ..ops import GroupedConvolution, RecurrentSequence
from .hazard import hazard


@hazard(Elementwise, needs=MaxPool | MaxPoolWithIndices)
def activates_a_pooled_convolution(node: Operation, x: Value) -> bool:
    """The runtime moves an activation in front of a MaxPool, also one that does not keep the order of values."""
    operands = computed_operands(node)
    if isinstance(node.op, Relu) or (isinstance(node.op, Add | Sub | Mul | Div) and len(operands) == 1):
        return False
    origins = (producers(operand, Elementwise | Reshaping | Transpose, branching=True) for operand in operands)
    return all(any(map(_pools_a_convolution, each)) for each in origins)


def _pools_a_convolution(node: Operation) -> bool:
    before = fusable_before(first_operand(node)) if isinstance(node.op, MaxPool | MaxPoolWithIndices) else ()
    return any(isinstance(each.op, Conv | GroupedConvolution) for each in before)


@hazard(Elementwise)
def raises_the_rank(node: Operation, x: Value) -> bool:
    """The runtime forgets the axes that a single number adds, as it moves that op up or fuses it with the next."""
    return _adds_axes_by_a_number(node) or _adds_axes_by_a_number(x.producer)


def _adds_axes_by_a_number(node: Operation) -> bool:
    if not isinstance(node.op, Elementwise) or len(operands := computed_operands(node)) != 1:
        return False
    return operands[0].rank < node.output.rank and not axes_of_constants(node)


@hazard(Elementwise)
def follows_a_wide_tensor(node: Operation, x: Value) -> bool:
    """Moved up to there, it would escape `FlattenWideArithmetic`."""
    moves = (each for each in producers(x, Movement) if isinstance(each.op, Movement) and each.operands)
    return computed_operands(node) == [x] and any(is_wide(first_operand(each)) for each in moves)


@hazard(Reduction)
def keeps_axes_before_a_new_one(node: Operation, x: Value) -> bool:
    """The runtime moves a new axis behind a reduction, and counts its place as if the reduced axes were gone."""
    if not node.op.keepdims or x is not first_operand(node):
        return False
    reshapes = (each for each in fusable_before(x) if isinstance(each.op, Reshaping))
    adds_axis = any(first_operand(each).rank < each.output.rank for each in reshapes)
    return adds_axis and 1 in x.shape[min(reduced_axes(node), default=x.rank) + 1 :]


@hazard(Reduction)
def reduces_a_false_unsqueeze(node: Operation, x: Value) -> bool:
    """The runtime takes a reshape that adds axes of size 1 for an unsqueeze, without checking the old last axis."""
    if x is not first_operand(node):
        return False
    shapes = ((first_operand(each).shape, each.output.shape) for each in fusable_before(x) if is_reshape(each))
    return any(
        len(old) < len(new) and new.count(1) > old[:-1].count(1) and not _is_within(old, new) for old, new in shapes
    )


def _is_within(dims: Sequence[Dim], others: Sequence[Dim]) -> bool:
    rest = iter(others)
    return all(dim in rest for dim in dims)


@hazard(Abs)
def unsigns_a_joined_vector(node: Operation, x: Value) -> bool:
    """The runtime moves an Abs up to the parts of a vector, although the Concat's other readers need their signs."""
    return x.rank == 1 and any(isinstance(each.op, Concat) for each in producers(x, Elementwise | Movement))


@hazard(GatherElements)
def gathers_from_a_slice(node: Operation, x: Value) -> bool:
    """The runtime removes a slice that starts at 0, although the gather depends on its sizes."""
    return x is first_operand(node) and isinstance(x.producer.op, Slice)


@hazard(RecurrentSequence)
def shares_steps(node: Operation, x: Value) -> bool:
    """The runtime turns the transpose before a recurrent layer into a reshape, for all its readers and its twins'."""
    if x is not first_operand(node) or node.op.layer.backward[1:]:
        return False
    chain = [each for each in producers(x, Transpose | Reshaping) if isinstance(each.op, Transpose | Reshaping)]
    transposes = [each for each in chain if isinstance(each.op, Transpose)]
    twins = [reader for each in transposes for reader in first_operand(each).consumers if reader not in chain]
    others = [reader for each in transposes for reader in each.output.consumers if reader not in (node, *chain)]
    has_twin = any(isinstance(twin.op, Transpose) for twin in twins)
    return has_twin or not all(isinstance(other.op, Shape) for other in others)
