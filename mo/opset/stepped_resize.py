"""Resizing in the arithmetic of the frameworks that multiply by a step, where ONNX divides by a scale."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Value
from mo.graph.types import FLOAT32
from mo.opset.resize import Resize
from mo.opset.resize_positions import BuiltLine, Line, ResizedAxis

# What is added to an element's number before it is multiplied by the step, and what is then taken off.
_SHIFTS = {"asymmetric": (0, 0), "align_corners": (0, 0), "half_pixel": (0.5, 0.5), "tf_half_pixel_for_nn": (0.5, 0)}


class SteppedResize(Resize):
    """A resize to sizes, in which element `i` lies at `i * float32(old / new)`. Rounding makes that another op."""

    # One for each of `axes`, in place of the ratio of the sizes.
    steps: tuple[float, ...] | None = None
    # If not 0, positions are rounded to so many parts of an element, as when weights come from a table.
    subdivisions: int = 0

    standard = False
    transformations = tuple(_SHIFTS)
    tie_width: ClassVar[float] = 0.0

    def may_change(self, axis: ResizedAxis) -> bool:
        return axis.scale != 1 or (self.steps is not None and self.steps[axis.place] != 1)

    def for_first_axis(self, axis: ResizedAxis) -> Resize:
        return self.replace(axes=[0], steps=self.steps and [self.steps[axis.place]])

    def _positions(self, line: Line) -> Any:
        old, new = line.old, line.new
        if self.coordinate_transformation_mode == "align_corners":
            old, new = old - 1, new - 1
        step = np.float32(self.steps[line.place] if self.steps else old / max(new, 1))
        before, after = _SHIFTS[self.coordinate_transformation_mode]
        positions = (np.arange(line.new, dtype=FLOAT32) + before) * step - after
        return np.rint(positions * self.subdivisions) / self.subdivisions if self.subdivisions else positions

    def _build_positions(self, g: Builder, line: BuiltLine) -> Value:
        old, new = line.old, line.new
        if self.coordinate_transformation_mode == "align_corners":
            old, new = g.Sub(old, 1), g.Sub(new, 1)
        step = self.steps[line.place] if self.steps else g.Div(old, g.Max(new, 1))
        before, after = _SHIFTS[self.coordinate_transformation_mode]
        positions = g.Mul(g.Add(line.numbers, before) if before else line.numbers, step)
        positions = g.Sub(positions, after) if after else positions
        if self.subdivisions:
            return g.Div(g.Round(g.Mul(positions, self.subdivisions)), self.subdivisions)
        return positions
