"""Padding in OpenVINO's form."""

from typing import Any

import numpy as np

from mo.graph.constants import Array
from mo.graph.types import INT64, TensorType
from mo.opset.assembly import Pad
from mo.opset.bases import Movement


class PadSides(Movement):
    """Pad with the amounts before and after every axis as two operands."""

    mode: str
    standard = False
    same_dtype = (0, 3)

    def infer(self, x: TensorType, before: TensorType, after: TensorType, fill: TensorType | None = None) -> TensorType:
        amounts = np.array(before.elements + after.elements, object)
        return Pad(mode=self.mode).infer(x, TensorType(INT64, amounts.shape, symbols=amounts))

    def evaluate(self, x: Array, before: Array, after: Array, fill: Array | None = None) -> Any:
        return Pad(mode=self.mode).evaluate(x, np.concatenate([before, after]), fill)
