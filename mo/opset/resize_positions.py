"""Where in a resize's input each element of its result lies: as numbers, and as ops for sizes that are not known.

Rounding decides which element is nearest, so both take the same steps in float32 as ONNX Runtime.
"""

from typing import Any, NamedTuple

import numpy as np

from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim
from mo.graph.operation import Value
from mo.graph.types import FLOAT32, FLOAT64
from mo.opset.exact_products import division_rest

CROP = "tf_crop_and_resize"
TRANSFORMATIONS = (
    *("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "tf_half_pixel_for_nn"),
    *("align_corners", "asymmetric", CROP),
)


class ResizedAxis(NamedTuple):
    """An axis that may change. `place` is its index in the operands, and `scale` is None if it is not known."""

    axis: int
    place: int
    size: Dim
    scale: float | None


class Line(NamedTuple):
    """A resized axis whose sizes are known."""

    old: int
    new: int
    scale: np.float32
    place: int
    roi: Array | None = None


class BuiltLine(NamedTuple):
    """The same in float32 values. `numbers` counts the elements of the result."""

    old: Value
    new: Value
    scale: Value
    place: int
    roi: Value | None
    numbers: Value


def positions_on(line: Line, transformation: str) -> Any:
    old, new, scale, place, roi = line
    numbers = np.arange(new, dtype=FLOAT32)
    match transformation:
        case "asymmetric":
            return numbers / scale
        case "tf_half_pixel_for_nn":
            return (numbers + 0.5) / scale
        case "align_corners":
            return numbers * (old - 1) / max(new - 1, 1)
        case "tf_crop_and_resize":
            start, end = (0, 1) if roi is None or not roi.size else roi.astype(FLOAT32).reshape(2, -1)[:, place]
            if new == 1:
                return numbers + (start + end) * 0.5 * (old - 1)
            return start * (old - 1) + numbers * (end - start) * (old - 1) / (new - 1)
        case "pytorch_half_pixel" if new == 1:
            return numbers
        case "half_pixel_symmetric":
            margin = old / 2 * (1 - new / (scale * old))
            return (margin + (numbers.astype(FLOAT64) + 0.5) / scale - 0.5).astype(FLOAT32)
    return (numbers + 0.5) / scale - 0.5


def build_positions_on(g: Builder, line: BuiltLine, transformation: str) -> Value:
    old, new, scale, place, roi, numbers = line
    last, gaps, centres = g.Sub(old, 1), g.Max(g.Sub(new, 1), 1), g.Add(numbers, 0.5)
    middles = g.Div(centres, scale)
    centred = g.Sub(middles, 0.5)
    match transformation:
        case "asymmetric":
            return g.Div(numbers, scale)
        case "tf_half_pixel_for_nn":
            return middles
        case "align_corners":
            return g.Div(g.Mul(numbers, last), gaps)
        case "tf_crop_and_resize":
            bounds = g.Gather(g.Reshape(g.Cast(roi, to=FLOAT32), [2, -1]), place, axis=1)
            start, end = g.Split(bounds, num_outputs=2)
            spread = g.Add(g.Mul(start, last), g.Div(g.Mul(g.Mul(numbers, g.Sub(end, start)), last), gaps))
            return g.Where(g.Greater(new, 1), spread, g.Mul(g.Mul(g.Add(start, end), 0.5), last))
        case "pytorch_half_pixel":
            return g.Where(g.Greater(new, 1), centred, 0)
        case "half_pixel_symmetric":
            # This sum is one of doubles, which not every target has. So what float32 loses of it is added back.
            margin = g.Mul(g.Mul(old, 0.5), g.Sub(1, g.Div(new, g.Mul(scale, old))))
            rough = g.Add(centred, margin)
            lost = g.Div(division_rest(g, centres, scale, middles), scale)
            return g.Add(rough, g.Add(g.Add(g.Sub(centred, rough), margin), lost))
    return centred
