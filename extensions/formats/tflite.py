"""The parts of TFLite's schema that we use."""

from mo.plugin import DType, Unsupported
from mo.toolkit import dtype_named, name_of

from .flatbuffer import Schema

IDENTIFIER = b"TFL3"
SCHEMA_VERSION = 3
# The code that the old field of one byte holds for each op from there on.
LAST_SHORT_CODE = 127

# In the order of their codes.
OPERATORS = """
    ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D DEPTH_TO_SPACE DEQUANTIZE EMBEDDING_LOOKUP FLOOR
    FULLY_CONNECTED HASHTABLE_LOOKUP L2_NORMALIZATION L2_POOL_2D LOCAL_RESPONSE_NORMALIZATION LOGISTIC
    LSH_PROJECTION LSTM MAX_POOL_2D MUL RELU RELU_N1_TO_1 RELU6 RESHAPE RESIZE_BILINEAR RNN SOFTMAX SPACE_TO_DEPTH
    SVDF TANH CONCAT_EMBEDDINGS SKIP_GRAM CALL CUSTOM EMBEDDING_LOOKUP_SPARSE PAD UNIDIRECTIONAL_SEQUENCE_RNN GATHER
    BATCH_TO_SPACE_ND SPACE_TO_BATCH_ND TRANSPOSE MEAN SUB DIV SQUEEZE UNIDIRECTIONAL_SEQUENCE_LSTM STRIDED_SLICE
    BIDIRECTIONAL_SEQUENCE_RNN EXP TOPK_V2 SPLIT LOG_SOFTMAX DELEGATE BIDIRECTIONAL_SEQUENCE_LSTM CAST PRELU MAXIMUM
    ARG_MAX MINIMUM LESS NEG PADV2 GREATER GREATER_EQUAL LESS_EQUAL SELECT SLICE SIN TRANSPOSE_CONV SPARSE_TO_DENSE
    TILE EXPAND_DIMS EQUAL NOT_EQUAL LOG SUM SQRT RSQRT SHAPE POW ARG_MIN FAKE_QUANT REDUCE_PROD REDUCE_MAX PACK
    LOGICAL_OR ONE_HOT LOGICAL_AND LOGICAL_NOT UNPACK REDUCE_MIN FLOOR_DIV REDUCE_ANY SQUARE ZEROS_LIKE FILL
    FLOOR_MOD RANGE RESIZE_NEAREST_NEIGHBOR LEAKY_RELU SQUARED_DIFFERENCE MIRROR_PAD ABS SPLIT_V UNIQUE CEIL
    REVERSE_V2 ADD_N GATHER_ND COS WHERE RANK ELU REVERSE_SEQUENCE MATRIX_DIAG QUANTIZE MATRIX_SET_DIAG ROUND
    HARD_SWISH IF WHILE NON_MAX_SUPPRESSION_V4 NON_MAX_SUPPRESSION_V5 SCATTER_ND SELECT_V2 DENSIFY SEGMENT_SUM
    BATCH_MATMUL PLACEHOLDER_FOR_GREATER_OP_CODES CUMSUM CALL_ONCE BROADCAST_TO RFFT2D CONV_3D IMAG REAL COMPLEX_ABS
    HASHTABLE HASHTABLE_FIND HASHTABLE_IMPORT HASHTABLE_SIZE REDUCE_ALL CONV_3D_TRANSPOSE VAR_HANDLE READ_VARIABLE
    ASSIGN_VARIABLE BROADCAST_ARGS RANDOM_STANDARD_NORMAL BUCKETIZE RANDOM_UNIFORM MULTINOMIAL GELU
    DYNAMIC_UPDATE_SLICE RELU_0_TO_1 UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_SUM ATAN2
    UNSORTED_SEGMENT_MIN SIGN BITCAST BITWISE_XOR RIGHT_SHIFT STABLEHLO_LOGISTIC STABLEHLO_ADD STABLEHLO_DIVIDE
    STABLEHLO_MULTIPLY STABLEHLO_MAXIMUM STABLEHLO_RESHAPE STABLEHLO_CLAMP STABLEHLO_CONCATENATE
    STABLEHLO_BROADCAST_IN_DIM STABLEHLO_CONVOLUTION STABLEHLO_SLICE STABLEHLO_CUSTOM_CALL STABLEHLO_REDUCE
    STABLEHLO_ABS STABLEHLO_AND STABLEHLO_COSINE STABLEHLO_EXPONENTIAL STABLEHLO_FLOOR STABLEHLO_LOG
    STABLEHLO_MINIMUM STABLEHLO_NEGATE STABLEHLO_OR STABLEHLO_POWER STABLEHLO_REMAINDER STABLEHLO_RSQRT
    STABLEHLO_SELECT STABLEHLO_SUBTRACT STABLEHLO_TANH STABLEHLO_SCATTER STABLEHLO_COMPARE STABLEHLO_CONVERT
    STABLEHLO_DYNAMIC_SLICE STABLEHLO_DYNAMIC_UPDATE_SLICE STABLEHLO_PAD STABLEHLO_IOTA STABLEHLO_DOT_GENERAL
    STABLEHLO_REDUCE_WINDOW STABLEHLO_SORT STABLEHLO_WHILE STABLEHLO_GATHER STABLEHLO_TRANSPOSE DILATE
    STABLEHLO_RNG_BIT_GENERATOR REDUCE_WINDOW STABLEHLO_COMPOSITE STABLEHLO_SHIFT_LEFT STABLEHLO_CBRT STABLEHLO_CASE
""".split()

