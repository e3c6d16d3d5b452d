"""The regions of two-stage detectors. Those of a batch lie in one list, beside a count for each image."""

import math

from mo.opset import positions
from mo.plugin import INT32, Builder, Unsupported, Value
from mo.toolkit import affine

from .boxes import halves, shifted
from .dialect import translates
from .suppression import best, chosen, count_each, images_of, outlasting, require_fixed_threshold

# An anchor grows at most from 16 pixels to 1,000.
_MOST_GROWTH = math.log(1000 / 16)
MOST_LEVELS = 32


def _both(g: Builder, pairs: Value) -> Value:
    """Whether a truth holds for x and for y."""
    return g.Squeeze(g.And(*g.Split(pairs, [1, 1], axis=-1)), [-1])


@translates("generate_proposals")
def propose(
    g: Builder,
    scores: Value,
    shifts: Value,
    image_sizes: Value,
    anchors: Value,
    variances: Value,
    *,
    pre_nms_top_n: int,
    post_nms_top_n: int,
    nms_thresh: float,
    min_size: float,
    eta: float,
    pixel_offset: bool = True,
) -> list[Value]:
    """Regions, their scores and the counts. An image without any gets one of zeros."""
    require_fixed_threshold(nms_thresh, eta)
    if nms_thresh <= 0:
        raise Unsupported("it has no threshold, which leaves its regions in no certain order")
    margin = int(pixel_offset)
    scores, shifts = (g.Transpose(each, perm=[0, 2, 3, 1]) for each in (scores, shifts))
    top, places = best(g, g.Flatten(scores), pre_nms_top_n or -1)
    anchors, variances = (g.Gather(g.Reshape(each, [-1, 4]), places) for each in (anchors, variances))
    shifts = g.GatherND(g.Reshape(shifts, [0, -1, 4]), g.Unsqueeze(places, [2]), batch_dims=1)
    limits = affine(g, g.Unsqueeze(g.Gather(image_sizes, [1, 0, 1, 0], axis=1), [1]), shift=-margin)
    boxes = g.Relu(g.Min(shifted(g, anchors, g.Mul(shifts, variances), margin, _MOST_GROWTH), limits))
    low, high = halves(g, boxes)
    is_large = _both(g, g.GreaterOrEqual(affine(g, g.Sub(high, low), shift=margin), max(min_size, 1)))
    alive = outlasting(g, boxes, is_large, nms_thresh, margin, post_nms_top_n)
    is_empty = g.Unsqueeze(g.Equal(count_each(g, alive), 0), [1])
    listed = g.Or(alive, g.And(is_empty, g.Equal(positions(g, g.dim(top, 1)), 0)))
    results = (g.Where(g.Unsqueeze(alive, [2]), each, 0) for each in (boxes, g.Unsqueeze(top, [2])))
    return [*(chosen(g, each, listed) for each in results), count_each(g, listed)]


@translates("distribute_fpn_proposals")
def distribute(
    g: Builder,
    regions: Value,
    counts: Value | None = None,
    *,
    min_level: int,
    max_level: int,
    refer_level: int,
    refer_scale: int,
    pixel_offset: bool = True,
) -> list[Value]:
    """The regions of each level of a pyramid, the counts of each level, and where each region went among all those."""
    if not 0 <= max_level - min_level < MOST_LEVELS:
        raise Unsupported(f"it needs 1 to {MOST_LEVELS} levels")
    is_own = g.Equal(images_of(g, regions, counts), positions(g, g.Shape(counts), trailing=1))
    low, high = halves(g, regions)
    area = g.ReduceProd(affine(g, g.Sub(high, low), shift=int(pixel_offset)), [1], keepdims=0)
    scale = g.Add(g.Div(g.Sqrt(g.Where(_both(g, g.LessOrEqual(low, high)), area, 0)), refer_scale), 1e-6)
    # A level starts where the logarithm reaches a whole number.
    starts = g.const([2.0 ** (level - refer_level) for level in range(min_level + 1, max_level + 1)], scale.dtype)
    levels = count_each(g, g.GreaterOrEqual(g.Unsqueeze(scale, [1]), starts))
    marks = [g.Equal(levels, level) for level in range(max_level - min_level + 1)]
    places = positions(g, g.dim(regions, 0))
    sources = g.Concat(*(g.Compress(places, each, axis=0) for each in marks), axis=0)
    return [
        *(g.Compress(regions, each, axis=0) for each in marks),
        *(count_each(g, g.And(is_own, each)) for each in marks),
        g.Unsqueeze(g.cast(g.ScatterElements(places, sources, places), INT32), [1]),
    ]


@translates("roi_align")
def align_regions(
    g: Builder,
    x: Value,
    regions: Value,
    counts: Value | None = None,
    *,
    pooled_height: int = 1,
    pooled_width: int = 1,
    spatial_scale: float = 1.0,
    sampling_ratio: int = -1,
    aligned: bool = False,
) -> Value:
    return g.RoiAlign(
        x,
        regions,
        images_of(g, regions, counts),
        coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel",
        output_height=pooled_height,
        output_width=pooled_width,
        sampling_ratio=max(sampling_ratio, 0),
        spatial_scale=spatial_scale,
    )
