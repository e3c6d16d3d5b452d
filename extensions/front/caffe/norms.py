"""Normalisations, and the layers that scale and shift."""

from collections.abc import Sequence

from mo.plugin import Builder, Error, Operation, Shape, ShapeError, SourceOp, Value
from mo.toolkit import affine, from_axis, normal_axis

from .dialect import bottoms_and_blobs, caffe, caffe_fork, fit_blobs, label, require_own_top


def _spanned(x: Value, axis: int, num_axes: int) -> Shape:
    """The shape of a learned operand that covers these axes."""
    first = normal_axis(axis, x.rank) if num_axes else 0
    if not -1 <= num_axes <= x.rank - first:
        raise ShapeError(f"it cannot cover {num_axes} axes from axis {axis} on")
    return x.shape[first:] if num_axes == -1 else x.shape[first : first + num_axes]


def _aligned(g: Builder, operand: Value, x: Value, axis: int) -> Value:
    if not operand.rank:
        return operand
    first = normal_axis(axis, x.rank)
    # Squeeze-and-excitation blocks of some forks pass [N, C, 1, 1], so a size of 1 is let through.
    covered = (1 if size == 1 else dim for size, dim in zip(operand.shape, x.shape[first:]))
    if operand.type.contradicts(operand.type.with_shape(covered)):
        raise ShapeError(f"its second operand does not match the first from axis {axis} on")
    return from_axis(g, operand, first, x.rank)


def _operands(
    g: Builder, node: Operation[SourceOp], inputs: Sequence[Value], axis: int, num_axes: int, count: int
) -> list[Value]:
    """The first bottom, and `count` operands that broadcast against it: a second bottom, or else blobs."""
    (x, *given), blobs = bottoms_and_blobs(node, inputs)
    if len(given) > 1:
        raise Error(f"it has {len(given) + 1} bottoms, but takes one or two")
    shape = given[0].shape if given else _spanned(x, axis, num_axes)
    operands = [*given, *fit_blobs(g, blobs, *[shape] * (count - len(given)))]
    return [x, *(_aligned(g, operand, x, axis) for operand in operands)]


@caffe.translates("Scale")
def scale(
    g: Builder, *inputs: Value, node: Operation[SourceOp], axis: int = 1, num_axes: int = 1, bias_term: bool = False
) -> Value:
    x, factor, *shift = _operands(g, node, inputs, axis, num_axes, 2 if bias_term else 1)
    return g.Add(g.Mul(x, factor), *shift) if shift else g.Mul(x, factor)


@caffe.translates("Bias")
def bias(g: Builder, *inputs: Value, node: Operation[SourceOp], axis: int = 1, num_axes: int = 1) -> Value:
    return g.Add(*_operands(g, node, inputs, axis, num_axes, 1))


@caffe.translates("LRN")
def lrn(
    g: Builder,
    x: Value,
    *,
    node: Operation[SourceOp],
    local_size: int = 5,
    alpha: float = 1,
    beta: float = 0.75,
    k: float = 1,
    norm_region: str | int = "ACROSS_CHANNELS",
) -> Value:
    if local_size % 2 == 0:
        raise Error("its local_size must be odd")
    if label(norm_region, "ACROSS_CHANNELS", "WITHIN_CHANNEL") == "ACROSS_CHANNELS":
        require_own_top(node)
        return g.LRN(x, size=local_size, alpha=float(alpha), beta=float(beta), bias=float(k))
    power = g.AveragePool(g.Mul(x, x), kernel_shape=[local_size] * 2, pads=[local_size // 2] * 4, count_include_pad=1)
    # Within a channel, Caffe adds 1 whatever `k` is.
    return g.Mul(x, g.Pow(affine(g, power, alpha, 1), g.const(-beta, x.dtype)))


@caffe.translates("MVN")
def mvn(
    g: Builder, x: Value, *, normalize_variance: bool = True, across_channels: bool = False, eps: float = 1e-9
) -> Value:
    """Caffe adds `eps` to the deviation, not to the variance, and pads the shape to four axes."""
    x = g.Unsqueeze(x, range(x.rank, 4)) if x.rank < 4 else x
    axes = range(1 if across_channels else 2, x.rank)
    centred = g.Sub(x, g.ReduceMean(x, axes))
    if not normalize_variance:
        return centred
    return g.Div(centred, g.Add(g.Sqrt(g.ReduceMean(g.Mul(centred, centred), axes)), eps))


@caffe_fork.translates("Normalize")
def normalize(
    g: Builder, x: Value, *blobs: Value, across_spatial: bool = True, channel_shared: bool = True, eps: float = 1e-10
) -> Value:
    [factor] = fit_blobs(g, blobs, [1 if channel_shared else x.shape[1]])
    unit = g.L2Normalize(x, axes=range(1, x.rank) if across_spatial else [1], epsilon=float(eps), adds_epsilon=True)
    return g.Mul(unit, from_axis(g, factor, 1, x.rank))
