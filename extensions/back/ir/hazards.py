"""Where the runtime's CPU plugin goes wrong by joining an op to its neighbours, which a `Copy` between them prevents.

Each test takes a node of the lowered graph and one of its computed operands.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from types import UnionType

from mo.opset import (
    Abs,
    Add,
    Cast,
    Concat,
    Conv,
    ConvTranspose,
    DequantizeLinear,
    Div,
    Elementwise,
    Erf,
    Expand,
    GatherElements,
    GroupNormalization,
    Identity,
    MatMul,
    MaxPool,
    MaxPoolWithIndices,
    Mish,
    Movement,
    Mul,
    PRelu,
    Reduction,
    Relu,
    Reshaping,
    ScatterElements,
    ScatterND,
    Shape,
    Slice,
    Softmax,
    Split,
    Sub,
    Transpose,
)
from mo.plugin import FLOAT32, INT32, Dim, Graph, NotKnown, Operation, Parameter, Result, Value
from mo.toolkit import first_operand, is_float, is_reshape, lowest, order_of, reduced_axes, walk

from .neighbours import (
    MOST_STEPS,
    axes_of_constants,
    computed_operands,
    fusable_before,
    is_enlarged,
    is_folded,
    producers,
    readers_through_views,
)
from .ops import FakeQuantize, GroupedConvolution, RecurrentSequence, ScaledDotProductAttention

_VIEWS = Reshaping | Identity
_MOVES_ITS_OPERAND = Concat | ScatterElements | ScatterND | Result
_MOST_ROWS_OF_A_CHAIN = 8
Hazard = Callable[[Operation, Value], bool]


def hazards_in(graph: Graph) -> list[Hazard]:
    """Those that the graph has the ops for. Most tests walk, so it pays to leave out the others."""
    kinds = {type(node.op) for node in graph.operations.values()}
    return [hazard for hazard, needed in _HAZARDS.items() if any(issubclass(kind, needed) for kind in kinds)]


def needs_copy(node: Operation, x: Value, hazards: Sequence[Hazard]) -> bool:
    try:
        return not is_folded(x) and any(hazard(node, x) for hazard in hazards)
    except NotKnown:  # beside a tensor of unknown rank, nothing can be ruled out
        return True


def output_needs_copy(y: Value) -> bool:
    """An output that shares an input's memory is lost when their size changes between runs."""
    return any(isinstance(node.op, Parameter) and not node.output.type.is_static for node in producers(y, _VIEWS))


def outputs_that_share_names(outputs: Sequence[Value]) -> set[Value]:
    """The runtime drops casts between types that it holds alike, and gives one output the names of both."""
    origins = {y: [*producers(y, Cast)][-1] for y in outputs if isinstance(y.producer.op, Cast)}
    counts = Counter(origins.values())
    return {y for y, origin in origins.items() if counts[origin] > 1 and y.dtype in (FLOAT32, INT32)}


def _scales_a_reduction(node: Operation, x: Value) -> bool:
    """Fused into a reduction of three axes, a constant per channel is read along the wrong one.

    Other ranks are not safe either, since the runtime moves reductions across reshapes.
    """
    if not isinstance(node.op, Elementwise | FakeQuantize) or computed_operands(node) != [x]:
        return False
    return bool(axes_of_constants(node)) and any(isinstance(each.op, Reduction) for each in fusable_before(x))


def _scales_a_product(node: Operation, x: Value) -> bool:
    """Fused into a matrix product, a vector is taken to lie along a fixed last axis, and slopes may fail to compile."""
    if not isinstance(node.op, Elementwise) or computed_operands(node) != [x]:
        return False
    axes = axes_of_constants(node)
    fits = axes == {node.output.rank - 1} and all(isinstance(dim, int) for dim in x.shape[-1:])
    is_unfit = (len(axes) == 1 and not fits) or (isinstance(node.op, PRelu) and x.rank > 3)
    return is_unfit and any(each.op.multiplies_matrices for each in fusable_before(x))


