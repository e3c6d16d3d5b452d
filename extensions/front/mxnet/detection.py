"""The heads of detectors. Their results keep MXNet's fixed size, with -1 in the rows that hold no detection."""

import math

import numpy as np

from mo.opset import cell_centres, shift_centres, survivors
from mo.plugin import FLOAT32, INT64, Builder, Error, Unsupported, Value
from mo.toolkit import gathered_at_front, pick_rows

from .dialect import Floats, mxnet


@mxnet.translates("_contrib_MultiBoxPrior", "MultiBoxPrior")
def multibox_prior(
    g: Builder,
    x: Value,
    *,
    sizes: Floats = 1,
    ratios: Floats = 1,
    clip: bool = False,
    steps: tuple[float, ...] = (-1, -1),
    offsets: tuple[float, ...] = (0.5, 0.5),
) -> Value:
    """Each size with the first ratio, then the first size with each other ratio. Widths follow the map's aspect."""
    sides, roots = np.atleast_1d(sizes), np.sqrt(np.atleast_1d(ratios))
    pairs = [*((side, roots[0]) for side in sides), *((sides[0], root) for root in roots[1:])]
    halves = np.array([[-side * root, -side / root, side * root, side / root] for side, root in pairs]) / 2
    cells = g.Shape(x, start=2)
    extent = g.cast(cells, FLOAT32)
    aspect = g.Div(g.Gather(extent, [0, 0, 0, 0]), g.Gather(extent, [1, 0, 1, 0]))
    centres = cell_centres(g, cells, g.const(steps, FLOAT32) if min(steps) > 0 else g.Reciprocal(extent), offsets)
    corners = g.Reshape(g.Add(centres, g.Mul(aspect, halves)), [1, -1, 4])
    return g.Clip(corners, 0, 1) if clip else corners


@mxnet.translates("_contrib_MultiBoxDetection", "MultiBoxDetection")
def multibox_detection(
    g: Builder,
    probabilities: Value,
    offsets: Value,
    anchors: Value,
    *,
    clip: bool = True,
    threshold: float = 0.01,
    background_id: int = 0,
    nms_threshold: float = 0.5,
    force_suppress: bool = False,
    variances: tuple[float, ...] = (0.1, 0.1, 0.2, 0.2),
    nms_topk: int = -1,
) -> Value:
    """One row per anchor: its best class, the score and the corners. A suppressed row only loses its class."""
    if background_id:
        raise Unsupported("the background must be class 0")
    boxes = shift_centres(g, anchors, g.Mul(g.Reshape(offsets, [0, -1, 4]), variances))
    foreground = g.Transpose(g.Slice(probabilities, [1], g.dim(probabilities, 1), [1]), perm=[0, 2, 1])
    scores, labels = g.ReduceMax(foreground, [2]), g.cast(g.ArgMax(foreground, axis=2), boxes.dtype)
    rows = g.Concat(labels, scores, g.Clip(boxes, 0, 1) if clip else boxes, axis=2)
    valid = g.GreaterOrEqual(g.Squeeze(scores, [2]), threshold)
    listed = gathered_at_front(g, rows, valid)
    if not 0 < nms_threshold <= 1:
        return listed
    best, valid = _best_first(g, rows, 1, valid, nms_topk)
    labels, _, boxes = g.Split(best, [1, 1, 4], axis=2)
    kept = _outlasting(g, boxes, valid, None if force_suppress else labels, nms_threshold)
    best = g.Where(g.Unsqueeze(valid, [2]), best, -1)
    best = g.Where(g.Or(g.Unsqueeze(kept, [2]), [False, *[True] * 5]), best, -1)
    if nms_topk <= 0:
        return best
    beyond = g.Slice(listed, g.dim(best, 1), g.dim(listed, 1), [1])
    return g.Concat(best, g.Where([False, *[True] * 5], beyond, -1), axis=1)


