"""Ops that enlarge, shrink, crop or pad an image."""

from functools import reduce

from mo.plugin import FLOAT32, INT64, Builder, Error, ShapeError, Unsupported, Value
from mo.toolkit import crop, repeat_pixels, resize_linear

from .dialect import mxnet, weight


@mxnet.translates("UpSampling", ignores=("num_filter",))
def upsampling(
    g: Builder, x: Value, *others: Value, scale: int, sample_type: str, multi_input_mode: str = "concat"
) -> Value:
    """Bilinear upsampling is a deconvolution with stored weights. Nearest brings all inputs to the first's new size."""
    if scale < 1 or sample_type not in ("nearest", "bilinear"):
        raise Error("it needs a scale of at least 1, and the sample type nearest or bilinear")
    if sample_type == "bilinear":
        size, channels = 2 * scale - scale % 2, x.type.static_dim(1)
        w = weight(g, next(iter(others), None), (channels, 1, size, size), x)
        return g.ConvTranspose(x, w, strides=[scale] * 2, pads=[scale // 2] * 4, group=channels)
    parts = [repeat_pixels(g, x, [scale] * 2)]
    for other in others:
        factor = other.type.with_shape([x.shape[2] * scale // other.shape[2]]).static_dim(0)
        parts.append(repeat_pixels(g, other, [factor] * 2))
    return reduce(g.Add, parts) if multi_input_mode == "sum" or not others else g.Concat(*parts, axis=1)


@mxnet.translates("_contrib_BilinearResize2D")
def bilinear_resize(
    g: Builder,
    x: Value,
    like: Value | None = None,
    *,
    height: int = 1,
    width: int = 1,
    scale_height: float | None = None,
    scale_width: float | None = None,
    mode: str = "size",
    align_corners: bool = True,
) -> Value:
    def scaled(sizes: Value) -> Value:
        if scale_height is None or scale_width is None:
            raise Error("it needs both scale_height and scale_width")
        return g.cast(g.Mul(g.cast(sizes, FLOAT32), [scale_height, scale_width]), INT64)

    sizes = g.Shape(x, start=2)
    odd = g.Mod(sizes, 2)
    match mode:
        case "size":
            sizes = g.const([height, width]) if scale_height is None else scaled(sizes)
        case "like" if like is not None:
            sizes = g.Shape(like, start=2)
        case "odd_scale":
            sizes = g.Add(scaled(g.Sub(sizes, odd)), odd)
        case "to_even_down" | "to_even_up" | "to_odd_down" | "to_odd_up":
            change = odd if "even" in mode else g.Sub(1, odd)
            sizes = g.Add(sizes, change) if mode.endswith("up") else g.Sub(sizes, change)
        case _:
            raise Unsupported(f"the mode '{mode}' is not supported")
    return resize_linear(g, x, sizes, "align_corners" if align_corners else "pytorch_half_pixel")


@mxnet.translates("BilinearSampler")
def bilinear_sampler(g: Builder, x: Value, grid: Value) -> Value:
    return g.GridSample(x, g.Transpose(grid, perm=[0, 2, 3, 1]), align_corners=1)


@mxnet.translates("Crop")
def crop_image(
    g: Builder,
    x: Value,
    like: Value | None = None,
    *,
    offset: tuple[int, ...] = (0, 0),
    h_w: tuple[int, ...] = (0, 0),
    center_crop: bool = False,
) -> Value:
    if like is None and min(h_w) < 1:
        raise Error("it needs h_w or a second input")
    sizes = g.Shape(like, start=2) if like else g.const(h_w)
    starts = g.Div(g.Sub(g.Shape(x, start=2), sizes), 2) if center_crop else g.const(offset)
    return crop(g, x, [2, 3], starts, sizes)


@mxnet.translates("Pad", "pad")
def pad(g: Builder, x: Value, *, mode: str, pad_width: tuple[int, ...], constant_value: float = 0) -> Value:
    if len(pad_width) != 2 * x.rank:
        raise ShapeError(f"it has {len(pad_width)} amounts for {x.rank} axes")
    return g.Pad(x, pad_width[::2] + pad_width[1::2], constant_value if mode == "constant" else None, mode=mode)


@mxnet.translates("depth_to_space")
def depth_to_space(g: Builder, x: Value, *, block_size: int) -> Value:
    return g.DepthToSpace(x, blocksize=block_size)


@mxnet.translates("space_to_depth")
def space_to_depth(g: Builder, x: Value, *, block_size: int) -> Value:
    return g.SpaceToDepth(x, blocksize=block_size)
