"""Layers that shrink or enlarge an image."""

import math

from mo.opset import BEYOND_ANY_AXIS, AveragePool, MaxPool, Pool
from mo.plugin import INT64, Builder, Error, Operation, SourceOp, Unsupported, Value
from mo.toolkit import maximum, merge_axes, pool_keeping_empty_windows, repeat_pixels, resize_linear, window_taps

from .dialect import caffe, caffe_fork, label, require_own_top
from .products import per_axis

_MOST_PYRAMID_LEVELS = 16


def _is_max(pool: str | int) -> bool:
    return label(pool, "MAX", "AVE") == "MAX"


def _pool_op(pool: str | int, kernel: tuple[int, ...], strides: tuple[int, ...], pads: tuple[int, ...]) -> Pool:
    if any(pad >= size for pad, size in zip(pads, kernel)):
        raise Error("its padding must be smaller than its kernel")
    op = MaxPool() if _is_max(pool) else AveragePool(count_include_pad=int(any(pads)))
    return op.replace(kernel_shape=kernel, strides=strides, pads=pads * 2, ceil_mode=int(max(strides, default=1) > 1))


def _apply(g: Builder, op: Pool, x: Value) -> Value:
    """Caffe drops a last window that starts outside the input only if there is padding."""
    return g.apply(op, x) if any(op.pads) else pool_keeping_empty_windows(g, op, x)


@caffe.translates("Pooling")
def pooling(
    g: Builder,
    x: Value,
    *,
    node: Operation[SourceOp],
    pool: str | int = "MAX",
    global_pooling: bool = False,
    kernel_size: int | tuple[int, ...] = (),
    kernel_h: int | None = None,
    kernel_w: int | None = None,
    stride: int | tuple[int, ...] = (),
    stride_h: int | None = None,
    stride_w: int | None = None,
    pad: int | tuple[int, ...] = (),
    pad_h: int | None = None,
    pad_w: int | None = None,
    round_mode: str | int = "CEIL",
    ceil_mode: bool = True,
    torch_pooling: bool = False,
) -> Value | tuple[Value, Value]:
    """Forks have two more ways to ask for rounding down, and windows over other than two axes."""
    require_own_top(node)
    if global_pooling:
        return g.GlobalMaxPool(x) if _is_max(pool) else g.GlobalAveragePool(x)
    kernel, strides, pads = (
        per_axis(name, x.rank - 2, [sizes] if isinstance(sizes, int) else sizes, height, width)
        for name, sizes, height, width in (
            ("kernel", kernel_size, kernel_h, kernel_w),
            ("stride", stride, stride_h, stride_w),
            ("pad", pad, pad_h, pad_w),
        )
    )
    if not kernel:
        raise Error("it has no kernel size")
    op = _pool_op(pool, kernel, strides, pads)
    if torch_pooling or not ceil_mode or label(round_mode, "CEIL", "FLOOR") == "FLOOR":
        op = op.replace(ceil_mode=0)
    y = _apply(g, op, x)
    return (y, _winners(g, op, x, y)) if len(node.outputs) > 1 and _is_max(pool) else y


def _winners(g: Builder, op: Pool, x: Value, y: Value) -> Value:
    """Where in its plane each window has its first maximum."""
    sizes, counts = (value.type.with_shape(value.shape[2:]).static_shape for value in (x, y))
    window = op.window(sizes, op.kernel_shape)
    after = [
        maximum((n - 1) * axis.stride + axis.extent - axis.before - axis.size, 0) for n, axis in zip(counts, window)
    ]
    covering = op.replace(pads=[*(axis.before for axis in window), *after])
    places = g.Reshape(g.cast(g.Range(0, math.prod(sizes), 1), x.dtype), [1, 1, *sizes])
    winners = g.const(-1, x.dtype)
    for tap, place in reversed([*zip(window_taps(g, covering, x, -math.inf), window_taps(g, covering, places, -1))]):
        winners = g.Where(g.Equal(tap, y), place, winners)
    return winners