def _truncates_a_product(node: Operation, x: Value) -> bool:
    """In the kernel for a chain of matrix products, a cast to integers rounds to the nearest."""
    if not isinstance(node.op, Cast) or node.op.to.kind not in "iu" or not is_float(x.dtype):
        return False
    return any(each.op.multiplies_matrices for each in fusable_before(x))


def _convolves_scaled_places(node: Operation, x: Value) -> bool:
    """Older releases move a factor into the weights even if it differs from place to place."""
    before = fusable_before(x) if isinstance(node.op, Conv | ConvTranspose | GroupedConvolution) else ()
    return any(isinstance(each.op, Mul | Div) and axes_of_constants(each) - {1} for each in before)


def _activates_a_pooled_convolution(node: Operation, x: Value) -> bool:
    """The runtime moves an activation in front of a MaxPool, also one that does not keep the order of values."""
    if not isinstance(node.op, Elementwise) or isinstance(node.op, Relu):
        return False
    operands = computed_operands(node)
    if isinstance(node.op, Add | Sub | Mul | Div) and len(operands) == 1:
        return False
    origins = (producers(operand, Elementwise | Reshaping | Transpose, branching=True) for operand in operands)
    return all(any(map(_pools_a_convolution, each)) for each in origins)


def _pools_a_convolution(node: Operation) -> bool:
    before = fusable_before(first_operand(node)) if isinstance(node.op, MaxPool | MaxPoolWithIndices) else ()
    return any(isinstance(each.op, Conv | GroupedConvolution) for each in before)


def _reads_an_enlarging_factor(node: Operation, x: Value) -> bool:
    """The runtime moves a factor into a convolution or a PRelu without checking that it keeps the shape."""
    if (
        not isinstance(x.producer.op, Mul | Div)
        or len(scaled := computed_operands(x.producer)) != 1
        or not node.outputs
    ):
        return False
    return is_float(x.dtype) and is_enlarged(scaled[0], x)


def _raises_the_rank(node: Operation, x: Value) -> bool:
    """The runtime moves an op with a single number up through reshapes, and forgets the axes that the number adds."""
    if not isinstance(node.op, Elementwise) or computed_operands(node) != [x]:
        return False
    return x.rank < node.output.rank and not axes_of_constants(node)


def _keeps_axes_before_a_new_one(node: Operation, x: Value) -> bool:
    """The runtime moves a new axis behind a reduction, and counts its place as if the reduced axes were gone."""
    if not isinstance(node.op, Reduction) or not node.op.keepdims or x is not first_operand(node):
        return False
    reshapes = (each for each in fusable_before(x) if isinstance(each.op, Reshaping))
    adds_axis = any(first_operand(each).rank < each.output.rank for each in reshapes)
    return adds_axis and 1 in x.shape[min(reduced_axes(node), default=x.rank) + 1 :]


def _reduces_a_false_unsqueeze(node: Operation, x: Value) -> bool:
    """The runtime takes a reshape that adds axes of size 1 for an unsqueeze, without checking the old last axis."""
    if not isinstance(node.op, Reduction) or x is not first_operand(node):
        return False
    shapes = ((first_operand(each).shape, each.output.shape) for each in fusable_before(x) if is_reshape(each))
    return any(
        len(old) < len(new) and new.count(1) > old[:-1].count(1) and not _is_within(old, new) for old, new in shapes
    )


def _is_within(dims: Sequence[Dim], others: Sequence[Dim]) -> bool:
    rest = iter(others)
    return all(dim in rest for dim in dims)


def _looks_like_a_shuffle(node: Operation, x: Value) -> bool:
    """The runtime fails to compile as it tries to read the number of groups from a dynamic axis 1."""
    if not isinstance(node.op, Transpose) or not is_reshape(x.producer) or x.rank < 4 or isinstance(x.shape[1], int):
        return False
    image = first_operand(x.producer).shape
    is_fixed = len(image) == 4 and all(isinstance(dim, int) for dim in image[1:])
    return is_fixed and any(map(is_reshape, node.output.consumers))


