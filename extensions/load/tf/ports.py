"""The outputs of ops that have several. A file names them, but only TensorFlow's op registry gives their order."""

from typing import Any

_BATCH_NORM = "y batch_mean batch_variance reserve_space_1 reserve_space_2 reserve_space_3"

NAMED_OUTPUTS = {
    op_type: names.split()
    for op_types, names in {
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx": _BATCH_NORM,
        "BlockLSTM BlockLSTMV2 LSTMBlockCell": "i cs f o ci co h",
        "GRUBlockCell": "r u c h",
        "BroadcastGradientArgs": "r0 r1",
        "CombinedNonMaxSuppression": "nmsed_boxes nmsed_scores nmsed_classes valid_detections",
        "CTCGreedyDecoder": "decoded_indices decoded_values decoded_shape log_probability",
        "ListDiff": "out idx",
        "MaxPoolWithArgmax": "output argmax",
        "Merge RefMerge": "output value_index",
        "NonMaxSuppressionV4": "selected_indices valid_outputs",
        "NonMaxSuppressionV5": "selected_indices selected_scores valid_outputs",
        "SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits": "loss backprop",
        "Switch RefSwitch": "output_false output_true",
        "TensorArrayV3": "handle flow",
        "TensorArrayConcatV3": "value lengths",
        "TensorListConcat TensorListConcatV2": "tensor lengths",
        "TensorListPopBack": "output_handle tensor",
        "TopK TopKV2": "values indices",
        "Unique UniqueV2": "y idx",
        "UniqueWithCounts UniqueWithCountsV2": "y idx count",
    }.items()
    for op_type in op_types.split()
}

# Ops with a list of outputs, and the attribute that holds their number or their types.
_LISTED_OUTPUTS = {
    op_type: attribute
    for op_types, attribute in {
        "Split SplitV": "num_split",
        "Unpack": "num",
        "ShapeN": "N",
        "DynamicPartition": "num_partitions",
        "IdentityN While StatelessWhile": "T",
        "If StatelessIf Case StatelessCase PartitionedCall StatefulPartitionedCall XlaCallModule": "Tout",
    }.items()
    for op_type in op_types.split()
}


def result_count(op_type: str, attrs: dict[str, Any]) -> int:
    """How many outputs of a node are results, as opposed to what it keeps for its gradient."""
    if op_type in _LISTED_OUTPUTS:
        listed = attrs.get(_LISTED_OUTPUTS[op_type], 1)
        return len(listed) if isinstance(listed, tuple) else int(listed)
    if "BatchNorm" in op_type or "Entropy" in op_type or op_type.endswith("Merge"):
        return 1
    return len(NAMED_OUTPUTS.get(op_type, [op_type]))