@caffe.translates("SPP")
def spatial_pyramid(g: Builder, x: Value, *, pyramid_height: int, pool: str | int = "MAX") -> Value:
    if not 1 <= pyramid_height <= _MOST_PYRAMID_LEVELS:
        raise Error(f"its pyramid_height must be between 1 and {_MOST_PYRAMID_LEVELS}")
    levels = [g.GlobalMaxPool(x) if _is_max(pool) else g.GlobalAveragePool(x)]
    for bins in (2**level for level in range(1, pyramid_height)):
        sizes = x.type.static_dim(2), x.type.static_dim(3)
        kernel = tuple(-(-size // bins) for size in sizes)
        pads = tuple((length * bins - size + 1) // 2 for length, size in zip(kernel, sizes))
        levels.append(_apply(g, _pool_op(pool, kernel, kernel, pads), x))
    return levels[0] if pyramid_height == 1 else g.Concat(*map(g.Flatten, levels), axis=1)


@caffe_fork.translates("Interp")
def interp(
    g: Builder,
    x: Value,
    like: Value | None = None,
    *,
    height: int = 0,
    width: int = 0,
    zoom_factor: int | None = None,
    shrink_factor: int | None = None,
    pad_beg: int = 0,
    pad_end: int = 0,
    zooms_pixels: bool = False,
) -> Value:
    """DeepLab's and PSPNet's bilinear resizing, whose factors count the gaps between pixels.

    `zooms_pixels` is no field: `ChooseZoomRule` sets it.
    """
    if max(pad_beg, pad_end) > 0:
        raise Error("its padding may only crop, so cannot be positive")
    if pad_beg or pad_end:
        x = g.Slice(x, [-pad_beg] * 2, [pad_end or BEYOND_ANY_AXIS] * 2, [2, 3])
    if like is not None:
        return resize_linear(g, x, g.Shape(like, start=2))
    if height and width and (zoom_factor is None) == (shrink_factor is None):
        return resize_linear(g, x, [height, width])
    if not (zoom_factor or shrink_factor):
        raise Error("it needs a height and a width, a factor, or a second bottom")
    if zooms_pixels:
        return resize_linear(g, x, g.Mul(g.Shape(x, start=2), zoom_factor or 1))
    gaps = g.Div(g.Sub(g.Shape(x, start=2), 1), shrink_factor or 1)
    return resize_linear(g, x, g.Add(g.Mul(gaps, zoom_factor or 1), 1))


@caffe_fork.translates("Upsample")
def upsample(
    g: Builder,
    x: Value,
    winners: Value | None = None,
    *,
    scale: float = 2,
    scale_h: float = 0,
    scale_w: float = 0,
    upsample_h: int = 0,
    upsample_w: int = 0,
    pad_out_h: bool = False,
    pad_out_w: bool = False,
) -> Value:
    """Repeats pixels, as in the ports of YOLO. With a pooling layer's second top it is SegNet's unpooling."""
    factors = (scale_h or scale, scale_w or scale)
    if any(factor < 1 or factor % 1 for factor in factors):
        raise Unsupported("its scale must be a whole number")
    if winners is None:
        if upsample_h or upsample_w or pad_out_h or pad_out_w:
            raise Unsupported("a stated output size needs a second bottom")
        return repeat_pixels(g, x, factors)
    height = upsample_h or x.type.static_dim(2) * int(factors[0]) - pad_out_h
    width = upsample_w or x.type.static_dim(3) * int(factors[1]) - pad_out_w
    blank = g.Expand(g.const(0, x.dtype), g.vector(g.Shape(x, end=2), height * width))
    planes = g.ScatterElements(blank, g.cast(merge_axes(g, winners, 2), INT64), merge_axes(g, x, 2), axis=2)
    return g.Reshape(planes, [0, 0, height, width])
