"""The head of a single-shot detector: default boxes, and the detections that are decoded against them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, agree, highest, unknown
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import FLOAT32, TensorType
from mo.utils.error import ShapeError, Unsupported

# Beyond this many numbers, default boxes are left for the runtime to compute.
_MOST_STORED_NUMBERS = 1 << 22
MOST_CLASSES = 100_000


class PriorBox(Op):
    """Default boxes around each cell of a feature map, as fractions of the image. Only the operands' sizes matter.

    The result is `[1, 2, 4 * boxes]`: the corners x1, y1, x2, y2, then their variances. For each of `min_sizes` a cell
    has that square, the square between it and its maximum, and one box per aspect ratio. Boxes of the given
    `widths` and `heights` follow. `image_size` and `steps` are height and width; without them they follow from the
    operands.
    """

    min_sizes: tuple[float, ...] = ()
    max_sizes: tuple[float, ...] = ()
    # Without 1, and with any reciprocals spelled out.
    aspect_ratios: tuple[float, ...] = ()
    widths: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()
    variances: tuple[float, ...] = (0.1, 0.1, 0.1, 0.1)
    clip: bool = False
    image_size: tuple[int, ...] = ()
    steps: tuple[float, ...] = ()
    offset: float = 0.5
    standard = False

    def cell_boxes(self) -> Array:
        """The corners of one cell's boxes, in pixels from its centre."""
        sizes = []
        for index, side in enumerate(self.min_sizes):
            squares = [side, *(math.sqrt(side * most) for most in self.max_sizes[index : index + 1])]
            sizes += [(length, length) for length in squares]
            sizes += [(side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in self.aspect_ratios]
        return np.asarray(np.tile([*sizes, *zip(self.widths, self.heights)], 2) * [-0.5, -0.5, 0.5, 0.5])

    def infer(self, features: TensorType, image: TensorType) -> TensorType:
        sides = (*self.min_sizes, *self.widths)
        if not sides or min(*sides, *self.heights, *self.max_sizes, *self.aspect_ratios, 1) <= 0:
            raise ShapeError("it needs a minimum size or a width, and its sizes and aspect ratios must be positive")
        if len(self.widths) != len(self.heights):
            raise ShapeError("it needs one height per width")
        if len(self.max_sizes) not in (0, len(self.min_sizes)) or len(self.variances) != 4:
            raise ShapeError("it needs one maximum size per minimum size, and four variances")
        if (features.rank, image.rank) != (4, 4):
            raise ShapeError("the feature map and the image must have four axes")
        return TensorType(FLOAT32, (1, 2, features.shape[2] * features.shape[3] * self.cell_boxes().size))

    def infer_unranked(self, features: TensorType, image: TensorType) -> TensorType:
        return TensorType(FLOAT32, (1, 2, unknown()))

    def evaluate(self, features: Array, image: Array) -> Array:
        return self._boxes(features.shape[2:], self.image_size or image.shape[2:])

    def _boxes(self, cells: tuple[int, ...], pixels: tuple[int, ...]) -> Array:
        steps = self.steps or np.divide(pixels, cells)
        y, x = np.meshgrid(*((np.arange(n) + self.offset) * step for n, step in zip(cells, steps)), indexing="ij")
        corners = (np.stack([x, y, x, y], -1)[:, :, None] + self.cell_boxes()) / np.tile(pixels[::-1], 2)
        corners = corners.clip(0, 1) if self.clip else corners
        return np.stack([corners, np.broadcast_to(self.variances, corners.shape)]).reshape(1, 2, -1)

    def cost(self, features: TensorType, image: TensorType) -> Cost:
        return Cost()

    def expand(self, g: Builder, features: Value, image: Value) -> Value:
        cells = g.Shape(features, start=2)
        pixels = g.const(self.image_size) if self.image_size else g.Shape(image, start=2)
        is_small = highest(self.infer(features.type, image.type).size) <= _MOST_STORED_NUMBERS
        if cells.is_constant and pixels.is_constant and is_small:
            return g.const(self._boxes(cells.ints, pixels.ints), FLOAT32)
        extent = g.cast(pixels, FLOAT32)
        steps = g.const(self.steps, FLOAT32) if self.steps else g.Div(extent, g.cast(cells, FLOAT32))
        centres = cell_centres(g, cells, steps, (self.offset, self.offset))
        corners = g.Div(g.Add(centres, self.cell_boxes()), g.Gather(extent, [1, 0, 1, 0]))
        corners = g.Clip(corners, 0, 1) if self.clip else corners
        variances = g.Expand(g.const(self.variances, FLOAT32), g.Shape(corners))
        return g.Concat(g.Reshape(corners, [1, 1, -1]), g.Reshape(variances, [1, 1, -1]), axis=1)


class DetectionOutput(Op):
    """Decodes boxes, suppresses overlapping ones within each class, and keeps the best of each image.

    Operands: offsets `[N, priors * 4]`, or a set per class unless `share_location`; scores `[N, priors * classes]`;
    and the result of `PriorBox`. The result is `[1, 1, N * keep_top_k, 7]`, with rows of image, class, score, x1, y1,
    x2, y2, ordered by image, class and falling score. The list ends at the first row that starts with -1.
    """

    num_classes: int
    # -1 for none.
    background_label_id: int = 0
    share_location: bool = True
    # CORNER, CENTER_SIZE or CORNER_SIZE.
    code_type: str = "CORNER"
    variance_encoded_in_target: bool = False
    confidence_threshold: float = float(np.finfo(np.float32).min)
    nms_threshold: float = 0.3
    # How many boxes of each class enter suppression, and how many of each image are kept. -1 for all.
    top_k: int = -1
    keep_top_k: int = -1
    standard = False
    same_dtype = (0, 1, 2)
    is_discontinuous = True

    @property
    def classes(self) -> list[int]:
        return [label for label in range(self.num_classes) if label != self.background_label_id]

    def rows_per_image(self, priors: Dim) -> Dim:
        return self.keep_top_k if self.keep_top_k > 0 else self.num_classes * (self.top_k if self.top_k > 0 else priors)

    def infer(self, offsets: TensorType, scores: TensorType, priors: TensorType) -> TensorType:
        if self.code_type not in ("CORNER", "CENTER_SIZE", "CORNER_SIZE"):
            raise ShapeError(f"'{self.code_type}' is no way to encode boxes")
        if self.num_classes < 1 + (self.background_label_id == 0) or 0 in (self.top_k, self.keep_top_k):
            raise ShapeError("it has no class to detect, or keeps no box")
        if self.num_classes > MOST_CLASSES:
            raise Unsupported(f"it has more than {MOST_CLASSES} classes")
        if (offsets.rank, scores.rank, priors.rank) != (2, 2, 3):
            raise ShapeError("offsets and scores must have two axes, and the default boxes three")
        agree(priors.shape[0] * priors.shape[1], 2, "it needs one set of default boxes with their variances")
        count, sets = priors.shape[2] // 4, 1 if self.share_location else self.num_classes
        agree(offsets.shape[1], count * sets * 4, "the offsets do not match the default boxes")
        agree(scores.shape[1], count * self.num_classes, "the scores do not match the default boxes")
        batch = agree(offsets.shape[0], scores.shape[0], "offsets and scores differ in their batch")
        return offsets.with_shape((1, 1, batch * self.rows_per_image(count), 7))

    def infer_unranked(self, offsets: TensorType, scores: TensorType, priors: TensorType) -> TensorType:
        return offsets.with_shape((1, 1, unknown(), 7))

    def cost(self, offsets: TensorType, scores: TensorType, priors: TensorType) -> Cost:
        """Decoding only: the work of suppression depends on the data."""
        return Cost(flops=2 * offsets.size)

    def label_axes(self, offsets: TensorType, scores: TensorType, priors: TensorType) -> Axes:
        return Axes(["nk", "nc"], (), listed="n")

    def comparable(self, result: Array) -> Array:
        """The filled rows, by image and class, the best first."""
        rows = result.reshape(-1, 7)
        rows = rows[np.logical_and.accumulate(rows[:, 0] >= 0) & (rows[:, 2] > 0)]
        return rows[np.lexsort((-rows[:, 2], rows[:, 1], rows[:, 0]))]

    def join_lists(self, parts: Sequence[Array], part_size: int, count: int) -> Array:
        """The filled rows for `count` images, from the results for successive parts of them."""
        lists = [self.comparable(part) for part in parts]
        for index, rows in enumerate(lists):
            rows[:, 0] += index * part_size
        joined = np.concatenate(lists)
        return joined[joined[:, 0] < count]

    def evaluate(self, offsets: Array, scores: Array, priors: Array) -> Array:
        count = priors.shape[2] // 4
        rows = []
        for image, (shifts, confidences) in enumerate(zip(offsets, scores.reshape(len(scores), count, -1))):
            boxes = self._decoded(shifts.reshape(count, -1, 4), *priors.reshape(2, count, 1, 4))
            found = []
            for label in self.classes:
                own, score = boxes[:, 0 if self.share_location else label], confidences[:, label]
                found += [(image, label, score[index], *own[index]) for index in self._survivors(own, score)]
            best = sorted(found, key=lambda row: -row[2])[: self.keep_top_k if self.keep_top_k > 0 else None]
            rows += sorted(best, key=lambda row: row[1])
        result = np.zeros(self.infer(*map(TensorType.holding, (offsets, scores, priors))).static_shape)
        result[..., 0] = -1
        result[0, 0, : len(rows)] = np.reshape(rows, (-1, 7))
        return result

    def _decoded(self, offsets: Array, priors: Array, variances: Array) -> Any:
        shifts = offsets if self.variance_encoded_in_target else offsets * variances
        size = priors[..., 2:] - priors[..., :2]
        if self.code_type != "CENTER_SIZE":
            return priors + (shifts if self.code_type == "CORNER" else shifts * np.tile(size, 2))
        centre, half = priors[..., :2] + size * (shifts[..., :2] + 0.5), np.exp(shifts[..., 2:]) * size / 2
        return np.concatenate([centre - half, centre + half], -1)

    def _survivors(self, boxes: Array, scores: Array) -> list[int]:
        order = np.argsort(-scores, kind="stable")[: self.top_k if self.top_k > 0 else None]
        order, areas = order[scores[order] > self.confidence_threshold], (boxes[:, 2:] - boxes[:, :2]).prod(1)
        kept = []
        while len(order):
            best, order = order[0], order[1:]
            sides = np.minimum(boxes[order, 2:], boxes[best, 2:]) - np.maximum(boxes[order, :2], boxes[best, :2])
            shared = sides.clip(0).prod(1)
            order = order[(shared == 0) | (shared <= self.nms_threshold * (areas[order] + areas[best] - shared))]
            kept.append(best)
        return kept

    def expand(self, g: Builder, offsets: Value, scores: Value, priors: Value) -> Value:
        """Each pair of image and class is suppressed as a batch entry of its own, since it has its own candidates."""
        batch, classes = g.dim(offsets, 0), self.classes
        count = g.Div(g.dim(priors, 2), 4)
        boxes = g.Transpose(self._decode(g, offsets, priors), perm=[0, 2, 1, 3])
        scores = g.Gather(g.Transpose(g.Reshape(scores, [0, -1, self.num_classes]), perm=[0, 2, 1]), classes, axis=1)
        considered = g.Min(count, self.top_k) if self.top_k > 0 else count
        scores, order = g.TopK(scores, considered, axis=2)
        if self.share_location:
            boxes = g.GatherND(g.Squeeze(boxes, [1]), g.Unsqueeze(order, [3]), batch_dims=1)
        else:
            boxes = g.GatherND(g.Gather(boxes, classes, axis=1), g.Unsqueeze(order, [3]), batch_dims=2)
        candidates = g.Reshape(g.Greater(scores, self.confidence_threshold), g.vector(-1, 1, considered))
        alive = survivors(g, g.Reshape(boxes, g.vector(-1, considered, 4)), candidates, self.nms_threshold)
        boxes, scores = g.Reshape(boxes, [0, -1, 4]), g.Reshape(scores, [0, -1])
        alive = g.Reshape(alive, g.Shape(scores))
        if self.keep_top_k > 0:
            ranked = g.Where(alive, scores, np.finfo(np.float32).min)
            best = g.TopK(ranked, g.Min(g.dim(scores, 1), self.keep_top_k), axis=1)[1]
            alive = g.And(alive, _marked(g, scores, best))
        places = g.Transpose(g.NonZero(alive))
        image, place = g.Split(places, [1, 1], axis=1)
        label = g.Gather(g.const(classes, scores.dtype), g.Div(place, considered))
        score = g.Unsqueeze(g.GatherND(scores, places), [1])
        rows = g.Concat(g.cast(image, scores.dtype), label, score, g.GatherND(boxes, places), axis=1)
        per_class = g.vector(self.top_k) if self.top_k > 0 else count
        total = g.Mul(batch, self.keep_top_k if self.keep_top_k > 0 else g.Mul(per_class, self.num_classes))
        unused = g.Expand(g.const([-1, 0, 0, 0, 0, 0, 0], scores.dtype), g.vector(total, 7))
        return g.Reshape(g.Slice(g.Concat(rows, unused, axis=0), [0], total), g.vector(1, 1, total, 7))

    def _decode(self, g: Builder, offsets: Value, priors: Value) -> Value:
        """The corners, as `[N, priors, sets, 4]`."""
        shifts = g.Reshape(offsets, [0, -1, 1 if self.share_location else self.num_classes, 4])
        priors, variances = g.Split(g.Reshape(priors, [2, -1, 1, 4]), [1, 1])
        shifts = shifts if self.variance_encoded_in_target else g.Mul(shifts, variances)
        if self.code_type == "CENTER_SIZE":
            return shift_centres(g, priors, shifts)
        if self.code_type == "CORNER_SIZE":
            shifts = g.Mul(
                shifts, g.Sub(g.Gather(priors, [2, 3, 2, 3], axis=3), g.Gather(priors, [0, 1, 0, 1], axis=3))
            )
        return g.Add(priors, shifts)


def shift_centres(g: Builder, corners: Value, shifts: Value) -> Value:
    """Boxes moved by fractions of their size, and scaled by exponentials. The last axis holds the four numbers."""
    (low, high), (move, growth) = g.Split(corners, [2, 2], axis=-1), g.Split(shifts, [2, 2], axis=-1)
    size = g.Sub(high, low)
    centre, half = g.Add(g.Mul(move, size), g.Mul(g.Add(low, high), 0.5)), g.Mul(g.Exp(growth), g.Mul(size, 0.5))
    return g.Concat(g.Sub(centre, half), g.Add(centre, half), axis=-1)


def cell_centres(g: Builder, cells: Value, steps: Value, offsets: Sequence[float]) -> Value:
    """The x, y, x, y of each cell of a grid, as `[height, width, 1, 4]`. The arguments give y before x."""
    indices = (g.cast(g.Range(0, g.Gather(cells, axis), 1), FLOAT32) for axis in (0, 1))
    y, x = (g.Mul(g.Add(index, offsets[axis]), g.Gather(steps, axis)) for axis, index in enumerate(indices))
    return g.Add(g.Mul(g.Reshape(y, [-1, 1, 1, 1]), [0, 1, 0, 1]), g.Mul(g.Reshape(x, [-1, 1, 1]), [1, 0, 1, 0]))


def survivors(g: Builder, boxes: Value, candidates: Value, threshold: float, most: int | None = None) -> Value:
    """Which of `[N, count, 4]` boxes, sorted best first, outlast greedy suppression.

    `candidates` is `[N, classes, count]`, and says in which class, if any, a box competes. Each class keeps
    its `most` best.
    """
    boxes = g.cast(boxes, FLOAT32)
    low, high = g.Split(boxes, [2, 2], axis=2)
    # An inverted or overflowed box overlaps nothing. Runtimes would sort its corners, or suppress on a NaN.
    area = g.Mul(*g.Split(g.Relu(g.Sub(high, low)), [1, 1], axis=2))
    proper = g.Where(g.And(g.Greater(area, 0), g.Less(area, np.finfo(FLOAT32).max)), boxes, 0)
    count = g.dim(boxes, 1)
    # Ranks stand in for the scores, which may be tied or negative.
    ranks = g.Where(candidates, g.cast(g.Range(g.Squeeze(count), 0, -1), FLOAT32), 0)
    chosen = g.NonMaxSuppression(proper, ranks, [most] if most else count, g.const([threshold], FLOAT32), [0.5])
    places = g.Gather(chosen, [0, 2], axis=1)
    ones = g.Expand(g.const(1, FLOAT32), g.dim(places, 0))
    return g.Greater(g.ScatterND(g.ConstantOfShape(g.Shape(boxes, end=2)), places, ones), 0)


def _marked(g: Builder, like: Value, columns: Value) -> Value:
    """A boolean matrix that is true in the given columns of each row."""
    ones = g.Expand(g.const(1, FLOAT32), g.Shape(columns))
    return g.Greater(g.ScatterElements(g.ConstantOfShape(g.Shape(like)), columns, ones, axis=1), 0)