# NumPy's names, where it or ml_dtypes has the type.
_ELEMENT_TYPES = """
    float32 float16 int32 uint8 int64 string bool int16 complex64 int8 float64 complex128 uint64 resource variant
    uint32 uint16 int4 bfloat16 int2 uint4 float8_e4m3fn float8_e5m2
""".split()
_NO_NUMBERS = ("string", "resource", "variant")

_WINDOW = "padding:Padding stride_w:int32 stride_h:int32"
_DILATIONS = "dilation_w:int32=1 dilation_h:int32=1"
_FUSED = "activation:Activation"
_HYBRID = "asymmetric_quantize_inputs:bool"
_CELL = f"{_FUSED} cell_clip:float32 proj_clip:float32"

# Each table of options that has fields: its number in the union, the ops that take it, and the fields.
_OPTIONS = [
    (1, "CONV_2D", f"{_WINDOW} {_FUSED} {_DILATIONS} quantized_bias_type:Type"),
    (2, "DEPTHWISE_CONV_2D", f"{_WINDOW} depth_multiplier:int32 {_FUSED} {_DILATIONS}"),
    (5, "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D", f"{_WINDOW} filter_width:int32 filter_height:int32 {_FUSED}"),
    (6, "SVDF", f"rank:int32 {_FUSED} {_HYBRID}"),
    (7, "RNN", f"{_FUSED} {_HYBRID}"),
    (8, "FULLY_CONNECTED", f"{_FUSED} weights_format:int8 keep_num_dims:bool {_HYBRID} quantized_bias_type:Type"),
    (9, "SOFTMAX", "beta:float32"),
    (10, "CONCATENATION", f"axis:int32 {_FUSED}"),
    (11, "ADD", f"{_FUSED} pot_scale_int16:bool=1"),
    (12, "L2_NORMALIZATION", _FUSED),
    (13, "LOCAL_RESPONSE_NORMALIZATION", "radius:int32 bias:float32 alpha:float32 beta:float32"),
    (14, "LSTM", f"{_CELL} kernel_type:int8 {_HYBRID}"),
    (15, "RESIZE_BILINEAR", "- - align_corners:bool half_pixel_centers:bool"),
    (17, "RESHAPE", "new_shape:int32[]"),
    (19, "SPACE_TO_DEPTH", "block_size:int32"),
    (21, "MUL", _FUSED),
    (23, "GATHER", "axis:int32 batch_dims:int32"),
    (27, "MEAN SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN REDUCE_ANY REDUCE_ALL", "keep_dims:bool"),
    (28, "SUB", f"{_FUSED} pot_scale_int16:bool=1"),
    (29, "DIV", _FUSED),
    (30, "SQUEEZE", "squeeze_dims:int32[]"),
    (31, "UNIDIRECTIONAL_SEQUENCE_RNN", f"time_major:bool {_FUSED} {_HYBRID}"),
    (
        32,
        "STRIDED_SLICE",
        "begin_mask:int32 end_mask:int32 ellipsis_mask:int32 new_axis_mask:int32 shrink_axis_mask:int32 offset:bool",
    ),
    (35, "SPLIT", "num_splits:int32"),
    (37, "CAST", "in_data_type:Type out_data_type:Type"),
    (40, "ARG_MAX", "output_type:Type"),
    (49, "TRANSPOSE_CONV", f"{_WINDOW} {_FUSED} quantized_bias_type:Type"),
    (50, "SPARSE_TO_DENSE", "validate_indices:bool"),
    (55, "SHAPE", "out_type:Type"),
    (57, "ARG_MIN", "output_type:Type"),
    (58, "FAKE_QUANT", "min:float32 max:float32 num_bits:int32 narrow_range:bool"),
    (59, "PACK", "values_count:int32 axis:int32"),
    (61, "ONE_HOT", "axis:int32"),
    (64, "UNPACK", "num:int32 axis:int32"),
    (69, "BIDIRECTIONAL_SEQUENCE_LSTM", f"{_CELL} merge_outputs:bool time_major:bool=1 {_HYBRID}"),
    (70, "BIDIRECTIONAL_SEQUENCE_RNN", f"time_major:bool {_FUSED} merge_outputs:bool {_HYBRID}"),
    (71, "UNIDIRECTIONAL_SEQUENCE_LSTM", f"{_CELL} time_major:bool {_HYBRID} diagonal_recurrent_tensors:bool"),
    (74, "RESIZE_NEAREST_NEIGHBOR", "align_corners:bool half_pixel_centers:bool"),
    (75, "LEAKY_RELU", "alpha:float32"),
    (77, "MIRROR_PAD", "mode:Mirroring"),
    (79, "SPLIT_V", "num_splits:int32"),
    (80, "UNIQUE", "idx_out_type:Type=2"),
    (87, "REVERSE_SEQUENCE", "seq_dim:int32 batch_dim:int32"),
    (92, "IF", "then_subgraph:int32 else_subgraph:int32"),
    (93, "WHILE", "cond_subgraph:int32 body_subgraph:int32"),
    (94, "DEPTH_TO_SPACE", "block_size:int32"),
    (101, "BATCH_MATMUL", f"adj_x:bool adj_y:bool {_HYBRID}"),
    (102, "CUMSUM", "exclusive:bool reverse:bool"),
    (103, "CALL_ONCE", "init_subgraph:int32"),
    (
        106,
        "CONV_3D CONV_3D_TRANSPOSE",
        f"padding:Padding stride_d:int32 stride_w:int32 stride_h:int32 {_FUSED} dilation_d:int32=1 {_DILATIONS}",
    ),
    (111, "VAR_HANDLE", "container:string shared_name:string"),
    (114, "RANDOM_UNIFORM RANDOM_STANDARD_NORMAL MULTINOMIAL", "seed:int64 seed2:int64"),
    (115, "BUCKETIZE", "boundaries:float32[]"),
    (116, "GELU", "approximate:bool"),
]
# By op, the name of its table of options.
OPTIONS_OF = {op: f"Options{number}" for number, ops, _ in _OPTIONS for op in ops.split()}

