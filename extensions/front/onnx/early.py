"""The experimental ops that ONNX has dropped, and the first forms of some that it kept."""

from typing import Any

from mo.opset import BEYOND_ANY_AXIS, along_channels
from mo.plugin import INT64, Builder, ShapeError, Value

from ...formats.onnx import dtype_of, proto
from .arithmetic import cast
from .dialect import onnx

Ints = tuple[int, ...]


@onnx.translates("Affine")
def affine(g: Builder, x: Value, *, alpha: float = 1.0, beta: float = 0.0) -> Value:
    return g.Add(g.Mul(x, alpha), beta)


@onnx.translates("Scale")
def scaled(g: Builder, x: Value, *, scale: float = 1.0) -> Value:
    return g.Mul(x, scale)


@onnx.translates("ImageScaler")
def scale_image(g: Builder, x: Value, *, scale: float = 1.0, bias: tuple[float, ...] = ()) -> Value:
    y = g.Mul(x, scale)
    return g.Add(y, along_channels(g, g.const(bias, x.dtype), 4)) if bias else y


@onnx.translates("ScaledTanh")
def scaled_tanh(g: Builder, x: Value, *, alpha: float, beta: float) -> Value:
    return g.Mul(g.Tanh(g.Mul(x, beta)), alpha)


@onnx.translates("ParametricSoftplus")
def parametric_softplus(g: Builder, x: Value, *, alpha: float, beta: float) -> Value:
    return g.Mul(g.Softplus(g.Mul(x, beta)), alpha)


@onnx.translates("Crop")
def crop(g: Builder, x: Value, *, border: Ints, scale: Ints = ()) -> Value:
    """`border` is left, top, right and bottom. `scale` is a height and a width, which replace the last two."""
    if len(border) != 4 or len(scale) not in (0, 2) or min((*border, *scale)) < 0:
        raise ShapeError("it needs four borders, and two sizes or none")
    left, top, right, bottom = border
    ends = [top + scale[0], left + scale[1]] if scale else [-bottom or BEYOND_ANY_AXIS, -right or BEYOND_ANY_AXIS]
    return g.Slice(x, [top, left], ends, [2, 3])


@onnx.translates("DynamicSlice")
def dynamic_slice(g: Builder, x: Value, starts: Value, ends: Value, axes: Value | None = None) -> Value:
    return g.Slice(x, starts, ends, axes)


@onnx.translates("MeanVarianceNormalization", before=9)
def normalize_by_attributes(g: Builder, x: Value, *, across_channels: int = 0, normalize_variance: int = 1) -> Value:
    """As in ONNX Runtime, it takes in the batch and adds no epsilon."""
    axes = [axis for axis in range(x.rank) if across_channels or axis != 1]
    centred = g.Sub(x, g.ReduceMean(x, axes))
    return g.Div(centred, g.Sqrt(g.ReduceMean(g.Mul(centred, centred), axes))) if normalize_variance else centred


def _filled_shape(g: Builder, x: Value | None, shape: Ints, input_as_shape: int, extra_shape: Ints) -> Value:
    if x is None:
        return g.vector(*shape)
    if shape:
        raise ShapeError("it has both a shape and an input")
    return g.vector(g.cast(x, INT64) if input_as_shape else g.Shape(x), *extra_shape)


@onnx.translates("ConstantFill")
def constant_fill(
    g: Builder,
    x: Value | None = None,
    *,
    dtype: int = proto.TensorProto.FLOAT,
    extra_shape: Ints = (),
    input_as_shape: int = 0,
    shape: Ints = (),
    value: float = 0.0,
) -> Value:
    return g.Expand(g.const(value, dtype_of(dtype)), _filled_shape(g, x, shape, input_as_shape, extra_shape))


@onnx.translates("GivenTensorFill")
def given_tensor_fill(
    g: Builder,
    x: Value | None = None,
    *,
    values: tuple[float, ...],
    extra_shape: Ints = (),
    input_as_shape: int = 0,
    shape: Ints = (),
) -> Value:
    return g.Reshape(g.const(values), _filled_shape(g, x, shape, input_as_shape, extra_shape))


@onnx.translates("Cast", before=6)
def cast_by_name(g: Builder, x: Value, *, to: str | int) -> Value:
    """Exporters gave the type's number before the standard asked for it."""
    if isinstance(to, str) and to not in proto.TensorProto.DataType.keys():  # noqa: SIM118
        raise ShapeError(f"'{to}' is no element type")
    return cast(g, x, to=proto.TensorProto.DataType.Value(to) if isinstance(to, str) else to)


@onnx.translates("Concat", before=4)
def concat_channels(g: Builder, *parts: Value, axis: int = 1) -> Value:
    return g.Concat(*parts, axis=axis)


@onnx.translates("Reshape", before=5)
def reshape_by_attribute(g: Builder, x: Value, *, shape: Ints) -> Value:
    return g.Reshape(x, g.vector(*shape))


@onnx.translates("Selu", before=6)
def selu_with_rounded_defaults(g: Builder, x: Value, *, alpha: float = 1.6732, gamma: float = 1.0507) -> Value:
    return g.Selu(x, alpha=alpha, gamma=gamma)


@onnx.translates("Gemm", before=7, ignores=("broadcast",))
def gemm_that_may_broadcast(g: Builder, a: Value, b: Value, c: Value, **attributes: Any) -> Value:
    return g.Gemm(a, b, c, **attributes)