def _adds_to_a_narrow_convolution(node: Operation, x: Value) -> bool:
    """With AVX-512, a sum that is fused into a dynamic convolution of few channels is wrong on small images."""
    if not isinstance(node.op, Add) or x.type.is_static or len(computed_operands(node)) < 2:
        return False
    images = (first_operand(each) for each in producers(x, Elementwise) if isinstance(each.op, Conv))
    return any(image.shape[1] in (1, 2, 3) for image in images)


def _joins_convolved_parts(node: Operation, x: Value) -> bool:
    """The runtime takes them for one grouped convolution, whatever their order and the axis that joins them."""
    if not isinstance(node.op, Concat) or x is not first_operand(node):
        return False
    convolved = (first_operand(each) for each in producers(x, Movement) if isinstance(each.op, Conv))
    return any(isinstance(each.op, Split | Slice) for part in convolved for each in producers(part, Movement))


def _unsigns_a_joined_vector(node: Operation, x: Value) -> bool:
    """The runtime moves an Abs up to the parts of a vector, although the Concat's other readers need their signs."""
    if not isinstance(node.op, Abs) or x.rank != 1:
        return False
    return any(isinstance(each.op, Concat) for each in producers(x, Elementwise | Movement))


def _gathers_from_a_slice(node: Operation, x: Value) -> bool:
    """The runtime removes a slice that starts at 0, although the gather depends on its sizes."""
    return isinstance(node.op, GatherElements) and x is first_operand(node) and isinstance(x.producer.op, Slice)


def _convolves_by_computed_weights(node: Operation, x: Value) -> bool:
    """With AVX-512, the runtime takes scaled weights for compressed constants, and fails to compile."""
    return isinstance(node.op, Conv) and x is node.operands[1] and isinstance(x.producer.op, Mul)


def _moves_integer_sums(node: Operation, x: Value) -> bool:
    """The runtime carries an integer layer's scales on through the next ops, and misplaces them in some."""
    if isinstance(node.op, Elementwise | FakeQuantize | Result | Shape) or not is_float(x.dtype):
        return False
    return any(map(_runs_on_integers, producers(x, Elementwise)))


def _runs_on_integers(node: Operation) -> bool:
    if not node.op.multiplies_matrices and not isinstance(node.op, Conv | GroupedConvolution):
        return False
    before = producers(first_operand(node), Elementwise | DequantizeLinear)
    return any(isinstance(each.op, FakeQuantize) for each in before)


def _enlarges_a_norm(node: Operation, x: Value) -> bool:
    """The runtime takes the factor into its RMS norm, whose result has the shape of its operand."""
    scales = isinstance(node.op, Mul | Div) and computed_operands(node) == [x] and is_enlarged(x, node.output)
    return scales and isinstance(x.producer.op, Mul | Div) and is_float(x.dtype)


def _breaks_attention(node: Operation, x: Value) -> bool:
    """The runtime takes elementwise ops into its attention kernel, which can do neither Mish nor enlarge the scores."""

    def neighbours(each: Operation) -> list[Operation]:
        if not isinstance(each.op, Elementwise | Reshaping | Transpose) and not each.op.multiplies_matrices:
            return []
        return [*(operand.producer for operand in computed_operands(each)), *each.output.consumers]

    enlarges = isinstance(node.op, Elementwise) and is_enlarged(x, node.output)
    enlarges_scores = enlarges and any(isinstance(each.op, MatMul | Softmax) for each in fusable_before(x))
    nearby = walk([node], neighbours, MOST_STEPS) if enlarges_scores or isinstance(node.op, Mish) else ()
    return any(isinstance(each.op, Softmax | ScaledDotProductAttention) for each in nearby)


def _weighs_values_of_more_axes(node: Operation, x: Value) -> bool:
    """The runtime's attention kernel gives the scores the result's rank, and forgets to move the softmax's axis."""
    if not isinstance(node.op, MatMul) or x.rank >= node.output.rank:
        return False
    return any(isinstance(each.op, Softmax) for each in producers(x, Elementwise | Reshaping, branching=True))


