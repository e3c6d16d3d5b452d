"""The ops that torchvision adds."""

from mo.plugin import FLOAT32, INT64, Builder, Value

from .dialect import Int, torch
from .operands import fixed
from .slicing import part


@torch.translates("torchvision.nms")
def suppress(g: Builder, boxes: Value, scores: Value, iou_threshold: float) -> Value:
    operands = g.Unsqueeze(g.cast(boxes, FLOAT32), [0]), g.Unsqueeze(g.cast(scores, FLOAT32), [0, 1])
    return g.Gather(g.NonMaxSuppression(*operands, g.dim(scores, 0), g.const([iou_threshold], FLOAT32)), 2, axis=1)


@torch.translates("torchvision.roi_align")
def align_regions(
    g: Builder, x: Value, regions: Value, scale: float, height: Int, width: Int, sampling_ratio: int, aligned: bool
) -> Value:
    return g.RoiAlign(
        x,
        part(g, regions, dim=1, start=1),
        g.cast(g.Gather(regions, 0, axis=1), INT64),
        coordinate_transformation_mode="half_pixel" if aligned else "output_half_pixel",
        output_height=fixed(height),
        output_width=fixed(width),
        sampling_ratio=max(sampling_ratio, 0),
        spatial_scale=scale,
    )


@torch.translates("torchvision.deform_conv2d")
def deformable_convolution(
    g: Builder, x: Value, weight: Value, offsets: Value, mask: Value, bias: Value, *settings: int
) -> Value:
    *window, groups, offset_groups, has_mask = settings
    return g.DeformConv(
        x,
        weight,
        offsets,
        bias,
        mask if has_mask else None,
        strides=window[:2],
        pads=window[2:4] * 2,
        dilations=window[4:],
        group=groups,
        offset_group=offset_groups,
    )
