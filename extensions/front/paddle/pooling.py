"""Pooling, by a window or to a size."""

from collections.abc import Sequence

from mo.opset import AveragePool, MaxPool, Pool
from mo.plugin import Builder, Unsupported, Value
from mo.toolkit import at_most, average_to_size, max_to_size, maximum, pool_keeping_empty_windows

from .convolutions import window, with_one_window
from .dialect import Ints, translates
from .operands import channels_first, choice, entries, scalar, vector


@translates("pool2d", "pool3d", "max_pool2d_with_index")
def pool(
    g: Builder,
    x: Value,
    kernel: Ints = (),
    *,
    pooling_type: str = "max",
    kernel_size: Sequence[int] = (),
    strides: Sequence[int] = (),
    paddings: Sequence[int] = (),
    padding_algorithm: str = "EXPLICIT",
    ceil_mode: bool = False,
    exclusive: bool = True,
    adaptive: bool = False,
    global_pooling: bool = False,
    data_format: str = "NCHW",
) -> Value:
    """With `adaptive`, the kernel is the size of the result. The indices of maxima are not supported."""
    is_max = choice({"max": True, "avg": False}, pooling_type, "kind of pooling")
    sizes = g.const(kernel_size) if kernel_size else vector(g, kernel)

    def layer(x: Value) -> Value:
        if global_pooling:
            return g.GlobalMaxPool(x) if is_max else g.GlobalAveragePool(x)
        if adaptive:
            counts = [scalar(g, size, size.dtype) for size in entries(g, sizes)]
            return (max_to_size if is_max else average_to_size)(g, x, counts)
        geometry = window(x.rank - 2, strides, paddings, padding_algorithm)
        op: Pool = (MaxPool if is_max else AveragePool)(**geometry, kernel_shape=sizes.ints, ceil_mode=int(ceil_mode))
        axes = op.stated_window(x.shape[2:], op.kernel_shape)
        if (is_max or exclusive) and any(at_most(axis.extent, maximum(axis.before, axis.after)) for axis in axes):
            raise Unsupported("its padding is as large as its window, which may so hold nothing")
        if not (is_max or exclusive):
            op = _counting_padding(op, x)
            if any(op.pads) and not ceil_mode and _may_overhang(op, x):  # what overhangs is not counted
                op, x = op.replace(pads=(), count_include_pad=0), op.padded(g, x, 0, 0)
        op = op if ceil_mode else with_one_window(op, x, op.kernel_shape)
        return pool_keeping_empty_windows(g, _without_idle_rounding(op, x), x)

    return channels_first(g, x, data_format, layer)


def _counting_padding(op: Pool, x: Value) -> Pool:
    axes = op.window(x.shape[2:], op.kernel_shape)
    if any(axis.before != axis.after for axis in axes):
        raise Unsupported("Paddle's kernels disagree on an average that counts unequal paddings")
    return op.replace(count_include_pad=int(any(axis.before != 0 for axis in axes)))


def _may_overhang(op: Pool, x: Value) -> bool:
    axes = op.window(x.shape[2:], op.kernel_shape)
    return any(axis.stride > 1 and not at_most(axis.extent, axis.size + axis.before + axis.after) for axis in axes)


def _without_idle_rounding(op: Pool, x: Value) -> Pool:
    """SAME leaves nothing to round up, unless its windows skip elements."""
    if not (op.pads_to_same and op.ceil_mode):
        return op
    if not all(at_most(axis.stride, axis.extent) for axis in op.window(x.shape[2:], op.kernel_shape)):
        raise Unsupported("it rounds up with SAME padding and a stride that exceeds its window")
    return op.replace(ceil_mode=0)
