"""Ops that go wrong in the kernels which the runtime generates for attention, norms and chains of ops."""

from mo.opset import Add, Cast, Elementwise, Erf, GroupNormalization, MatMul, Mish, Reshaping, Softmax, Sub, Transpose
from mo.plugin import Operation, Value
from mo.toolkit import first_operand, is_enlarged, is_float, walk

from ..neighbours import MOST_STEPS, VIEWS, computed_operands, follows_a_product, fusable_before, producers
from ..ops import ScaledDotProductAttention
from ..tensor_ops import Copy
from .hazard import hazard

_MOST_ROWS_OF_A_CHAIN = 8
_ATTENDS = Softmax | ScaledDotProductAttention


@hazard(Cast)
def truncates_a_product(node: Operation, x: Value) -> bool:
    """In the kernel for a chain of matrix products, a cast to integers rounds to the nearest."""
    return node.op.to.kind in "iu" and is_float(x.dtype) and follows_a_product(x)


@hazard(Elementwise, needs=_ATTENDS)
def breaks_attention(node: Operation, x: Value) -> bool:
    """The runtime takes elementwise ops into its attention kernel, which can do neither Mish nor enlarge the scores."""

    def neighbours(each: Operation) -> list[Operation]:
        if not isinstance(each.op, Elementwise | Reshaping | Transpose) and not each.op.multiplies_matrices:
            return []
        return [*(operand.producer for operand in computed_operands(each)), *each.output.consumers]

    enlarges = is_enlarged(x, node.output)
    enlarges_scores = enlarges and any(isinstance(each.op, MatMul | Softmax) for each in fusable_before(x))
    nearby = walk([node], neighbours, MOST_STEPS) if enlarges_scores or isinstance(node.op, Mish) else ()
    return any(isinstance(each.op, _ATTENDS) for each in nearby)


@hazard(MatMul, needs=Softmax)
def weighs_values_of_more_axes(node: Operation, x: Value) -> bool:
    """The runtime's attention kernel gives the scores the result's rank, and forgets to move the softmax's axis."""
    if x.rank >= node.output.rank:
        return False
    return any(isinstance(each.op, Softmax) for each in producers(x, Elementwise | Reshaping, branching=True))


@hazard(MatMul | ScaledDotProductAttention, needs=_ATTENDS)
def derives_queries_from_keys(node: Operation, x: Value) -> bool:
    """The runtime moves the scale up to the keys, and may then merge their kernel with the queries' into a circle."""
    if x is not node.operands[1]:
        return False
    (*_, queries), (*_, keys) = (producers(each, Transpose | VIEWS) for each in node.operands[:2])
    if queries is keys or not isinstance(keys.op, Elementwise | Copy):
        return False
    return keys in producers(queries.outputs[0], Elementwise | Copy, branching=True)


@hazard(Reshaping, needs=MatMul)
def adds_twice_between_reshapes(node: Operation, x: Value) -> bool:
    """The runtime rewrites that as the masks of attention, and fails to compile if an elementwise op follows."""

    def readers(each: Operation) -> list[Operation]:
        return each.output.consumers if isinstance(each.op, Add | Sub | Reshaping) else []

    if not isinstance(x.producer.op, MatMul) or not x.type.is_static:
        return False
    after = list(walk([node], readers, MOST_STEPS))
    sums, steps = (sum(isinstance(each.op, ops) for each in after) for ops in (Add | Sub, Elementwise))
    restores = any(isinstance(each.op, Reshaping) and each.output.shape == x.shape for each in after)
    return restores and sums >= 2 and steps >= 3


@hazard(Elementwise)
def combines_with_products(node: Operation, x: Value) -> bool:
    """The runtime crashes as it tries to merge the kernel that ends there with that of the other operand."""
    before = fusable_before(x) if len(computed_operands(node)) > 1 else ()
    return any(_ends_attention(each) or _ends_a_chain(each) for each in before)


def _ends_attention(node: Operation) -> bool:
    if isinstance(node.op, MatMul):
        inputs = (
            each for x in computed_operands(node) for each in producers(x, Elementwise | Reshaping, branching=True)
        )
        return any(isinstance(each.op, Softmax) for each in inputs)
    return isinstance(node.op, ScaledDotProductAttention)


def _ends_a_chain(node: Operation) -> bool:
    """The runtime has a kernel for a chain of matrix products of a few rows."""
    if not node.op.multiplies_matrices or node.output.rank != 2 or not node.output.type.is_static:
        return False
    before = producers(first_operand(node), Elementwise | Reshaping, branching=True)
    has_few_rows = node.output.shape[0] in range(_MOST_ROWS_OF_A_CHAIN + 1)
    return has_few_rows and any(each.op.multiplies_matrices for each in before)


@hazard(Elementwise, needs=GroupNormalization)
def combines_with_a_group_norm(node: Operation, x: Value) -> bool:
    """It crashes in the same way with that kernel, unless both operands come from it, as a SiLU's do."""
    *_, origin = fusable_before(x)
    others = (fusable_before(operand) for operand in computed_operands(node))
    return isinstance(origin.op, GroupNormalization) and not all(origin in each for each in others)


@hazard(Erf)
def overwrites_its_operand(node: Operation, x: Value) -> bool:
    """In the fused kernels of older releases, an Erf spoils its operand for the other readers."""
    *views, _ = producers(x, VIEWS)
    return any(len(each.consumers) > 1 for each in (x, *map(first_operand, views)))
