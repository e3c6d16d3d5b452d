"""The heads of detectors. PriorBox is always expanded: the runtime's has no separate steps or stated image size."""

from mo.opset import DetectionOutput, MaxRoiPool, PSROIPooling
from mo.plugin import Operation, Unsupported, Value

from ..layer import Layer, ir


@ir.writes(DetectionOutput)
def detection_output(node: Operation[DetectionOutput], offsets: Value, scores: Value, priors: Value) -> Layer:
    op = node.op
    if op.code_type == "CORNER_SIZE" or op.variance_encoded_in_target:
        raise Unsupported("the runtime does not decode boxes in this way")
    return Layer(
        "DetectionOutput",
        8,
        offsets,
        scores,
        priors,
        background_label_id=op.background_label_id,
        share_location=op.share_location,
        code_type=f"caffe.PriorBoxParameter.{op.code_type}",
        variance_encoded_in_target=False,
        confidence_threshold=op.confidence_threshold,
        nms_threshold=op.nms_threshold,
        top_k=op.top_k,
        keep_top_k=op.keep_top_k,
        normalized=True,
        clip_before_nms=False,
        clip_after_nms=False,
        decrease_label_id=False,
        input_height=1,
        input_width=1,
        objectness_score=0,
    )


@ir.writes(MaxRoiPool)
def max_roi_pool(node: Operation[MaxRoiPool], x: Value, regions: Value) -> Layer:
    op = node.op
    return Layer("ROIPooling", 2, x, regions, output_size=op.pooled_shape, spatial_scale=op.spatial_scale, method="max")


@ir.writes(PSROIPooling)
def position_sensitive_pooling(node: Operation[PSROIPooling], x: Value, regions: Value) -> Layer:
    if not (x.type.is_static and regions.type.is_static):
        raise Unsupported("the runtime needs fixed sizes")
    return Layer(
        "PSROIPooling", 1, x, regions, **node.op.attributes, mode="average", spatial_bins_x=1, spatial_bins_y=1
    )
