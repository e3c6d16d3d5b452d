"""Ops on bounding boxes."""

from __future__ import annotations

import numpy as np

from mo.graph.constants import Array
from mo.graph.dims import agree, highest, minimum, unknown
from mo.graph.op import Cost, Op
from mo.graph.types import INT64, TensorType
from mo.utils.error import ShapeError


class NonMaxSuppression(Op):
    """Picks boxes by falling score, dropping each that overlaps a picked one by more than a threshold.

    Operands: boxes `[batch, n, 4]`, scores `[batch, classes, n]`, the most to pick per class, the overlap threshold,
    and a score to exceed. Each row of the result holds a batch, a class and a box.
    """

    center_point_box: int = 0
    foldable = False  # its time grows with the square of its operands
    is_discontinuous = True

    def infer(
        self, boxes: TensorType, scores: TensorType, most: TensorType | None = None, *thresholds: TensorType | None
    ) -> TensorType:
        if (boxes.rank, scores.rank) != (3, 3):
            raise ShapeError("boxes and scores must have rank 3")
        agree(boxes.shape[2], 4, "a box does not have four coordinates")
        batch = agree(boxes.shape[0], scores.shape[0], "boxes and scores differ in batch")
        count = agree(boxes.shape[1], scores.shape[2], "there is not one score per box")
        if most is not None and most.constant:
            count = minimum(count, max(most.ints[0], 0))
        return TensorType(INT64, (unknown(high=highest(batch * scores.shape[1] * count)), 3))

    def infer_unranked(self, *inputs: TensorType | None) -> TensorType:
        return TensorType(INT64, (unknown(), 3))

    def evaluate(
        self,
        boxes: Array,
        scores: Array,
        most: Array | None = None,
        overlap: Array | None = None,
        least_score: Array | None = None,
    ) -> Array:
        first, second = boxes[..., :2], boxes[..., 2:]
        corners = (first - second / 2, first + second / 2) if self.center_point_box else (first, second)
        lows, highs = np.minimum(*corners), np.maximum(*corners)
        limit, threshold = (0 if operand is None else operand.item() for operand in (most, overlap))
        rows = []
        for batch, label in np.ndindex(scores.shape[:2]):
            order = np.argsort(-scores[batch, label], kind="stable")
            if least_score is not None:
                order = order[scores[batch, label, order] > least_score.item()]
            rows += [(batch, label, box) for box in _pick(lows[batch], highs[batch], order, limit, threshold)]
        return np.array(rows, INT64).reshape(-1, 3)

    def cost(self, boxes: TensorType, scores: TensorType, *limits: TensorType | None) -> Cost:
        return Cost(flops=scores.size)


def _pick(lows: Array, highs: Array, order: Array, limit: int, threshold: float) -> list[int]:
    areas = (highs - lows).prod(-1)
    picked: list[int] = []
    while order.size and len(picked) < limit:
        best, order = order[0], order[1:]
        picked.append(best)
        shared = (np.minimum(highs[best], highs[order]) - np.maximum(lows[best], lows[order])).clip(0).prod(-1)
        order = order[~(shared / (areas[best] + areas[order] - shared) > threshold)]
    return picked