SCHEMA = Schema(
    tables={
        "Model": """version:uint32 operator_codes:OperatorCode[] subgraphs:Subgraph[] description:string
            buffers:Buffer[] - metadata:Metadata[] signatures:Signature[]""",
        "OperatorCode": "short_code:int8 custom_code:string version:int32=1 code:int32",
        "Buffer": "data:bytes offset:uint64 size:uint64",
        "Metadata": "name:string buffer:uint32",
        "Signature": "inputs:Port[] outputs:Port[] key:string - subgraph:uint32",
        "Port": "name:string tensor:uint32",
        "Subgraph": "tensors:Tensor[] inputs:int32[] outputs:int32[] operators:Operator[] name:string",
        "Operator": """code_index:uint32 inputs:int32[] outputs:int32[] options:Options custom_options:bytes - -
            intermediates:int32[] custom_options_offset:uint64 custom_options_size:uint64 more_options:MoreOptions""",
        "Tensor": """shape:int32[] type:Type buffer:uint32 name:string quantization:Quantization is_variable:bool
            sparsity:Sparsity shape_signature:int32[] has_rank:bool - external_buffer:uint32""",
        "Quantization": "- - scale:float32[] zero_point:int64[] details:QuantizationDetails axis:int32",
        "Blockwise": "scales:int32 zero_points:int32 block_size:int32 block_shape:int32[]",
        "Sparsity": "traversal_order:int32[] block_map:int32[] levels:Level[]",
        "Level": "format:LevelFormat dense_size:int32 segments:Indices indices:Indices",
        "Int32Indices": "values:int32[]",
        "Uint16Indices": "values:uint16[]",
        "Uint8Indices": "values:uint8[]",
        "Composite": "name:string subgraph:int32 attributes:bytes - version:int32",
        **{f"Options{number}": fields for number, _, fields in _OPTIONS},
    },
    enums={
        "Type": _ELEMENT_TYPES,
        "Padding": ("SAME", "VALID"),
        "Activation": ("NONE", "RELU", "RELU_N1_TO_1", "RELU6", "TANH", "SIGN_BIT"),
        "Mirroring": ("REFLECT", "SYMMETRIC"),
        "LevelFormat": ("DENSE", "SPARSE_CSR"),
    },
    unions={
        "Options": {number: f"Options{number}" for number, _, _ in _OPTIONS},
        "MoreOptions": {21: "Composite"},
        "QuantizationDetails": {2: "Blockwise"},
        "Indices": {1: "Int32Indices", 2: "Uint16Indices", 3: "Uint8Indices"},
    },
)


def dtype_of(type: str) -> DType:
    if type not in _ELEMENT_TYPES or type in _NO_NUMBERS:
        raise Unsupported(f"the element type {type} is not supported")
    return dtype_named(type)


def has_type(dtype: DType) -> bool:
    """Whether the format has it, under NumPy's name."""
    return name_of(dtype) in _ELEMENT_TYPES
