"""Non-maximum suppression."""

import numpy as np

from mo.plugin import FLOAT32, INT32, Builder, Unsupported, Value

from .dialect import tf
from .lists import lengthened
from .operands import length, require_rank, single


def _suppress(g: Builder, boxes: Value, scores: Value, most: Value, overlap: Value, least: Value | None) -> Value:
    thresholds = (value and g.Reshape(g.cast(value, FLOAT32), [1]) for value in (overlap, least))
    return g.NonMaxSuppression(g.cast(boxes, FLOAT32), g.cast(scores, FLOAT32), g.vector(most), *thresholds)


@tf.translates("NonMaxSuppressionV2", "NonMaxSuppressionV3", "NonMaxSuppressionV4", ignores=("T_threshold",))
def select_boxes(
    g: Builder,
    boxes: Value,
    scores: Value,
    most: Value,
    overlap: Value,
    least: Value | None = None,
    *,
    pad_to_max_output_size: bool = False,
) -> tuple[Value, Value]:
    require_rank(boxes, 2, 2)
    require_rank(scores, 1, 1)
    rows = _suppress(g, g.Unsqueeze(boxes, [0]), g.Unsqueeze(scores, [0, 1]), most, overlap, least)
    chosen = g.cast(g.Gather(rows, 2, axis=1), INT32)
    return _padded(g, chosen, most) if pad_to_max_output_size else chosen, g.cast(length(g, chosen), INT32)


def _padded(g: Builder, x: Value, count: Value) -> Value:
    return g.Reshape(lengthened(g, x, count), g.vector(count), allowzero=1)


@tf.translates("NonMaxSuppression")
def select_boxes_by_attribute(
    g: Builder, boxes: Value, scores: Value, most: Value, *, iou_threshold: float = 0.5
) -> Value:
    return select_boxes(g, boxes, scores, most, g.const(iou_threshold))[0]


@tf.translates("NonMaxSuppressionV5")
def select_boxes_with_scores(
    g: Builder,
    boxes: Value,
    scores: Value,
    most: Value,
    overlap: Value,
    least: Value,
    sigma: Value,
    *,
    pad_to_max_output_size: bool = False,
) -> tuple[Value, Value, Value]:
    if sigma.array.any():
        raise Unsupported("soft suppression is not supported")
    chosen, count = select_boxes(g, boxes, scores, most, overlap, least)
    kept = g.Gather(scores, chosen)
    return (
        (_padded(g, chosen, most), _padded(g, kept, most), count) if pad_to_max_output_size else (chosen, kept, count)
    )


@tf.translates("CombinedNonMaxSuppression")
def select_boxes_of_all_classes(
    g: Builder,
    boxes: Value,
    scores: Value,
    most_per_class: Value,
    most: Value,
    overlap: Value,
    least: Value,
    *,
    pad_per_class: bool = False,
    clip_boxes: bool = True,
) -> tuple[Value, ...]:
    """Suppresses within each class, then keeps each image's best. Boxes are `[batch, n, 1 or classes, 4]`."""
    require_rank(boxes, 4, 4)
    require_rank(scores, 3, 3)
    is_shared, classes, count = boxes.type.static_dim(2) == 1, scores.type.static_dim(2), g.dim(scores, 1)
    kept = min(single(most), single(most_per_class) * classes) if pad_per_class else single(most)
    # Where each class has boxes of its own, it is suppressed as if it were an image.
    by_class = g.Transpose(boxes, perm=(0, 2, 1, 3))
    ranked = g.Reshape(g.Transpose(scores, perm=(0, 2, 1)), g.vector(-1, classes if is_shared else 1, count))
    rows = _suppress(g, g.Reshape(by_class, g.vector(-1, count, 4)), ranked, most_per_class, overlap, least)
    survivors = g.ScatterND(g.Expand(g.const(-np.inf), g.Shape(ranked)), rows, g.GatherND(ranked, rows))
    candidates = g.Pad(g.Reshape(survivors, g.vector(g.dim(scores, 0), -1)), [0, 0, 0, kept], -np.inf)
    best, places = g.TopK(candidates, [kept])
    found = g.Greater(best, -np.inf)
    places = g.Where(found, places, 0)
    flat = g.Reshape(by_class, g.vector(g.dim(scores, 0), -1, 4))
    corners = g.GatherND(flat, g.Unsqueeze(g.Mod(places, count) if is_shared else places, [2]), batch_dims=1)
    return (
        g.Where(g.Unsqueeze(found, [2]), g.Clip(corners, 0, 1) if clip_boxes else corners, 0),
        g.Where(found, best, 0),
        g.cast(g.Div(places, count), FLOAT32),
        g.ReduceSum(g.cast(found, INT32), [1], keepdims=0),
    )
