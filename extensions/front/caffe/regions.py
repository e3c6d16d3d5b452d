"""The layers of Faster R-CNN and R-FCN."""

import math
import re
from collections.abc import Callable, Sequence

import numpy as np

from mo.opset import MaxRoiPool, PSROIPooling
from mo.plugin import FLOAT32, Builder, Error, NoTranslator, Unsupported, Value
from mo.toolkit import Proposals, merge_axes, pool_regions

from .dialect import caffe_fork

_RATIOS, _SCALES = (0.5, 1, 2), (8, 16, 32)


def _anchor_sizes(
    base_size: int, ratios: Sequence[float], scales: Sequence[float], rounded: Callable[[float], int]
) -> list[tuple[float, float]]:
    if min(base_size, *ratios, *scales) <= 0:
        raise Error("its base size, ratios and scales must be positive")
    widths = [rounded(base_size / math.sqrt(ratio)) for ratio in ratios]
    heights = [rounded(float(np.float32(ratio) * width)) for ratio, width in zip(ratios, widths)]
    return [(width * scale, height * scale) for width, height in zip(widths, heights) for scale in scales]


@caffe_fork.translates("Proposal")
def proposal(
    g: Builder,
    scores: Value,
    shifts: Value,
    info: Value,
    *,
    feat_stride: int = 16,
    base_size: int = 16,
    min_size: int = 16,
    ratio: tuple[float, ...] = _RATIOS,
    scale: tuple[float, ...] = _SCALES,
    pre_nms_topn: int = 6000,
    post_nms_topn: int = 300,
    nms_thresh: float = 0.7,
) -> tuple[Value, Value]:
    """PVANet's and Intel's. `info` has a scale for both axes, or one for each. A box that is too small scores 0."""
    sizes = _anchor_sizes(base_size, ratio, scale, lambda size: int(size + 0.5))
    layer = Proposals(g, scores, shifts, info, sizes, feat_stride)
    boxes = layer.clipped(layer.decoded(base_size / 2))
    columns = g.Flatten(info, axis=min(info.rank - 1, 1)).type.static_dim(1)
    small = layer.are_small(boxes, g.Mul(layer.info(min(columns - 1, 3), 2), min_size))
    regions, scores = layer.best(boxes, g.Where(small, 0, layer.scores), pre_nms_topn, post_nms_topn, nms_thresh)
    return regions, g.Squeeze(scores, [1])


@caffe_fork.translates("Python", ignores=("*",))
def python_proposal(
    g: Builder, *bottoms: Value, module: str = "", layer: str = "", param_str: str = ""
) -> tuple[Value, Value]:
    """The proposal layer of py-faster-rcnn, with that program's default settings, which no model file holds."""
    if (module, layer, len(bottoms)) != ("rpn.proposal_layer", "ProposalLayer", 3):
        raise NoTranslator
    settings = _settings(param_str)
    if unknown := sorted(settings.keys() - {"feat_stride", "scales", "ratios"}):
        raise Unsupported(f"its setting '{unknown[0]}' is not supported")
    if len(settings.get("feat_stride", ())) != 1:
        raise Error("its param_str needs one feat_stride")
    g.graph.context.journal.note(
        "The Python proposal layer keeps 300 of the best 6,000 regions, as it does by default."
    )
    sizes = _anchor_sizes(16, settings.get("ratios", _RATIOS), settings.get("scales", _SCALES), round)
    scores, shifts, info = bottoms
    proposals = Proposals(g, scores, shifts, info, sizes, int(settings["feat_stride"][0]))
    boxes = proposals.clipped(proposals.decoded(8))
    small = proposals.are_small(boxes, g.Mul(proposals.info(2), 16))
    return proposals.best(boxes, g.Where(small, np.finfo(FLOAT32).min, proposals.scores), 6000, 300, 0.7)


def _settings(text: str) -> dict[str, list[float]]:
    """The numbers that follow each key of a flat YAML mapping."""
    _, *parts = re.split(r"""['"]?(\w+)['"]?\s*:""", text)
    return {key: list(map(float, re.findall(r"-?\d*\.?\d+", rest))) for key, rest in zip(parts[::2], parts[1::2])}


@caffe_fork.translates("ROIPooling")
def roi_pooling(
    g: Builder, x: Value, regions: Value, *, pooled_h: int, pooled_w: int, spatial_scale: float = 1
) -> Value:
    op = MaxRoiPool(pooled_shape=(pooled_h, pooled_w), spatial_scale=float(spatial_scale))
    return pool_regions(g, merge_axes(g, regions, 1), lambda rows: g.apply(op, x, rows))


@caffe_fork.translates("PSROIPooling")
def position_sensitive_pooling(
    g: Builder, x: Value, regions: Value, *, spatial_scale: float, output_dim: int, group_size: int
) -> Value:
    op = PSROIPooling(output_dim=output_dim, group_size=group_size, spatial_scale=float(spatial_scale))
    return pool_regions(g, merge_axes(g, regions, 1), lambda rows: g.apply(op, x, rows))
