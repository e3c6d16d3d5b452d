"""How the protobuf form spells the ops of the JSON form, so that both share their translators."""

from collections.abc import Mapping
from typing import NamedTuple


class Spelling(NamedTuple):
    """`operands` and `results` list slots in the order of the JSON form's op.

    An operand may lie in one of several slots or attributes, `A|B|c`, of which the first that is there counts. `A*` is
    a list of tensors. `renames` has the attributes that the JSON form calls otherwise.
    """

    op: str
    operands: str = "X"
    results: str = "Out"
    renames: Mapping[str, str] = {}


def _alike(names: str, operands: str = "X", results: str = "Out", **renames: str) -> dict[str, Spelling]:
    """Ops with the same slots. One that has changed its name is `old:new`."""
    pairs = (name.partition(":") for name in names.split())
    return {old: Spelling(new or old, operands, results, renames) for old, _, new in pairs}


_LAYOUT = {"data_layout": "data_format"}
_BOUNDS = "StartsTensor|StartsTensorList*|starts EndsTensor|EndsTensorList*|ends"
_FUNCTIONS = (
    "abs acos acosh asin asinh atan atanh ceil cos cosh erf exp expm1 floor log log10 log1p log2 reciprocal round "
    "rsqrt sign sin sinh sqrt square tan tanh isfinite_v2:isfinite isinf_v2:isinf isnan_v2:isnan "
    "logical_not bitwise_not"
)
_ACTIVATIONS = (
    "brelu:hardtanh celu elu gelu hard_shrink:hardshrink hard_sigmoid:hardsigmoid hard_swish:hardswish log_softmax "
    "logsigmoid relu relu6 selu sigmoid silu softmax softplus softsign swish tanh_shrink thresholded_relu"
)
_OF_TWO = (
    "elementwise_add:add elementwise_sub:subtract elementwise_mul:multiply elementwise_div:divide elementwise_pow "
    "elementwise_max:maximum elementwise_min:minimum elementwise_mod:remainder elementwise_floordiv:floor_divide "
    "equal not_equal less_than less_equal greater_than greater_equal logical_and logical_or logical_xor "
    "bitwise_and bitwise_or bitwise_xor bmm dot mul expand_as_v2:expand_as"
)
_RESIZES = "nearest linear bilinear trilinear bicubic".split()

