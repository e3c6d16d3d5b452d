"""What plugins of the old Model Optimizer know of each source format: op names, attributes and helpers."""

# By its path under `mo`, `extensions` or `openvino.tools.mo`, the module that stands for an old one.
MOVED = {
    "ops.op": "mo.legacy.op",
    "ops.*": "mo.legacy.ops",
    "front.extractor": "mo.legacy.extractor",
    "front.common.partial_infer.utils": "mo.legacy.helpers",
    "front.common.partial_infer.elemental": "mo.legacy.helpers",
    "front.tf.graph_utils": "mo.legacy.helpers",
    "utils.utils": "mo.legacy.helpers",
    "*.pass_separator": "mo.legacy.anchors",
    "analysis.inputs": f"{__name__.rpartition('.')[0]}.analysis.inputs",
    "front.onnx.extractors.utils": f"{__name__}.onnx",
    "front.tf.extractors.utils": f"{__name__}.tf",
    "front.mxnet.extractors.utils": f"{__name__}.mxnet",
}
