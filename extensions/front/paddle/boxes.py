"""Default boxes, and decoding what a detector predicts. A box is x1, y1, x2, y2."""

import math
from collections.abc import Sequence

import numpy as np

from mo.opset import PriorBox, cell_centres
from mo.plugin import FLOAT32, Builder, ShapeError, Unsupported, Value
from mo.toolkit import affine

from ..shared import distinct_ratios
from .dialect import translates


def halves(g: Builder, boxes: Value) -> Sequence[Value]:
    """The first two numbers of each box, and the last two."""
    return g.Split(boxes, [2, 2], axis=-1)


def corners(g: Builder, centres: Value, sizes: Value, margin: int = 0) -> list[Value]:
    """With a `margin` of 1, a size counts the pixels at both ends."""
    reach = g.Mul(sizes, 0.5)
    return [g.Sub(centres, reach), affine(g, g.Add(centres, reach), shift=-margin)]


def shifted(g: Builder, priors: Value, shifts: Value, margin: int, most_growth: float | None = None) -> Value:
    """Boxes that are moved by fractions of their size, and scaled by exponentials."""
    (low, high), (move, growth) = halves(g, priors), halves(g, shifts)
    sizes = affine(g, g.Sub(high, low), shift=margin)
    centres = g.Add(g.Mul(move, sizes), g.Add(low, g.Mul(sizes, 0.5)))
    growth = growth if most_growth is None else g.Min(growth, most_growth)
    return g.Concat(*corners(g, centres, g.Mul(g.Exp(growth), sizes), margin), axis=-1)


@translates("yolo_box")
def yolo_boxes(
    g: Builder,
    x: Value,
    image_sizes: Value,
    *,
    anchors: Sequence[int],
    class_num: int,
    conf_thresh: float = 0.01,
    downsample_ratio: int = 32,
    clip_bbox: bool = True,
    scale_x_y: float = 1.0,
    iou_aware: bool = False,
    iou_aware_factor: float = 0.5,
) -> list[Value]:
    """Boxes in pixels and their classes' scores, by anchor and then by cell. Both are 0 below the threshold."""
    count, cells = len(anchors) // 2, g.Shape(x, start=2)

    def by_anchor(channels: Value, each: int) -> Value:
        """`[N, anchors, cells, each]`"""
        shape = g.vector(0, count, each, g.Mul(g.dim(x, 2), g.dim(x, 3)))
        return g.Transpose(g.Reshape(channels, shape), perm=[0, 1, 3, 2])

    overlaps, predictions = g.Split(x, [count, count * (5 + class_num)], axis=1) if iou_aware else (None, x)
    move, growth, objectness, classes = g.Split(by_anchor(predictions, 5 + class_num), [2, 2, 1, class_num], axis=3)
    confidence = g.Sigmoid(objectness)
    if overlaps:
        overlap = g.Pow(g.Sigmoid(by_anchor(overlaps, 1)), iou_aware_factor)
        confidence = g.Mul(g.Pow(confidence, 1 - iou_aware_factor), overlap)
    grid = g.cast(g.Gather(cells, [1, 0]), x.dtype)
    image = g.Unsqueeze(g.cast(g.Gather(image_sizes, [1, 0], axis=1), x.dtype), [1, 2])
    origins = g.cast(halves(g, g.Reshape(cell_centres(g, cells, g.const([1.0, 1.0]), (0, 0)), [-1, 4]))[0], x.dtype)
    places = g.Add(origins, affine(g, g.Sigmoid(move), scale_x_y, (1 - scale_x_y) / 2))
    sizes = g.Mul(g.Exp(growth), np.reshape(anchors, (count, 1, 2)) / downsample_ratio)
    low, high = corners(g, g.Div(g.Mul(places, image), grid), g.Div(g.Mul(sizes, image), grid))
    if clip_bbox:
        low, high = g.Relu(low), g.Min(high, g.Sub(image, 1))
    results = (g.Concat(low, high, axis=3), 4), (g.Mul(confidence, g.Sigmoid(classes)), class_num)
    return [g.Reshape(g.Where(g.Less(confidence, conf_thresh), 0, y), [0, -1, each]) for y, each in results]


@translates("prior_box")
def default_boxes(
    g: Builder,
    features: Value,
    image: Value,
    *,
    min_sizes: Sequence[float],
    variances: Sequence[float],
    max_sizes: Sequence[float] = (),
    aspect_ratios: Sequence[float] = (),
    flip: bool = True,
    clip: bool = True,
    step_w: float = 0.0,
    step_h: float = 0.0,
    offset: float = 0.5,
    min_max_aspect_ratios_order: bool = False,
) -> list[Value]:
    """The boxes and their variances, each `[height, width, boxes, 4]`."""
    if len(max_sizes) not in (0, len(min_sizes)) or min(*min_sizes, *max_sizes, *aspect_ratios, 1) <= 0:
        raise ShapeError("it needs one maximum size per minimum size, and positive sizes and aspect ratios")
    ratios = distinct_ratios(aspect_ratios, flip=flip)
    sizes = []
    for index, side in enumerate(min_sizes):
        square, *oblongs = ((side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in ratios)
        larger = [(math.sqrt(side * most),) * 2 for most in max_sizes[index : index + 1]]
        sizes += [square, *larger, *oblongs] if min_max_aspect_ratios_order else [square, *oblongs, *larger]
    op = PriorBox(
        widths=tuple(width for width, _ in sizes),
        heights=tuple(height for _, height in sizes),
        variances=tuple(variances),
        clip=clip,
        steps=(step_h, step_w) if step_h and step_w else (),
        offset=offset,
    )
    shape = g.vector(g.Shape(features, start=2), len(sizes), 4)
    return [g.Reshape(half, shape) for half in g.Split(g.apply(op, features, image), [1, 1], axis=1)]


@translates("box_coder")
def decode_boxes(
    g: Builder,
    priors: Value,
    variances: Value | None = None,
    shifts: Value | None = None,
    *,
    code_type: str,
    box_normalized: bool = True,
    axis: int = 0,
    variance: Sequence[float] = (),
) -> Value:
    """The shifts are `[N, M, 4]`. There is a prior for each of the M, or with `axis` 1 for each of the N."""
    if code_type != "decode_center_size":
        raise Unsupported("it encodes boxes, as in training")
    if shifts is None:
        raise ShapeError("it has no shifts to decode")
    if variances or variance:
        shifts = g.Mul(shifts, g.Unsqueeze(variances, [axis]) if variances else np.array(variance, FLOAT32))
    return shifted(g, g.Unsqueeze(priors, [axis]), shifts, margin=int(not box_normalized))
