"""Matrix products, convolutions and pools."""

from mo.opset import AveragePool, Conv, ConvTranspose, MatMul, MaxPool, Pool, WindowAxis
from mo.plugin import Builder, Dim, Operation, Value, rule
from mo.toolkit import maximum, minimum, product

from ..blobs import Fit, crop, is_blob, spread, view
from ..layers.windows import has_fixed_padding
from ..ops import MatMulByWeights

# A reshape can move other axes into a convolution's batch. Up to so many entries, each gets a layer of its own.
_MOST_COPIES = 32


@rule(MatMul)
def multiply_by_weights(g: Builder, node: Operation[MatMul]) -> Value | None:
    x, w = node.operands
    if not w.is_constant or product(w.shape[:-2]) != 1 or 0 in (*x.shape, *w.shape):
        return None
    rows = x if is_blob(x) and x.rank <= 3 else view(g, x, (1, product(x.shape[:-1]), x.shape[-1]))
    matrix = w.type.with_shape((w.shape[-1] if w.rank > 1 else 1, w.shape[-2:][0]))
    weights = g.computed(matrix, lambda numbers: numbers.reshape(matrix.static_shape[::-1]).T, w)
    return view(g, g.apply(MatMulByWeights(), rows, weights), node.output.shape, x)


@rule(MatMul)
def fit_matmul(g: Builder, node: Operation[MatMul]) -> Value | None:
    a, b = node.operands
    if is_blob(a) and is_blob(b) and a.rank == b.rank >= 3:
        return None
    left, right = view(g, a, (1, *a.shape)) if a.rank == 1 else a, view(g, b, (*b.shape, 1)) if b.rank == 1 else b
    rank = max(left.rank, right.rank)
    fit = Fit([left.shape, right.shape], [rank - 2, rank - 1])
    return view(g, g.MatMul(fit.blob(g, left), fit.blob(g, right)), node.output.shape, a, b)


@rule(Conv, ConvTranspose)
def convolve_one_image_at_a_time(g: Builder, node: Operation) -> Value | None:
    x, *weights = node.operands
    if not 1 < (count := x.type.static_dim(0)) <= _MOST_COPIES:
        return None
    return g.Concat(*(g.apply(node.op, crop(g, x, 0, index, 1), *weights) for index in range(count)), axis=0)


@rule(MaxPool, AveragePool)
def pool_images_as_channels(g: Builder, node: Operation[Pool]) -> Value | None:
    [x] = node.operands
    if x.shape[0] == 1:
        return None
    return view(g, g.apply(node.op, view(g, x, (1, product(x.shape[:2]), *x.shape[2:]))), node.output.shape, x)


@rule(MaxPool, AveragePool)
def round_up_by_padding(g: Builder, node: Operation[Pool]) -> Value | None:
    """ncnn's own rounding up keeps a window that starts in the padding, and counts what it reaches beyond that."""
    op, [x] = node.op, node.operands
    if not op.ceil_mode:
        return None
    if op.pads_to_same:
        return g.apply(op.replace(ceil_mode=0), x)
    window = op.window(x.shape[2:], op.kernel_shape)
    before, after = [axis.before for axis in window], list(map(_reach, window, node.output.shape[2:]))
    counted = [minimum(axis.after, reach) for axis, reach in zip(window, after)]
    op = op.replace(ceil_mode=0, auto_pad="NOTSET")
    if op.attributes.get("count_include_pad") and counted != after:
        if any((*before, *counted)):
            x = g.Pad(x, [0, 0, *before, 0, 0, *counted])
        op, before, after = op.replace(count_include_pad=0), [0] * len(window), [a - b for a, b in zip(after, counted)]
    return g.apply(op.replace(pads=(*before, *after)), x)


def _reach(axis: WindowAxis, count: Dim) -> Dim:
    """The padding after an axis with which rounding down gives as many windows as rounding up does."""
    needed = maximum((count - 1) * axis.stride + axis.extent - axis.size - axis.before, 0)
    return needed if isinstance(needed, int) else axis.reach


@rule(AveragePool)
def divide_by_covered_share(g: Builder, node: Operation[AveragePool]) -> Value | None:
    """When ncnn works out the padding itself, it always counts it."""
    op, [x] = node.op, node.operands
    if op.count_include_pad or has_fixed_padding(op.window(x.shape[2:], op.kernel_shape)):
        return None
    counting, ones = op.replace(count_include_pad=1), spread(g, g.const(1, x.dtype), (1, 1, *x.shape[2:]), x)
    return g.Div(g.apply(counting, x), g.apply(counting, ones))
