"""Resize and its forerunners."""

from typing import Any

from mo.opset import Resize
from mo.plugin import FLOAT32, Builder, ShapeError, Unsupported, Value
from mo.toolkit import padded, resize_as

from .dialect import onnx

# `tf_half_pixel_for_nn` lies half an element past `half_pixel`, which another way of rounding mostly makes up for.
_HALF_FURTHER = {"floor": "round_prefer_ceil", "round_prefer_floor": "ceil"}


@onnx.translates("Resize", since=11)
def resize(g: Builder, x: Value, *others: Value | None, **attributes: Any) -> Value:
    # Until opset 13, an empty tensor stood for an omitted operand.
    roi, scales, sizes = (None if not v or v.type.dims == (0,) else v for v in padded(others, 3))
    transformation = attributes.get("coordinate_transformation_mode")
    if transformation == "tf_half_pixel_for_nn":
        rounding = _HALF_FURTHER.get(attributes.get("nearest_mode", "round_prefer_floor"))
        if rounding is None or attributes.get("mode", "nearest") != "nearest":
            raise Unsupported("tf_half_pixel_for_nn is supported only for the nearest element, rounding down")
        meant = Resize(**attributes)
        usual = meant.replace(coordinate_transformation_mode="half_pixel", nearest_mode=rounding)
        return resize_as(g, meant, usual, x, scales, sizes)
    if transformation == "tf_crop_and_resize":
        return g.Resize(x, roi, scales, sizes, **attributes)
    return _unless_same_shape(x, g.Resize(x, None, scales, sizes, **attributes))


@onnx.translates("Upsample", before=7)
def upsample_image(
    g: Builder,
    x: Value,
    *,
    height_scale: float | None = None,
    width_scale: float | None = None,
    mode: str = "nearest",
    scales: tuple[float, ...] = (),
) -> Value:
    """Some exporters wrote the `scales` of opset 7 already."""
    if not scales and (height_scale is None or width_scale is None):
        raise ShapeError("it needs a height_scale and a width_scale")
    return upsample(g, x, g.const(scales or (1, 1, height_scale, width_scale), FLOAT32), mode=mode)


@onnx.translates("Upsample", since=7)
def upsample(
    g: Builder, x: Value, factors: Value | None = None, *, mode: str = "nearest", scales: tuple[float, ...] = ()
) -> Value:
    return _unless_same_shape(x, _asymmetric(g, x, factors or g.const(scales), mode, "floor"))


@onnx.translates("Resize", before=11)
def resize_by_scales(g: Builder, x: Value, scales: Value, *, mode: str = "nearest") -> Value:
    if mode != "nearest" or (scales.is_constant and scales.array.min() >= 1):
        return _unless_same_shape(x, _asymmetric(g, x, scales, mode, "floor"))
    # Positions are rounded up along an axis that shrinks, and down along one that grows.
    return _asymmetric(g, _asymmetric(g, x, g.Min(scales, 1), mode, "ceil"), g.Max(scales, 1), mode, "floor")


def _asymmetric(g: Builder, x: Value, scales: Value, mode: str, rounding: str) -> Value:
    mode = "linear" if mode == "bilinear" else mode
    return g.Resize(x, None, scales, mode=mode, coordinate_transformation_mode="asymmetric", nearest_mode=rounding)


def _unless_same_shape(x: Value, y: Value) -> Value:
    """ONNX Runtime copies then, even if the scales are not 1."""
    return x if x.type.dims is not None and y.type.dims == x.shape else y
