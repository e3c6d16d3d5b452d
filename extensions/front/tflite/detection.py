"""Non-maximum suppression, and the head of a single-shot detector."""

import numpy as np

from mo.plugin import FLOAT32, Builder, Operation, ShapeError, Unsupported, Value

from ...load.tflite.operators import Operator
from ..tf.operands import require_rank
from .dialect import tflite

# The op set's thresholds must be exceeded, where some of TFLite's need only be reached.
_JUST_UNDER_ONE = np.nextafter(np.float32(1), np.float32(0))


def _filled_up(g: Builder, rows: Value, count: Value | int) -> Value:
    """With rows of zeros after them."""
    padded = g.Pad(rows, g.vector(0, g.Sub(g.vector(count), g.dim(rows, 0))), None, [0])
    return g.Reshape(padded, g.vector(count, g.Shape(rows, start=1)), allowzero=1)


@tflite.translates("NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5")
def select_boxes(
    g: Builder,
    boxes: Value,
    scores: Value,
    most: Value,
    overlap: Value,
    least: Value,
    sigma: Value | None = None,
    *,
    node: Operation[Operator],
) -> list[Value]:
    from ..tf import detection

    if sigma and (sigma.array > 0).any():
        raise Unsupported("soft suppression is not supported")
    # Even boxes that lie apart reach an overlap of 0.
    limit = g.Where(g.Greater(overlap, 0), most, g.Min(most, 1))
    chosen, count = detection.select_boxes(g, boxes, scores, limit, g.Mul(overlap, _JUST_UNDER_ONE), least)
    lists = [chosen, g.Gather(scores, chosen)] if node.kind.endswith("V5") else [chosen]
    return [*(_filled_up(g, each, most) for each in lists), count]


@tflite.translates("TFLite_Detection_PostProcess", ignores=("_*",))
def detections(
    g: Builder,
    offsets: Value,
    scores: Value,
    anchors: Value,
    *,
    num_classes: int,
    max_detections: int,
    max_classes_per_detection: int,
    nms_iou_threshold: float,
    y_scale: float,
    x_scale: float,
    h_scale: float,
    w_scale: float,
    nms_score_threshold: float = 0.0,
    detections_per_class: int = 100,
    use_regular_nms: bool = False,
) -> list[Value]:
    """Gives boxes, classes, scores and their count. Columns of scores before the classes' are the background."""
    for operand, rank in ((offsets, 3), (scores, 3), (anchors, 2)):
        require_rank(operand, rank, rank)
    if any(isinstance(x.shape[0], int) and x.shape[0] != 1 for x in (offsets, scores)):
        raise Unsupported("it takes one image at a time")
    if not 0 < num_classes <= scores.type.static_dim(2) or min(max_detections, max_classes_per_detection) < 1:
        raise ShapeError("its counts of classes and detections must be positive, and fit its scores")
    offsets = g.Div(g.Slice(g.Squeeze(offsets, [0]), [0], [4], [1]), [y_scale, x_scale, h_scale, w_scale])
    boxes = _decoded(g, offsets, anchors)
    scores = g.Slice(g.Squeeze(scores, [0]), [-num_classes], g.dim(scores, 2), [1])

    def suppress(by_class: Value, most: int) -> Value:
        """Rows of a class and a box."""
        least = np.float32(nms_score_threshold)
        below = np.nextafter(least, -np.inf) if least else -np.finfo(FLOAT32).tiny  # runtimes flush what is smaller
        operands = g.Unsqueeze(boxes, [0]), g.Unsqueeze(by_class, [0]), [most], [float(nms_iou_threshold)]
        return g.Slice(g.NonMaxSuppression(*operands, g.const([below], FLOAT32)), [1], [3], [1])

    if use_regular_nms:
        by_class = g.Transpose(scores, perm=(1, 0))
        found = suppress(by_class, min(detections_per_class, max_detections))
        count = g.Min(g.dim(found, 0), max_detections)
        best, order = g.TopK(g.Pad(g.GatherND(by_class, found), [0, max_detections], -np.inf), [max_detections])
        best, found = g.Slice(best, [0], count, [0]), g.Gather(found, g.Slice(order, [0], count, [0]))
        lists = [g.Gather(boxes, g.Gather(found, 1, axis=1)), g.cast(g.Gather(found, 0, axis=1), FLOAT32), best]
    else:
        if max_classes_per_detection > num_classes:
            raise Unsupported("more classes for each detection than there are is not supported")
        chosen = g.Gather(suppress(g.Unsqueeze(g.ReduceMax(scores, [1], keepdims=0), [0]), max_detections), 1, axis=1)
        # Runtimes mishandle a TopK of no rows.
        best, classes = g.TopK(g.Gather(scores, _filled_up(g, chosen, max_detections)), [max_classes_per_detection])
        count, repeated = g.dim(chosen, 0), g.Tile(g.Gather(boxes, chosen), [1, max_classes_per_detection])
        lists = [g.Reshape(g.Slice(each, [0], count, [0]), [-1]) for each in (g.cast(classes, FLOAT32), best)]
        lists.insert(0, g.Reshape(repeated, [-1, 4]))
    size = max_detections * max_classes_per_detection
    return [*(g.Unsqueeze(_filled_up(g, each, size), [0]) for each in lists), g.cast(count, FLOAT32)]


def _decoded(g: Builder, offsets: Value, anchors: Value) -> Value:
    """Corners, from offsets and anchors that hold a centre and a size."""
    (shifts, growths), (centres, sizes) = (g.Split(x, axis=1, num_outputs=2) for x in (offsets, anchors))
    centres, halves = g.Add(g.Mul(shifts, sizes), centres), g.Mul(g.Exp(growths), g.Mul(sizes, 0.5))
    return g.Concat(g.Sub(centres, halves), g.Add(centres, halves), axis=1)