def _combines_with_attention(node: Operation, x: Value) -> bool:
    """The runtime crashes as it tries to merge its attention kernel with the kernel of the other operand."""
    if not isinstance(node.op, Elementwise) or len(computed_operands(node)) < 2:
        return False
    return any(map(_ends_attention, fusable_before(x)))


def _combines_with_a_group_norm(node: Operation, x: Value) -> bool:
    """It crashes in the same way with that kernel, unless both operands come from it, as a SiLU's do."""
    if not isinstance(node.op, Elementwise):
        return False
    *_, origin = fusable_before(x)
    others = (fusable_before(operand) for operand in computed_operands(node))
    return isinstance(origin.op, GroupNormalization) and not all(origin in each for each in others)


def _combines_with_a_chain(node: Operation, x: Value) -> bool:
    """And with its kernel for a chain of matrix products, which it has for a few rows."""
    return (
        isinstance(node.op, Elementwise)
        and len(computed_operands(node)) > 1
        and any(map(_ends_a_chain, fusable_before(x)))
    )


def _ends_a_chain(node: Operation) -> bool:
    if not node.op.multiplies_matrices or node.output.rank != 2 or not node.output.type.is_static:
        return False
    before = producers(first_operand(node), Elementwise | Reshaping, branching=True)
    has_few_rows = node.output.shape[0] in range(_MOST_ROWS_OF_A_CHAIN + 1)
    return has_few_rows and any(each.op.multiplies_matrices for each in before)


def _ends_attention(node: Operation) -> bool:
    if isinstance(node.op, MatMul):
        inputs = (
            each for x in computed_operands(node) for each in producers(x, Elementwise | Reshaping, branching=True)
        )
        return any(isinstance(each.op, Softmax) for each in inputs)
    return isinstance(node.op, ScaledDotProductAttention)


def _shares_steps(node: Operation, x: Value) -> bool:
    """The runtime turns the transpose before a recurrent layer into a reshape, for all its readers and its twins'."""
    if not isinstance(node.op, RecurrentSequence) or x is not first_operand(node) or node.op.layer.backward[1:]:
        return False
    chain = [each for each in producers(x, Transpose | Reshaping) if isinstance(each.op, Transpose | Reshaping)]
    transposes = [each for each in chain if isinstance(each.op, Transpose)]
    twins = [reader for each in transposes for reader in first_operand(each).consumers if reader not in chain]
    others = [reader for each in transposes for reader in each.output.consumers if reader not in (node, *chain)]
    has_twin = any(isinstance(twin.op, Transpose) for twin in twins)
    return has_twin or not all(isinstance(other.op, Shape) for other in others)


def _transposes_shared_memory(node: Operation, x: Value) -> bool:
    """The runtime may make the transpose a view, and then move its operand to where another reader wants it."""
    if not isinstance(node.op, Transpose) or is_reshape(node):
        return False
    *views, _ = producers(x, _VIEWS)
    origin = first_operand(views[-1]) if views else x
    readers = [reader for reader in origin.consumers if not isinstance(reader.op, Result)]
    if any(is_reshape(reader) and reader not in views for reader in readers):
        return True
    return any(isinstance(each.op, _MOVES_ITS_OPERAND) for each in readers_through_views(readers))


def _splits_a_transposed_image(node: Operation, x: Value) -> bool:
    """The runtime cancels the transpose against its own reordering of five axes, although the split parts them."""
    if not is_reshape(node) or x is not first_operand(node) or (x.rank, node.output.rank) != (4, 5):
        return False
    has_own_order = any(not isinstance(each.op, Elementwise | Movement) for each in readers_through_views([node]))
    return has_own_order and any(isinstance(each.op, Transpose) for each in producers(x, _VIEWS))