@mxnet.translates("_contrib_box_nms", "_contrib_box_non_maximum_suppression")
def box_nms(
    g: Builder,
    x: Value,
    *,
    overlap_thresh: float = 0.5,
    valid_thresh: float = 0,
    topk: int = -1,
    coord_start: int = 2,
    score_index: int = 1,
    id_index: int = -1,
    background_id: int = -1,
    force_suppress: bool = False,
    in_format: str = "corner",
    out_format: str = "corner",
) -> Value:
    """The rows that survive, best first, and then rows of -1."""
    if in_format != out_format:
        raise Unsupported("it cannot change the boxes' format")
    if topk == 0:
        return x
    rows = x if x.rank == 3 else g.Reshape(x, g.vector(-1, g.Shape(x, start=-2)))
    valid = g.Greater(g.Gather(rows, score_index, axis=2), valid_thresh)
    if id_index >= 0:
        valid = g.And(valid, g.Not(g.Equal(g.Gather(rows, id_index, axis=2), background_id)))
    best, valid = _best_first(g, rows, score_index, valid, topk)
    boxes = _corners(g, g.Gather(best, range(coord_start, coord_start + 4), axis=2), in_format)
    labels = None if force_suppress or id_index < 0 else g.Gather(best, [id_index], axis=2)
    found = gathered_at_front(g, best, _outlasting(g, boxes, valid, labels, min(overlap_thresh, 1)))
    padded = g.Pad(found, g.vector(0, 0, 0, 0, g.Sub(g.dim(rows, 1), g.dim(found, 1)), 0), -1)
    return padded if x.rank == 3 else g.Reshape(padded, g.Shape(x))


def _best_first(g: Builder, rows: Value, column: int, valid: Value, most: int) -> tuple[Value, Value]:
    """The rows by falling score, the valid ones first, and which of them those are."""
    scores = g.Where(valid, g.Gather(rows, column, axis=2), np.finfo(rows.dtype).min)
    order = g.TopK(scores, g.Min(g.dim(rows, 1), most) if most > 0 else g.dim(rows, 1), axis=1)[1]
    return pick_rows(g, rows, valid, order)


def _outlasting(g: Builder, boxes: Value, valid: Value, labels: Value | None, threshold: float) -> Value:
    """Which valid boxes outlast suppression. With `[N, count, 1]` labels, only boxes of one class compete."""
    candidates = g.Unsqueeze(valid, [1])
    if labels is not None:
        labels = g.Where(candidates, g.cast(g.Transpose(labels, perm=[0, 2, 1]), INT64), 0)
        first, last = (reduce(labels, [0, 1, 2], keepdims=0) for reduce in (g.ReduceMin, g.ReduceMax))
        candidates = g.And(candidates, g.Equal(labels, g.Unsqueeze(g.Range(first, g.Add(last, 1), 1), [1])))
    return survivors(g, boxes, candidates, threshold)


def _corners(g: Builder, boxes: Value, format: str) -> Value:
    if format not in ("corner", "center"):
        raise Error(f"'{format}' is no format of boxes")
    if format == "corner":
        return boxes
    centres, sizes = g.Gather(boxes, [0, 1, 0, 1], axis=-1), g.Gather(boxes, [2, 3, 2, 3], axis=-1)
    return g.Add(centres, g.Mul(sizes, [-0.5, -0.5, 0.5, 0.5]))


@mxnet.translates("_contrib_box_decode")
def box_decode(
    g: Builder,
    offsets: Value,
    anchors: Value,
    *,
    std0: float = 1,
    std1: float = 1,
    std2: float = 1,
    std3: float = 1,
    clip: float = -1,
    format: str = "center",
) -> Value:
    shifts = g.Mul(offsets, [std0, std1, std2, std3])
    shifts = g.Min(shifts, [math.inf, math.inf, clip, clip]) if clip > 0 else shifts
    return shift_centres(g, _corners(g, anchors, format), shifts)
