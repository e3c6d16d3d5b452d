"""The head of SSD."""

from typing import Any

from mo.opset import DetectionOutput, PriorBox
from mo.plugin import Builder, Operation, SourceOp, Unsupported, Value
from mo.toolkit import merge_axes

from ..shared import distinct_ratios
from .dialect import caffe_fork, label

_PLACEMENT = ("clip", "variance", "img_size", "img_h", "img_w", "step", "step_h", "step_w", "offset")


def _placed(g: Builder, op: PriorBox, features: Value, image: Value, fields: dict[str, Any]) -> Value:
    """Applies the fields that all kinds of default boxes share."""
    size, steps = (
        [fields.get(f"{prefix}_{axis}") or fields.get(both) for axis in "hw"]
        for prefix, both in (("img", "img_size"), ("step", "step"))
    )
    variances = fields.get("variance", (0.1,))
    placed = op.replace(
        variances=variances * 4 if len(variances) == 1 else variances,
        clip=bool(fields.get("clip")),
        image_size=size if all(size) else (),
        steps=steps if all(steps) else (),
        offset=fields.get("offset", 0.5),
    )
    return g.apply(placed, features, image)


@caffe_fork.translates("PriorBox", ignores=_PLACEMENT)
def prior_box(
    g: Builder,
    features: Value,
    image: Value,
    *,
    node: Operation[SourceOp],
    min_size: tuple[float, ...],
    max_size: tuple[float, ...] = (),
    aspect_ratio: tuple[float, ...] = (),
    flip: bool = True,
) -> Value:
    ratios = distinct_ratios(aspect_ratio, flip=flip)
    # The layer cuts its sizes down to whole pixels.
    least, most = (tuple(float(int(side)) for side in sides) for sides in (min_size, max_size))
    op = PriorBox(min_sizes=least, max_sizes=most, aspect_ratios=tuple(ratios[1:]))
    return _placed(g, op, features, image, node.op.attrs)


@caffe_fork.translates("PriorBoxClustered", ignores=(*_PLACEMENT, "flip", "min_size", "max_size", "aspect_ratio"))
def clustered_prior_box(
    g: Builder,
    features: Value,
    image: Value,
    *,
    node: Operation[SourceOp],
    width: tuple[float, ...],
    height: tuple[float, ...],
) -> Value:
    return _placed(g, PriorBox(widths=width, heights=height), features, image, node.op.attrs)


@caffe_fork.translates("DetectionOutput", ignores=("save_*", "visualize*", "input_height", "input_width"))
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
