"""Suppression of overlapping boxes. Detections are rows of label, score and box, listed for the whole batch."""

import math
from collections.abc import Sequence

from mo.opset import positions, survivors
from mo.plugin import FLOAT32, INT32, INT64, Builder, Unsupported, Value
from mo.toolkit import affine, merge_axes

from .boxes import halves
from .dialect import translates
from .operands import flattened


def best(g: Builder, scores: Value, most: Value | int) -> Sequence[Value]:
    """The highest of each list in falling order, and their places. A negative limit is none."""
    count = g.dim(scores, -1)
    return g.TopK(scores, count if isinstance(most, int) and most < 0 else g.Min(count, most), axis=-1)


def outlasting(g: Builder, boxes: Value, competes: Value, threshold: float, margin: int, most: int = -1) -> Value:
    """Which of `[lists, count, 4]` boxes, sorted best first, outlast greedy suppression among those that compete."""
    if margin:
        is_inverted = g.Or(*g.Split(g.Greater(*halves(g, boxes)), [1, 1], axis=2))
        boxes = g.Where(is_inverted, 0, g.Add(boxes, [0, 0, margin, margin]))
    return survivors(g, boxes, g.Unsqueeze(competes, [1]), threshold, most if most > 0 else None)


def require_fixed_threshold(threshold: float, eta: float) -> None:
    if eta < 1 and threshold > 0.5:
        raise Unsupported("its threshold adapts")


def chosen(g: Builder, items: Value, marks: Value) -> Value:
    """Of `[N, count, ...]` items those that are marked, in one list."""
    return g.Compress(merge_axes(g, items, 0, 1), flattened(g, marks), axis=0)


def count_each(g: Builder, marks: Value) -> Value:
    return g.ReduceSum(g.cast(marks, INT32), [-1], keepdims=0)


def images_of(g: Builder, rows: Value, counts: Value | None) -> Value:
    """The image that each row belongs to, given how many each image has."""
    if counts is None:
        raise Unsupported("it is not told how many boxes each image has")
    is_past = g.GreaterOrEqual(positions(g, g.dim(rows, 0), trailing=1), g.CumSum(g.cast(counts, INT64), 0))
    return g.ReduceSum(g.cast(is_past, INT64), [1], keepdims=0)


def _labels(g: Builder, scores: Value) -> Value:
    return positions(g, g.dim(scores, 1), trailing=1)


def _image_starts(g: Builder, scores: Value) -> Value:
    return g.Mul(positions(g, g.dim(scores, 0), trailing=2), g.dim(scores, 2))


def _foreground(g: Builder, scores: Value, threshold: float, background: int) -> Value:
    return g.And(g.Greater(scores, threshold), g.Not(g.Equal(_labels(g, scores), background)))


def _best_of_images(g: Builder, scores: Value, alive: Value, most: int) -> Value:
    """The places of the best in each image's `[classes, count]` lists, laid end to end."""
    return best(g, g.Flatten(g.Where(alive, scores, -math.inf)), most)[1]


def _detections(g: Builder, boxes: Value, scores: Value, indices: Value, alive: Value, order: Value) -> list[Value]:
    """The rows that `order` names and that are alive, the index of the box of each, and the count of each image."""

    def picked(each: Value) -> Value:
        return g.GatherElements(g.Flatten(each), order, axis=1)

    kept = g.Greater(picked(g.cast(alive, FLOAT32)), 0)
    labels = g.cast(g.Div(order, g.dim(scores, 2)), scores.dtype)
    labels, scores, indices = (chosen(g, each, kept) for each in (labels, picked(scores), picked(indices)))
    rows = g.Concat(g.Unsqueeze(labels, [1]), g.Unsqueeze(scores, [1]), g.Gather(boxes, indices), axis=1)
    return [rows, g.Unsqueeze(g.cast(indices, INT32), [1]), count_each(g, kept)]


def _flat_boxes(g: Builder, boxes: Value) -> Value:
    if boxes.type.static_dim(-1) != 4:
        raise Unsupported("its boxes are polygons")
    return merge_axes(g, boxes, 0, 1)


