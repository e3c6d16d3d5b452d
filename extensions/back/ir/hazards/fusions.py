"""Ops that the runtime wrongly fuses into one layer."""

from mo.opset import (
    Add,
    Concat,
    Conv,
    ConvTranspose,
    DequantizeLinear,
    Div,
    Elementwise,
    Exp,
    Movement,
    Mul,
    Neg,
    PRelu,
    ReduceMax,
    ReduceMin,
    Reduction,
    Shape,
    Slice,
    Split,
    Transpose,
)
from mo.plugin import Op, Operation, Result, Value
from mo.toolkit import first_operand, is_enlarged, is_float, is_reshape, is_scalar

from ..neighbours import VIEWS, axes_of_constants, computed_operands, follows_a_product, fusable_before, producers
from ..ops import FakeQuantize, GroupedConvolution
from ..tensor_ops import PadSides
from .hazard import hazard


@hazard(Elementwise | FakeQuantize, needs=Reduction)
def scales_a_reduction(node: Operation, x: Value) -> bool:
    """Fused into a reduction of three axes, a constant per channel is read along the wrong one.

    Other ranks are not safe either, since the runtime moves reductions across reshapes.
    """
    if computed_operands(node) != [x]:
        return False
    return bool(axes_of_constants(node)) and any(isinstance(each.op, Reduction) for each in fusable_before(x))


@hazard(Elementwise)
def scales_a_product(node: Operation, x: Value) -> bool:
    """Fused into a matrix product, a vector is taken to lie along a fixed last axis.

    Above three axes slopes fail to compile, and above four any vector may.
    """
    if computed_operands(node) != [x]:
        return False
    axes = axes_of_constants(node)
    fits = axes == {node.output.rank - 1} and all(isinstance(dim, int) for dim in x.shape[-1:]) and x.rank < 5
    is_unfit = (len(axes) == 1 and not fits) or (isinstance(node.op, PRelu) and x.rank > 3)
    return is_unfit and follows_a_product(x)


@hazard(Conv | ConvTranspose | GroupedConvolution)
def convolves_scaled_places(node: Operation, x: Value) -> bool:
    """Older releases move a factor into the weights even if it differs from place to place."""
    return any(isinstance(each.op, Mul | Div) and axes_of_constants(each) - {1} for each in fusable_before(x))


@hazard(ConvTranspose | GroupedConvolution, needs=PadSides)
def crops_padding(node: Operation, x: Value) -> bool:
    """The runtime sets a Pad off against what a transposed convolution crops, without regard to the stride."""
    op = node.op.convolution if isinstance(node.op, GroupedConvolution) else node.op
    return isinstance(op, ConvTranspose) and any(isinstance(each.op, PadSides) for each in fusable_before(x))


@hazard(Op, needs=Mul | Div)
def reads_an_enlarging_factor(node: Operation, x: Value) -> bool:
    """The runtime moves a factor into a convolution or a PRelu without checking that it keeps the shape."""
    if not isinstance(x.producer.op, Mul | Div) or not is_float(x.dtype) or not node.outputs:
        return False
    scaled = computed_operands(x.producer)
    return len(scaled) == 1 and is_enlarged(scaled[0], x)


@hazard(Add, needs=Conv)
def adds_to_a_narrow_convolution(node: Operation, x: Value) -> bool:
    """With AVX-512, a sum that is fused into a dynamic convolution of few channels is wrong on small images."""
    if x.type.is_static or len(computed_operands(node)) < 2:
        return False
    images = (first_operand(each) for each in producers(x, Elementwise) if isinstance(each.op, Conv))
    return any(image.shape[1] in (1, 2, 3) for image in images)


@hazard(Conv)
def convolves_by_computed_weights(node: Operation, x: Value) -> bool:
    """With AVX-512, the runtime takes scaled weights for compressed constants, and fails to compile."""
    return x is node.operands[1] and isinstance(x.producer.op, Mul)


@hazard(Concat, needs=Conv)
def joins_convolved_parts(node: Operation, x: Value) -> bool:
    """The runtime takes them for one grouped convolution, whatever their order and the axis that joins them."""
    if x is not first_operand(node):
        return False
    convolved = (first_operand(each) for each in producers(x, Movement) if isinstance(each.op, Conv))
    return any(isinstance(each.op, Split | Slice) for part in convolved for each in producers(part, Movement))


@hazard(ReduceMax | ReduceMin, needs=Concat)
def reduces_two_joined_parts(node: Operation, x: Value) -> bool:
    """Older releases take it for the maximum or minimum of the two, without checking that each has one entry."""
    *_, origin = producers(x, VIEWS | Transpose)
    return x is first_operand(node) and isinstance(origin.op, Concat) and len(origin.inputs) == 2


@hazard(Transpose)
def looks_like_a_shuffle(node: Operation, x: Value) -> bool:
    """The runtime fails to compile as it tries to read the number of groups from a dynamic axis 1."""
    if not is_reshape(x.producer) or x.rank < 4 or isinstance(x.shape[1], int):
        return False
    image = first_operand(x.producer).shape
    is_fixed = len(image) == 4 and all(isinstance(dim, int) for dim in image[1:])
    return is_fixed and any(map(is_reshape, node.output.consumers))


@hazard(Mul | Div)
def enlarges_a_norm(node: Operation, x: Value) -> bool:
    """The runtime takes the factor into its RMS norm, whose result has the shape of its operand."""
    scales = computed_operands(node) == [x] and is_enlarged(x, node.output)
    return scales and isinstance(x.producer.op, Mul | Div) and is_float(x.dtype)


@hazard(Elementwise, needs=Reduction)
def broadcasts_without_reduced_axes(node: Operation, x: Value) -> bool:
    """The runtime takes it for a softmax or a norm, without checking that the reduction kept its axes."""
    if not 0 < x.rank < node.output.rank or len(computed_operands(node)) < 2:
        return False
    return any(isinstance(each.op, Reduction) and not each.op.keepdims for each in producers(x, Elementwise))


@hazard(Exp, needs=Neg)
def looks_like_a_swish(node: Operation, x: Value) -> bool:
    """The runtime takes the factor for the slope of a Swish, and fails to compile unless that is a single number."""
    if not isinstance(x.producer.op, Neg):
        return False
    product = first_operand(x.producer).producer
    return isinstance(product.op, Mul) and not any(map(is_scalar, product.operands))


@hazard(Op, needs=FakeQuantize)
def moves_integer_sums(node: Operation, x: Value) -> bool:
    """The runtime carries an integer layer's scales on through the next ops, and misplaces them in some."""
    if isinstance(node.op, Elementwise | FakeQuantize | Result | Shape) or not is_float(x.dtype):
        return False
    return any(map(_runs_on_integers, producers(x, Elementwise)))


def _runs_on_integers(node: Operation) -> bool:
    if not node.op.multiplies_matrices and not isinstance(node.op, Conv | GroupedConvolution):
        return False
    before = producers(first_operand(node), Elementwise | DequantizeLinear)
    return any(isinstance(each.op, FakeQuantize) for each in before)