SPELLINGS = {
    **_alike(_FUNCTIONS),
    **_alike(_ACTIVATIONS),
    **_alike("leaky_relu", alpha="negative_slope"),
    **_alike("mish", threshold="lambda"),
    **_alike("softshrink", **{"lambda": "threshold"}),
    **_alike("prelu", "X Alpha"),
    **_alike("dropout", "X Seed dropout_prob", dropout_implementation="mode"),
    # Arithmetic
    **_alike(_OF_TWO, "X Y"),
    **_alike("scale", "X ScaleTensor|scale"),
    **_alike("clip", "X Min|min Max|max"),
    **_alike("pow", factor="y"),
    **_alike("increment", step="value"),
    **_alike("cast", out_dtype="dtype"),
    **_alike("where", "Condition X Y"),
    **_alike("sum:add_n meshgrid broadcast_tensors", "X*"),
    **_alike("matmul", "X Y", transpose_X="transpose_x", transpose_Y="transpose_y"),
    **_alike("matmul_v2:matmul", "X Y", trans_x="transpose_x", trans_y="transpose_y"),
    **_alike("addmm", "Input X Y", Alpha="alpha", Beta="beta"),
    **_alike("einsum", "Operands*"),
    # Layers
    **_alike("conv2d conv3d depthwise_conv2d", "Input Filter", "Output"),
    **_alike("conv2d_transpose depthwise_conv2d_transpose", "Input Filter output_size", "Output"),
    **_alike("conv3d_transpose", "Input Filter", "Output"),
    **_alike("deformable_conv deformable_conv_v1:deformable_conv", "Input Offset Filter Mask", "Output"),
    **_alike("unfold", results="Y"),
    **_alike("pool2d", "X ksize"),
    **_alike("pool3d max_pool2d_with_index", ksize="kernel_size"),
    **_alike("batch_norm sync_batch_norm", "X Mean Variance Scale Bias", "Y", **_LAYOUT),
    **_alike("layer_norm group_norm instance_norm", "X Scale Bias", "Y", **_LAYOUT),
    **_alike("affine_channel", "X Scale Bias"),
    **_alike("norm p_norm"),
    **_alike("rnn", "Input PreState* WeightList* SequenceLength", "Out DropoutState State"),
    **_alike(
        " ".join(f"{x}_interp_v2:{x}_interp {x}_interp" for x in _RESIZES), "X OutSize SizeTensor* Scale", **_LAYOUT
    ),
    **_alike("grid_sampler:grid_sample", "X Grid", "Output"),
    # Shapes
    **_alike("shape size:numel", "Input"),
    **_alike("assign share_data flatten_contiguous_range:flatten flatten2 flip"),
    **_alike("pixel_shuffle pixel_unshuffle channel_shuffle"),
    **_alike("shuffle_channel:channel_shuffle", group="groups"),
    **_alike("reshape2:reshape", "X ShapeTensor*|Shape|shape"),
    **_alike("transpose2:transpose", axis="perm"),
    **_alike("squeeze2:squeeze", "X axes"),
    **_alike("unsqueeze2:unsqueeze", "X AxesTensorList*|AxesTensor|axes"),
    **_alike("expand_v2:expand", "X Shape|expand_shapes_tensor*|shape"),
    **_alike("tile", "X RepeatTimes|repeat_times_tensor*|repeat_times"),
    **_alike("expand:tile", "X ExpandTimes|expand_times_tensor*|expand_times"),
    **_alike("concat", "X* AxisTensor|axis"),
    **_alike("stack", "X*", "Y"),
    **_alike("split", "X SectionsTensorList*|sections AxisTensor|axis"),
    **_alike("unbind"),
    **_alike("unstack", results="Y"),
    **_alike("pad", "X pad_value"),
    **_alike("pad2d pad3d", "X Paddings|paddings", value="pad_value"),
    **_alike("roll", "X ShiftsTensor|shifts"),
    **_alike("tril_triu"),
    # Indexing
    **_alike("slice", f"Input {_BOUNDS}"),
    **_alike("strided_slice", f"Input {_BOUNDS} StridesTensor|StridesTensorList*|strides"),
    **_alike("set_value:set_value_with_tensor", f"Input ValueTensor {_BOUNDS} StepsTensorList*|steps"),
    **_alike("lookup_table_v2:embedding lookup_table", "Ids W"),
    **_alike("gather", "X Index Axis|axis"),
    **_alike("gather_nd index_sample index_select", "X Index", dim="axis"),
    **_alike("take_along_axis", "Input Index", "Result", Axis="axis"),
    **_alike("masked_select", "X Mask", "Y"),
    **_alike("where_index:nonzero", "Condition"),
    **_alike("one_hot_v2:one_hot", "X depth_tensor|depth"),
    **_alike("repeat_interleave", Repeats="repeats", dim="axis"),
    **_alike("scatter", "X Ids Updates"),
    **_alike("scatter_nd_add", "X Index Updates"),
    **_alike(
        "put_along_axis", "Input Index Value", "Result", Axis="axis", Reduce="reduce", Include_self="include_self"
    ),
    **_alike("index_put", "x indices* value", "out"),
    # Reductions
    **_alike("reduce_sum:sum reduce_mean:mean reduce_prod:prod", "X dim", keep_dim="keepdim", out_dtype="dtype"),
    **_alike(
        "reduce_max:max reduce_min:min reduce_amax:amax reduce_amin:amin",
        "X dim",
        keep_dim="keepdim",
        out_dtype="dtype",
    ),
    **_alike("reduce_any:any reduce_all:all", dim="axis", keep_dim="keepdim", out_dtype="dtype"),
    **_alike("mean logsumexp"),
    **_alike("cumsum arg_max:argmax arg_min:argmin", "X axis"),
    **_alike("top_k:topk top_k_v2:topk", "X K|k", "Out Indices"),
    **_alike("argsort", results="Out Indices"),
    # Creation
    **_alike("fill_constant:full_with_tensor", "ValueTensor ShapeTensor|ShapeTensorList*|shape"),
    **_alike("fill_any_like:full_like fill_zeros_like:full_like", "X value"),
    **_alike("fill_constant_batch_size_like:full_batch_size_like", "Input"),
    **_alike("assign_value", ""),
    **_alike("range:arange", "Start End Step"),
    **_alike("linspace", "Start Stop Num"),
    **_alike("eye", "num_rows num_columns"),
    # Boxes
    **_alike("yolo_box", "X ImgSize", "Boxes Scores"),
    **_alike("prior_box", "Input Image", "Boxes Variances"),
    **_alike("box_coder", "PriorBox PriorBoxVar TargetBox", "OutputBox"),
    **_alike("multiclass_nms3", "BBoxes Scores RoisNum", "Out Index NmsRoisNum"),
    **_alike("matrix_nms", "BBoxes Scores", "Out Index RoisNum"),
    **_alike("nms", "Boxes", "KeepBoxesIdxs", iou_threshold="threshold"),
    **_alike("roi_align", "X ROIs RoisNum"),
    **_alike("distribute_fpn_proposals", "FpnRois RoisNum", "MultiFpnRois MultiLevelRoIsNum RestoreIndex"),
    **_alike(
        "generate_proposals_v2:generate_proposals",
        "Scores BboxDeltas ImShape Anchors Variances",
        "RpnRois RpnRoiProbs RpnRoisNum",
        pre_nms_topN="pre_nms_top_n",
        post_nms_topN="post_nms_top_n",
    ),
    # Control flow. The reader makes the steps of the first three by itself.
    **_alike("while conditional_block:if create_array"),
    **_alike("select_input", "X* Mask"),
    **_alike("write_to_array:array_write", "Out X I"),
    **_alike("read_from_array:array_read", "X I"),
    **_alike("lod_array_length:array_length"),
    **_alike("tensor_array_to_tensor:array_to_tensor"),
}
