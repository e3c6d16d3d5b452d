"""Resizing and cropping of NHWC images."""

from mo.opset import Resize, SteppedResize, positions
from mo.plugin import FLOAT32, INT64, Builder, Operation, ShapeError, SourceOp, Value
from mo.toolkit import resize_as, resize_linear, resize_nearest

from .dialect import tf
from .operands import channels_first, require_rank, wide

# TensorFlow looks the cubic weights up, for so many positions from one pixel to the next.
_CUBIC_TABLE_SIZE = 1024


@tf.translates("ResizeBilinear", "ResizeBicubic", "ResizeNearestNeighbor")
def resize(
    g: Builder,
    x: Value,
    size: Value,
    *,
    node: Operation[SourceOp],
    align_corners: bool = False,
    half_pixel_centers: bool = False,
) -> Value:
    if align_corners and half_pixel_centers:
        raise ShapeError("align_corners and half_pixel_centers exclude each other")
    coordinates = "align_corners" if align_corners else "half_pixel" if half_pixel_centers else "asymmetric"
    sizes = wide(g, size)
    if node.kind == "ResizeNearestNeighbor":
        return channels_first(g, x, "NHWC", lambda x: resize_nearest(g, x, sizes, coordinates))
    resample = resize_linear if node.kind == "ResizeBilinear" else _resize_cubic
    return channels_first(g, g.cast(x, FLOAT32), "NHWC", lambda x: resample(g, x, sizes, coordinates))


def _resize_cubic(g: Builder, x: Value, sizes: Value, coordinates: str) -> Value:
    usual = Resize(axes=(2, 3), mode="cubic", coordinate_transformation_mode=coordinates)
    if coordinates == "half_pixel":
        usual = usual.replace(cubic_coeff_a=-0.5, exclude_outside=1)
    return resize_as(g, SteppedResize(subdivisions=_CUBIC_TABLE_SIZE, **usual.attributes), usual, x, None, sizes)


@tf.translates("CropAndResize")
def crop_and_resize(
    g: Builder,
    images: Value,
    boxes: Value,
    owners: Value,
    size: Value,
    *,
    method: str = "bilinear",
    extrapolation_value: float = 0.0,
) -> Value:
    """Samples each box from corner to corner. Pixels are gathered, so that no image is copied once per box."""
    require_rank(images, 4, 4)
    pixels = g.Reshape(g.cast(images, FLOAT32), g.vector(-1, g.dim(images, 3)))
    first_rows = g.Mul(g.Unsqueeze(wide(g, owners), [1, 2]), g.dim(images, 1))
    (rows, rows_inside), (columns, columns_inside) = (_samples(g, images, boxes, size, axis) for axis in (0, 1))

    def read(row: Value, column: Value) -> Value:
        starts = g.Mul(g.Add(first_rows, g.cast(row, INT64)), g.dim(images, 2))
        return g.Gather(pixels, g.Add(starts, g.cast(column, INT64)))

    def blend(low: Value, high: Value, at: Value) -> Value:
        return g.Add(low, g.Mul(g.Sub(high, low), g.Unsqueeze(g.Sub(at, g.Floor(at)), [3])))

    if method == "nearest":
        crops = read(_round_half_up(g, rows), _round_half_up(g, columns))
    else:
        left, right = g.Floor(columns), g.Ceil(columns)
        top, bottom = (blend(read(row, left), read(row, right), columns) for row in (g.Floor(rows), g.Ceil(rows)))
        crops = blend(top, bottom, rows)
    return g.Where(g.Unsqueeze(g.And(rows_inside, columns_inside), [3]), crops, extrapolation_value)


def _round_half_up(g: Builder, x: Value) -> Value:
    """Adding a half first would round the float just below a half up, too."""
    below = g.Floor(x)
    return g.Add(below, g.cast(g.GreaterOrEqual(g.Sub(x, below), 0.5), x.dtype))


def _samples(g: Builder, images: Value, boxes: Value, size: Value, axis: int) -> tuple[Value, Value]:
    """Where each box is sampled along one axis, held within the image, and whether it was within it."""
    last = g.cast(g.Sub(g.dim(images, axis + 1), 1), FLOAT32)
    start, end, count = g.Gather(boxes, [axis], axis=1), g.Gather(boxes, [axis + 2], axis=1), g.Gather(size, axis)
    if count.ints == (1,):
        at = g.Mul(g.Mul(g.Add(start, end), 0.5), last)
    else:
        step = g.Div(g.Mul(g.Sub(end, start), last), count.ints[0] - 1)
        at = g.Add(g.Mul(start, last), g.Mul(g.cast(positions(g, count), FLOAT32), step))
    at = g.Unsqueeze(at, [2 - axis])
    held = g.Max(g.Min(at, last), 0)
    return held, g.Equal(held, at)


@tf.translates("AdjustContrastv2")
def adjust_contrast(g: Builder, images: Value, factor: Value) -> Value:
    mean = g.ReduceMean(images, [-3, -2])
    return g.Add(g.Mul(g.Sub(images, mean), g.cast(factor, images.dtype)), mean)
