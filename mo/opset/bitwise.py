"""Operations on the bits of integers."""

from typing import Any

import numpy as np

from mo.graph.constants import Array
from mo.graph.types import TensorType
from mo.opset.bases import Binary, Unary
from mo.utils.error import ShapeError


class BitwiseAnd(Binary):
    commutative = True
    evaluate = np.bitwise_and


class BitwiseOr(Binary):
    commutative = True
    evaluate = np.bitwise_or


class BitwiseXor(Binary):
    commutative = True
    evaluate = np.bitwise_xor


class BitwiseNot(Unary):
    evaluate = np.invert


class BitShift(Binary):
    direction: str

    def infer(self, x: TensorType, amount: TensorType) -> TensorType:  # type: ignore[override]
        if self.direction not in ("LEFT", "RIGHT"):
            raise ShapeError(f"'{self.direction}' is no direction")
        return super().infer(x, amount)

    def evaluate(self, x: Array, amount: Array) -> Any:
        return x << amount if self.direction == "LEFT" else x >> amount
