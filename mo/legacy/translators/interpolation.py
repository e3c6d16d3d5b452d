"""Interpolate, in the three versions of the IR that the old tool wrote."""

from typing import Any

import numpy as np

from mo.graph.builder import Builder
from mo.graph.dims import at_most
from mo.graph.op import padded
from mo.graph.operation import Value, type_of
from mo.graph.types import FLOAT32
from mo.legacy.translators.dialect import integers, is_set, old, require_among
from mo.opset import Resize
from mo.utils.error import ShapeError, Unsupported

_MODES = {"nearest": "nearest", "linear": "linear", "linear_onnx": "linear", "cubic": "cubic"}
_COORDINATES = ("half_pixel", "pytorch_half_pixel", "asymmetric", "tf_half_pixel_for_nn", "align_corners")


@old.translates("Interpolate")
def interpolate(
    g: Builder,
    x: Value,
    *operands: Value | None,
    version: str,
    mode: str,
    axes: Any = None,
    align_corners: Any = False,
    antialias: Any = False,
    pads_begin: Any = 0,
    pads_end: Any = 0,
    shape_calculation_mode: str = "sizes",
    coordinate_transformation_mode: str = "half_pixel",
    nearest_mode: str = "round_prefer_floor",
    cube_coeff: float = -0.75,
) -> Value:
    """The operands are sizes in opset1; sizes, scales and axes in opset4; and sizes or scales, and axes, in opset11."""
    require_among("version", version, ("opset1", "opset4", "opset11"))
    require_among("mode", mode, _MODES)
    require_among("shape_calculation_mode", shape_calculation_mode, ("sizes", "scales"))
    require_among("coordinate_transformation_mode", coordinate_transformation_mode, _COORDINATES)
    for name, given in {"antialias": is_set(antialias), "pads_begin": pads_begin, "pads_end": pads_end}.items():
        if np.any(given):
            raise Unsupported(f"its attribute '{name}' is not supported")
    first, second, third = padded(operands, 3)
    by_scales = version != "opset1" and shape_calculation_mode == "scales"
    target, listed = (second if by_scales else first, third) if version == "opset4" else (first, second)
    if target is None:
        raise ShapeError(f"its input with the {shape_calculation_mode} is missing")
    if version == "opset1":
        axes, nearest_mode, cube_coeff = integers("axes", axes), "round_prefer_floor", -0.75
        coordinate_transformation_mode = "align_corners" if is_set(align_corners) else "half_pixel"
    else:
        axes = listed and listed.ints
    op = Resize(
        axes=axes,
        mode=_MODES[mode],
        coordinate_transformation_mode=coordinate_transformation_mode,
        nearest_mode="floor" if nearest_mode == "simple" else nearest_mode,
        cubic_coeff_a=float(cube_coeff),
    )
    scales, sizes = (g.cast(target, FLOAT32), None) if by_scales else (None, g.vector(target))
    if mode == "nearest" and nearest_mode == "simple":
        op = op.replace(nearest_mode=_simple_rounding(op, x, scales, sizes))
    return g.apply(op, x, None, scales, sizes)


def _simple_rounding(op: Resize, x: Value, scales: Value | None, sizes: Value | None) -> str:
    """It rounds down when enlarging, and up when shrinking."""
    pairs = [(x.shape[each.axis], each.size) for each in op.resized(x.type, type_of(scales), type_of(sizes))]
    if all(at_most(before, after) for before, after in pairs):
        return "floor"
    if all(at_most(after, before) for before, after in pairs):
        return "ceil"
    raise Unsupported("its nearest_mode 'simple' is supported only where all axes are known to grow, or to shrink")