@translates("multiclass_nms3")
def suppress_by_class(
    g: Builder,
    boxes: Value,
    scores: Value,
    counts: Value | None = None,
    *,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
) -> list[Value]:
    """Either boxes `[N, M, 4]` and scores `[N, classes, M]`, whose rows go by image, label and score; or for regions,
    boxes `[M, classes, 4]` and scores `[M, classes]`, whose rows go by image, label and region."""
    require_fixed_threshold(nms_threshold, nms_eta)
    has_regions, boxes = scores.rank == 2, _flat_boxes(g, boxes)
    if has_regions:
        owners = images_of(g, scores, counts)
        is_own = g.Equal(owners, positions(g, g.Shape(counts), trailing=2))
        scores = g.Where(is_own, g.Transpose(scores), -math.inf)
    top, places = best(g, scores, nms_top_k)
    if has_regions:
        indices = g.Add(g.Mul(places, g.dim(scores, 1)), _labels(g, scores))
    else:
        indices = g.Add(places, _image_starts(g, scores))
    lists = (merge_axes(g, each, 0, 1) for each in (indices, _foreground(g, top, score_threshold, background_label)))
    alive = outlasting(g, g.Gather(boxes, next(lists)), next(lists), nms_threshold, int(not normalized), keep_top_k)
    alive = g.Reshape(alive, g.Shape(top))
    order = _best_of_images(g, top, alive, keep_top_k)
    keys = order
    if has_regions:
        keys = g.GatherElements(g.Flatten(g.Add(places, g.Mul(_labels(g, top), g.dim(scores, 2)))), order, axis=1)
    order = g.GatherElements(order, g.TopK(keys, g.dim(keys, 1), axis=1, largest=0)[1], axis=1)
    return _detections(g, boxes, top, indices, alive, order)


@translates("matrix_nms")
def decay_scores(
    g: Builder,
    boxes: Value,
    scores: Value,
    *,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    post_threshold: float = 0.0,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
) -> list[Value]:
    """A box loses score by its overlap with a better one, less so if that one is overlapped in turn."""
    # Memory grows with the square of the lists, so they are as short as the scores allow.
    longest = g.ReduceMax(count_each(g, _foreground(g, scores, score_threshold, background_label)), keepdims=0)
    most = g.Max(g.vector(longest), 1)
    top, places = best(g, scores, most if nms_top_k < 0 else g.Min(most, nms_top_k))
    boxes, indices = _flat_boxes(g, boxes), g.Add(places, _image_starts(g, scores))
    # Rows are the better boxes, and columns the worse.
    is_better = g.Less(positions(g, g.dim(top, 2), trailing=1), positions(g, g.dim(top, 2)))
    overlaps = g.Where(is_better, _overlaps(g, g.Gather(boxes, indices), int(not normalized)), 0)
    suffered = g.Unsqueeze(g.ReduceMax(overlaps, [2], keepdims=0), [3])
    if use_gaussian:
        decay = g.Exp(g.Mul(g.Sub(g.Mul(suffered, suffered), g.Mul(overlaps, overlaps)), gaussian_sigma))
    else:
        decay = g.Div(g.Sub(1, overlaps), g.Sub(1, suffered))
    decayed = g.Mul(top, g.ReduceMin(g.Where(g.Less(decay, 1), decay, 1), [2], keepdims=0))
    alive = g.And(_foreground(g, top, score_threshold, background_label), g.Greater(decayed, post_threshold))
    return _detections(g, boxes, decayed, indices, alive, _best_of_images(g, decayed, alive, keep_top_k))


def _overlaps(g: Builder, boxes: Value, margin: int) -> Value:
    """The intersection over the union of each pair of `[N, classes, count, 4]` boxes."""
    x1, y1, x2, y2 = g.Split(boxes, [1] * 4, axis=3)

    def across(column: Value) -> Value:
        return g.Transpose(column, perm=[0, 1, 3, 2])

    def area(width: Value, height: Value) -> Value:
        return g.Where(
            g.Less(g.Min(width, height), 0), 0, g.Mul(*(affine(g, x, shift=margin) for x in (width, height)))
        )

    own = area(g.Sub(x2, x1), g.Sub(y2, y1))
    shared = area(*(g.Sub(g.Min(high, across(high)), g.Max(low, across(low))) for low, high in ((x1, x2), (y1, y2))))
    return g.Where(g.Greater(shared, 0), g.Div(shared, g.Sub(g.Add(own, across(own)), shared)), 0)


@translates("nms")
def suppress(g: Builder, boxes: Value, *, threshold: float = 1.0) -> Value:
    """The boxes come best first."""
    places = g.Unsqueeze(positions(g, g.dim(boxes, 0)), [0])
    return chosen(g, places, outlasting(g, g.Unsqueeze(boxes, [0]), g.GreaterOrEqual(places, 0), threshold, margin=0))