def _transposes_a_merged_image(node: Operation, x: Value) -> bool:
    """The runtime cancels one transpose against its own reordering, and then the next against the same one."""
    if not _puts_channels_last(node) or not isinstance(x.producer.op, Reshaping):
        return False
    *_, origin = producers(x, _VIEWS)
    return _puts_channels_last(origin) and origin.output.rank == x.rank + 1


def _puts_channels_last(node: Operation) -> bool:
    return isinstance(node.op, Transpose) and order_of(node) == (0, *range(2, node.output.rank), 1)


def _repeats_in_either_order(node: Operation, x: Value) -> bool:
    """One channel or one place lies alike with the channels first and last. Another reader then decides which it is
    taken for, and a broadcast writes its result in that order, whichever it chose. The runtime makes some Concats one.
    """
    is_stacked = isinstance(node.op, Concat) and set(node.operands) == {x} and x.shape[node.op.axis] == 1
    if (
        not (is_stacked or isinstance(node.op, Expand))
        or x.rank not in (4, 5)
        or (x.shape[1] != 1 and set(x.shape[2:]) != {1})
    ):
        return False
    return any(reader is not node and not isinstance(reader.op, Shape) for reader in x.consumers)


def _moves_a_single_pixel(node: Operation, x: Value) -> bool:
    """After a dynamic transposed convolution that gives one number for each image, the runtime mixes up the axes."""
    if not isinstance(node.op, Movement) or not isinstance(x.producer.op, ConvTranspose) or x.type.is_static:
        return False
    return all(lowest(dim) <= 1 for dim in x.shape[1:])


def _overwrites_shared_memory(node: Operation, x: Value) -> bool:
    """Older releases let an elementwise op work in place on a view, also of a tensor that has another reader."""
    if not is_reshape(node) or not is_float(x.dtype):
        return False
    if sum(not isinstance(reader.op, Shape) for reader in x.consumers) < 2:
        return False
    readers = (each for each in readers_through_views([node]) if isinstance(each.op, Elementwise))
    return any(each.output.type.size == x.type.size for each in readers)


def _overwrites_its_operand(node: Operation, x: Value) -> bool:
    """In the fused kernels of older releases, an Erf spoils its operand for the other readers."""
    if not isinstance(node.op, Erf):
        return False
    *views, _ = producers(x, _VIEWS)
    return any(len(each.consumers) > 1 for each in (x, *map(first_operand, views)))


# Each with the op without which it cannot arise.
_HAZARDS: dict[Hazard, type | UnionType] = {
    _scales_a_reduction: Reduction,
    _scales_a_product: Elementwise,
    _truncates_a_product: Cast,
    _convolves_scaled_places: Conv | ConvTranspose | GroupedConvolution,
    _activates_a_pooled_convolution: MaxPool | MaxPoolWithIndices,
    _reads_an_enlarging_factor: Mul | Div,
    _raises_the_rank: Elementwise,
    _keeps_axes_before_a_new_one: Reduction,
    _reduces_a_false_unsqueeze: Reduction,
    _looks_like_a_shuffle: Transpose,
    _adds_to_a_narrow_convolution: Conv,
    _joins_convolved_parts: Concat,
    _unsigns_a_joined_vector: Abs,
    _gathers_from_a_slice: GatherElements,
    _convolves_by_computed_weights: Conv,
    _moves_integer_sums: FakeQuantize,
    _enlarges_a_norm: Mul | Div,
    _breaks_attention: Softmax | ScaledDotProductAttention,
    _weighs_values_of_more_axes: Softmax,
    _combines_with_attention: Softmax | ScaledDotProductAttention,
    _combines_with_a_group_norm: GroupNormalization,
    _combines_with_a_chain: Elementwise,
    _shares_steps: RecurrentSequence,
    _repeats_in_either_order: Expand | Concat,
    _splits_a_transposed_image: Transpose,
    _transposes_a_merged_image: Transpose,
    _moves_a_single_pixel: ConvTranspose,
    _overwrites_shared_memory: Elementwise,
    _transposes_shared_memory: Transpose,
    _overwrites_its_operand: Erf,
}
