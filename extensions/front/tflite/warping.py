"""MediaPipe's custom ops that crop around landmarks. A transform is a `[1, 4, 4]` matrix that maps x, y, z and 1."""

from collections.abc import Sequence

from mo.opset import positions
from mo.plugin import FLOAT32, Builder, ShapeError, Unsupported, Value
from mo.toolkit import differ

from ..tf.arithmetic import atan2
from ..tf.operands import channels_first, require_rank
from .dialect import tflite


def _require_one_image(x: Value, rank: int) -> None:
    require_rank(x, rank, rank)
    if differ(x.shape[0], 1):
        raise Unsupported("it takes one image at a time")


def _image_size(g: Builder, x: Value) -> Value:
    """The width and the height."""
    return g.cast(g.Gather(g.Shape(x), [2, 1]), FLOAT32)


@tflite.translates("Resampler")
def resample(g: Builder, x: Value, points: Value) -> Value:
    """Interpolates at each x and y, in pixels. The image is 0 beyond its edges."""
    require_rank(x, 4, 4)
    grid = g.Sub(g.Div(g.Add(g.Mul(points, 2), 1), _image_size(g, x)), 1)
    return channels_first(g, x, "NHWC", lambda x: g.GridSample(x, grid))


def _transformed(g: Builder, points: Value, transform: Value) -> Value:
    """Maps points whose last axis holds x and y."""
    rows = g.Slice(g.Reshape(transform, [4, 4]), [0], [2], [0])
    return g.Add(g.MatMul(points, g.Transpose(g.Slice(rows, [0], [2], [1]))), g.Gather(rows, 3, axis=1))


@tflite.translates("TransformLandmarks", since=2, before=3)
def transform_landmarks(g: Builder, landmarks: Value, transform: Value) -> Value:
    """A third coordinate stays as it is."""
    _require_one_image(landmarks, 3)
    if landmarks.type.static_dim(2) == 2:
        return _transformed(g, landmarks, transform)
    points, depths = g.Split(landmarks, [2, 1], axis=2)
    return g.Concat(_transformed(g, points, transform), depths, axis=2)


@tflite.translates("TransformTensorBilinear", since=2, before=3)
def transform_image(g: Builder, x: Value, transform: Value, *, output_height: int, output_width: int) -> Value:
    """The transform maps pixels' centres. A point beyond the centres of the outermost pixels gives 0."""
    _require_one_image(x, 4)
    shape = [1, output_height, output_width, 1]
    pixels = (positions(g, g.const(count), trailing=after) for count, after in ((output_width, 1), (output_height, 2)))
    centres = g.Add(g.cast(g.Concat(*(g.Expand(each, shape) for each in pixels), axis=3), FLOAT32), 0.5)
    points = g.Sub(_transformed(g, centres, transform), 0.5)
    margins = g.ReduceMin(g.Min(points, g.Sub(g.Sub(_image_size(g, x), 1), points)), [3])
    return g.Where(g.Less(margins, 0), 0, resample(g, x, points))


@tflite.translates("Landmarks2TransformMatrix", since=2, before=3)
def frame_landmarks(
    g: Builder,
    landmarks: Value,
    *,
    subset_idxs: Sequence[int],
    left_rotation_idx: int,
    right_rotation_idx: int,
    target_rotation_radians: float,
    output_height: int,
    output_width: int,
    scale_x: float,
    scale_y: float,
) -> Value:
    """The transform from a crop to the image. The crop bounds some landmarks, and is turned to level two others."""
    _require_one_image(landmarks, 3)
    if not subset_idxs or len(subset_idxs) % 2:
        raise ShapeError("it needs landmarks in pairs")
    points = g.Slice(g.Reshape(landmarks, [-1, 3]), [0], [2], [1])
    run, rise = g.Split(g.Sub(g.Gather(points, right_rotation_idx), g.Gather(points, left_rotation_idx)), num_outputs=2)
    angle = g.Sub(target_rotation_radians, atan2(g, rise, run))
    # As a factor on the right, it turns points by the angle. On the left, it turns them back.
    rotation = g.Reshape(g.Concat(g.Cos(angle), g.Sin(angle), g.Neg(g.Sin(angle)), g.Cos(angle), axis=0), [2, 2])
    turned = g.MatMul(g.Gather(points, subset_idxs), rotation)
    low, high = g.ReduceMin(turned, [0], keepdims=0), g.ReduceMax(turned, [0], keepdims=0)
    extent = g.Mul(g.Sub(high, low), [scale_x, scale_y])
    corner = g.MatMul(rotation, g.Reshape(g.Mul(g.Sub(g.Add(low, high), extent), 0.5), [2, 1]))
    linear = g.Mul(rotation, g.Div(extent, [output_width, output_height]))
    rows = g.Concat(linear, [[0], [0]], corner, axis=1)
    return g.Unsqueeze(g.Concat(rows, [[0, 0, 1, 0], [0, 0, 0, 1]], axis=0), [0])
