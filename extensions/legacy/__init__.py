"""What plugins of the old Model Optimizer know of each source format: op names, attributes and helpers."""

# The old tool's modules of which `mo.legacy.ops` has classes. Any other name means a plugin's own module first.
_OP_MODULES = """activation_ops broadcast Cast clamp concat const convolution crop elementwise gather identity
    interpolate MatMul mvn pack pad pooling range ReduceOps reshape result select shape slice softmax split squeeze
    strided_slice tile transpose unsqueeze upsample"""

# By its path under `mo`, `extensions` or `openvino.tools.mo`, the module that stands for an old one.
MOVED = {
    "ops.op": "mo.legacy.op",
    **{f"ops.{name}": "mo.legacy.ops" for name in _OP_MODULES.split()},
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
