"""The head of SSD."""

from typing import Any

from mo.opset import DetectionOutput
from mo.plugin import Builder, Unsupported, Value
from mo.toolkit import merge_axes

from .dialect import caffe_fork, label


@caffe_fork.translates("PriorBox")
def prior_box(
    g: Builder,
    features: Value,
    image: Value,
    *,
    min_size: tuple[float, ...],
    max_size: tuple[float, ...] = (),
    aspect_ratio: tuple[float, ...] = (),
    flip: bool = True,
    clip: bool = False,
    variance: tuple[float, ...] = (0.1,),
    img_size: int = 0,
    img_h: int = 0,
    img_w: int = 0,
    step: float = 0,
    step_h: float = 0,
    step_w: float = 0,
    offset: float = 0.5,
) -> Value:
    ratios = [1.0]
    for ratio in aspect_ratio:
        if all(abs(ratio - known) >= 1e-6 for known in ratios):
            ratios += [ratio, 1 / ratio] if flip and ratio else [ratio]
    size, steps = (img_h or img_size, img_w or img_size), (step_h or step, step_w or step)
    return g.PriorBox(
        features,
        image,
        # The layer cuts its sizes down to whole pixels.
        min_sizes=[float(int(side)) for side in min_size],
        max_sizes=[float(int(side)) for side in max_size],
        aspect_ratios=ratios[1:],
        variances=variance * 4 if len(variance) == 1 else variance,
        clip=bool(clip),
        image_size=size if all(size) else (),
        steps=steps if all(steps) else (),
        offset=offset,
    )


@caffe_fork.translates("DetectionOutput", ignores=("save_*", "visualize*"))
def detection_output(
    g: Builder,
    offsets: Value,
    scores: Value,
    priors: Value,
    *extra: Value,
    num_classes: int,
    share_location: bool = True,
    background_label_id: int = 0,
    nms_param: dict[str, Any] | None = None,
    code_type: str | int = "CORNER",
    variance_encoded_in_target: bool = False,
    keep_top_k: int = -1,
    confidence_threshold: float = DetectionOutput.confidence_threshold,
    normalized: bool = True,
    clip: bool = False,
) -> Value:
    """A fourth bottom is only the image, for display. RefineDet's fourth and fifth refine the default boxes."""
    nms = nms_param or {}
    if len(extra) > 1 or clip or not normalized:
        raise Unsupported("refined default boxes, clipping and boxes in pixels are not supported")
    if unknown := sorted(nms.keys() - {"nms_threshold", "top_k", "eta"}):
        raise Unsupported(f"its attribute '{unknown[0]}' is not supported")
    if nms.get("eta", 1) < 1 and nms.get("nms_threshold", 0.3) > 0.5:
        raise Unsupported("an adaptive threshold (eta) is not supported")
    return g.DetectionOutput(
        merge_axes(g, offsets, 1),
        merge_axes(g, scores, 1),
        merge_axes(g, priors, 2),
        num_classes=num_classes,
        background_label_id=background_label_id,
        share_location=bool(share_location),
        code_type=label(code_type, "CORNER", "CENTER_SIZE", "CORNER_SIZE", first=1),
        variance_encoded_in_target=bool(variance_encoded_in_target),
        confidence_threshold=float(confidence_threshold),
        nms_threshold=float(nms.get("nms_threshold", 0.3)),
        top_k=nms.get("top_k", -1),
        keep_top_k=keep_top_k,
    )
