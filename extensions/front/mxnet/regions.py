"""The ops of Faster R-CNN and R-FCN."""

import math

import numpy as np

from mo.opset import MaxRoiPool, PSROIPooling, RoiAlign
from mo.plugin import FLOAT32, INT64, Builder, Error, Unsupported, Value
from mo.toolkit import Proposals, pool_regions

from .dialect import Floats, mxnet


def _anchor_sizes(base_size: int, ratios: Floats, scales: Floats) -> list[tuple[float, float]]:
    if min(base_size, np.min(ratios), np.min(scales)) <= 0:
        raise Error("its stride, ratios and scales must be positive")
    sizes = []
    for ratio in np.atleast_1d(ratios).astype(FLOAT32):
        width = int(math.sqrt(int(base_size**2 / ratio)) + 0.5)
        sizes += [(width * scale, int(width * ratio + 0.5) * scale) for scale in np.atleast_1d(scales)]
    return sizes


@mxnet.translates("_contrib_Proposal", "_contrib_MultiProposal", "Proposal", ignores=("output_score",))
def proposal(
    g: Builder,
    scores: Value,
    shifts: Value,
    info: Value,
    *,
    rpn_pre_nms_top_n: int = 6000,
    rpn_post_nms_top_n: int = 300,
    threshold: float = 0.7,
    rpn_min_size: int = 16,
    scales: Floats = (4, 8, 16, 32),
    ratios: Floats = (0.5, 1, 2),
    feature_stride: int = 16,
    iou_loss: bool = False,
) -> tuple[Value, Value]:
    """A box scores -1 if its cell is not wholly within the image, or if it is too small. Then it is also widened."""
    layer = Proposals(g, scores, shifts, info, _anchor_sizes(feature_stride, ratios, scales), feature_stride)
    centre = feature_stride / 2
    boxes = g.Add(layer.anchors(centre), layer.shifts) if iou_loss else layer.decoded(centre)
    boxes, least = layer.clipped(g.Sub(boxes, [0, 0, 1, 1])), g.Mul(layer.info(2), rpn_min_size)
    small = layer.are_small(boxes, least)
    boxes = g.Where(small, g.Add(boxes, g.Mul(least, [-0.5, -0.5, 0.5, 0.5])), boxes)
    ends = g.Add(g.Slice(layer.origins, [0], [2], [2]), feature_stride)
    outside = g.Or(*g.Split(g.Greater(ends, layer.info(1, 0)), [1, 1], axis=3))
    scores = g.Where(g.Or(small, outside), -1, layer.scores)
    return layer.best(boxes, scores, rpn_pre_nms_top_n, rpn_post_nms_top_n, threshold, repeats=True)


@mxnet.translates("ROIPooling")
def roi_pooling(g: Builder, x: Value, regions: Value, *, pooled_size: tuple[int, ...], spatial_scale: float) -> Value:
    """An image beyond the batch gives zeros too."""
    op = MaxRoiPool(pooled_shape=pooled_size, spatial_scale=float(spatial_scale))
    is_inside = g.Less(g.Slice(regions, [0], [1], [1]), g.cast(g.dim(x, 0), regions.dtype))
    return pool_regions(g, g.Where(is_inside, regions, -1), lambda rows: g.apply(op, x, rows))


@mxnet.translates("_contrib_PSROIPooling")
def position_sensitive_pooling(
    g: Builder,
    x: Value,
    regions: Value,
    *,
    spatial_scale: float,
    output_dim: int,
    pooled_size: int,
    group_size: int = 0,
) -> Value:
    """The grid of cells may be finer or coarser than that of the channels."""
    if group_size not in (0, pooled_size):
        if x.type.static_dim(1) != output_dim * group_size**2:
            raise Error(f"it needs {output_dim * group_size**2} channels")
        groups = np.arange(pooled_size) * group_size // pooled_size
        channels = np.arange(x.type.static_dim(1)).reshape(output_dim, group_size, group_size)
        x = g.Gather(x, channels[:, groups[:, None], groups].reshape(-1), axis=1)
    op = PSROIPooling(output_dim=output_dim, group_size=pooled_size, spatial_scale=float(spatial_scale))
    return pool_regions(g, regions, lambda rows: g.apply(op, x, rows))


@mxnet.translates("_contrib_ROIAlign")
def roi_align(
    g: Builder,
    x: Value,
    regions: Value,
    *,
    pooled_size: tuple[int, ...],
    spatial_scale: float,
    sample_ratio: int = -1,
    position_sensitive: bool = False,
    aligned: bool = False,
) -> Value:
    if position_sensitive:
        raise Unsupported("position-sensitive pooling is not supported")
    op = RoiAlign(
        output_height=pooled_size[0],
        output_width=pooled_size[1],
        spatial_scale=float(spatial_scale),
        sampling_ratio=max(sample_ratio, 0),
        coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel",
    )

    def pool(rows: Value) -> Value:
        return g.apply(op, x, g.Slice(rows, [1], [5], [1]), g.cast(g.Gather(rows, 0, axis=1), INT64))

    return pool_regions(g, regions, pool)
