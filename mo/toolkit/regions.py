"""The regions of two-stage detectors: proposing them, and pooling within them."""

from collections.abc import Callable, Sequence

import numpy as np

from mo.graph.builder import Builder
from mo.graph.dims import agree
from mo.graph.operation import Value
from mo.graph.types import FLOAT32, INT64
from mo.opset import cell_centres, positions, survivors
from mo.toolkit.tensors import gathered_at_front
from mo.utils.error import ShapeError

_TO_CORNERS = np.array([-0.5, -0.5, 0.5, 0.5], FLOAT32)


class Proposals:
    """The steps that all kinds of Faster R-CNN's proposal layer share.

    Scores are `[N, 2 * anchors, H, W]`, the background's first, and shifts `[N, 4 * anchors, H, W]`. A row of `info`
    starts with an image's height and width. Boxes are `[N, H * W, anchors, 4]`, with x1, y1, x2, y2 in pixels.
    """

    def __init__(
        self, g: Builder, scores: Value, shifts: Value, info: Value, sizes: Sequence[Sequence[float]], stride: int
    ) -> None:
        """`sizes` has each anchor's width and height."""
        if (scores.rank, shifts.rank) != (4, 4) or not sizes:
            raise ShapeError("it needs anchors, and scores and shifts with four axes")
        count = len(sizes)
        agree(scores.shape[1], 2 * count, "there are not two scores per anchor")
        agree(shifts.shape[1], 4 * count, "there are not four shifts per anchor")
        for axis in (0, 2, 3):
            agree(scores.shape[axis], shifts.shape[axis], "scores and shifts differ in size")
        self._g, self._sizes = g, np.tile(np.array(sizes, FLOAT32), 2)
        self._info = g.Flatten(info, axis=min(info.rank - 1, 1))
        foreground = g.Slice(scores, [count], [2 * count], [1])
        self.scores = g.Reshape(g.Transpose(foreground, perm=[0, 2, 3, 1]), [0, -1, count, 1])
        self.shifts = g.Reshape(g.Transpose(shifts, perm=[0, 2, 3, 1]), [0, -1, count, 4])
        origins = cell_centres(g, g.Shape(scores, start=2), g.const([stride] * 2, FLOAT32), (0, 0))
        # The x, y, x, y of each cell's first pixel.
        self.origins = g.Reshape(origins, [-1, 1, 4])

    def info(self, *columns: int) -> Value:
        """These numbers of each image, shaped to broadcast against boxes."""
        return self._g.Unsqueeze(self._g.Gather(self._info, columns, axis=1), [1, 2])

    def anchors(self, centre: float) -> Value:
        """`centre` is measured from a cell's origin. x2 and y2 lie just outside a box."""
        return self._g.Add(self.origins, centre + self._sizes * _TO_CORNERS)

    def decoded(self, centre: float) -> Value:
        """The anchors, moved by fractions of their size and scaled by exponentials."""
        g = self._g
        move, growth = (g.Gather(self.shifts, pair * 2, axis=3) for pair in ([0, 1], [2, 3]))
        centres = g.Add(g.Mul(move, self._sizes), g.Add(self.origins, centre))
        return g.Add(centres, g.Mul(g.Exp(growth), self._sizes * _TO_CORNERS))

    def clipped(self, boxes: Value) -> Value:
        return self._g.Relu(self._g.Min(boxes, self._g.Sub(self.info(1, 0, 1, 0), 1)))

    def are_small(self, boxes: Value, least: Value) -> Value:
        """Which boxes are narrower or lower than `least`, counting the pixels at both ends."""
        g = self._g
        low, high = g.Split(boxes, [2, 2], axis=3)
        return g.Or(*g.Split(g.Less(g.Add(g.Sub(high, low), 1), least), [1, 1], axis=3))

    def best(
        self, boxes: Value, scores: Value, considered: int, most: int, threshold: float, *, repeats: bool = False
    ) -> tuple[Value, Value]:
        """For each image, `most` rows of image and box that outlast suppression, best first, and their scores.

        Only the `considered` best take part, or all if that is not positive, and none with the lowest float as its
        score. With `repeats`, a short list starts over. Otherwise it ends with a row that starts with -1, and zeros.
        """
        if most < 1:
            raise ShapeError("it must keep at least one region")
        g = self._g
        rows = g.Reshape(g.Concat(boxes, scores, axis=3), [0, -1, 5])
        count = g.Min(g.dim(rows, 1), considered) if considered > 0 else g.dim(rows, 1)
        scores, order = g.TopK(g.Reshape(scores, [0, -1]), count, axis=1)
        rows = g.GatherND(rows, g.Unsqueeze(order, [2]), batch_dims=1)
        candidates = g.Unsqueeze(g.Greater(scores, np.finfo(FLOAT32).min), [1])
        alive = survivors(g, g.Add(g.Slice(rows, [0], [4], [2]), [0, 0, 1, 1]), candidates, threshold, most)
        found = g.Unsqueeze(g.ReduceSum(g.cast(alive, INT64), [1]), [2])
        slots = g.Reshape(g.Range(0, most, 1), [1, -1, 1])
        picked = g.GatherND(gathered_at_front(g, rows, alive), g.Mod(slots, g.Max(found, 1)), batch_dims=1)
        images = g.Reshape(g.cast(positions(g, g.dim(rows, 0)), FLOAT32), [-1, 1, 1])
        listed = g.Concat(g.Expand(images, [1, most, 1]), picked, axis=2)
        if not repeats:
            end = g.Where(g.Equal(slots, found), g.const([-1, 0, 0, 0, 0, 0], FLOAT32), 0)
            listed = g.Where(g.Less(slots, found), listed, end)
        regions, scores = g.Split(g.Reshape(listed, [-1, 6]), [5, 1], axis=1)
        return regions, scores


def pool_regions(g: Builder, regions: Value, pool: Callable[[Value], Value]) -> Value:
    """`pool(regions)`, with zeros for a row whose image is negative. Runtimes fail on such a row, or stop at it."""
    is_real = g.Greater(g.Slice(regions, [0], [1], [1]), -1)
    return g.Where(g.Unsqueeze(is_real, [2, 3]), pool(g.Where(is_real, regions, 0)), 0)
