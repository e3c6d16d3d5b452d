"""The layers of SSD."""

from typing import Any

from mo.opset import PriorBox
from mo.plugin import Operation, Result, Unsupported, Value

from ..layer import LARGEST_INT, Layer, ncnn
from ..ops import Detect

_FROM_THE_BLOBS = -233


@ncnn.writes(PriorBox)
def prior_box(node: Operation[PriorBox], features: Value, image: Value) -> Layer:
    op = node.op
    if op.widths:
        raise Unsupported("ncnn has no default boxes of a given width and height")
    lists = enumerate((op.min_sizes, op.max_sizes, op.aspect_ratios))
    parameters: dict[int, Any] = {key: list(map(float, numbers)) for key, numbers in lists if numbers}
    parameters |= dict(enumerate(map(float, op.variances), 3)) | {7: 0, 8: op.clip, 13: float(op.offset)}
    parameters |= dict(zip((10, 9), op.image_size or [_FROM_THE_BLOBS] * 2))
    parameters |= dict(zip((12, 11), map(float, op.steps)))
    return Layer("PriorBox", [features, image], parameters)


@ncnn.writes(Detect)
def detection_output(node: Operation[Detect], *operands: Value) -> Layer:
    op = node.op.layer
    form = op.code_type, op.background_label_id, op.share_location, op.variance_encoded_in_target
    if form != ("CENTER_SIZE", 0, True, False) or op.confidence_threshold >= 1:
        raise Unsupported("ncnn needs CENTER_SIZE boxes that all classes share, variances, and class 0 as background")
    if not all(isinstance(consumer.op, Result) for consumer in node.output.consumers):
        raise Unsupported("ncnn gives its rows in another form, so no other node can read them")
    top_k, keep_top_k = (count if count > 0 else LARGEST_INT for count in (op.top_k, op.keep_top_k))
    parameters = (op.num_classes, float(op.nms_threshold), top_k, keep_top_k, float(op.confidence_threshold))
    return Layer("DetectionOutput", operands, dict(enumerate(parameters)))
