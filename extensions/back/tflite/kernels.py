"""What the runtime's kernels take, at which version of an operator, and which delegates have them."""

from typing import NamedTuple

from mo.plugin import DType
from mo.toolkit import name_of

# A type is followed by the version that brought it, unless that is the first. With `q`, it has a scale.
_REAL = "float32"
_NUMBERS = "float32 int32 int64"
_BYTES = "qint8=2 quint8"
_MOVED = f"{_NUMBERS} int8=2 uint8 {_BYTES}"
_ANY = f"{_NUMBERS} bool int8 uint8 int16 qint8 quint8"

_TYPES = {
    "ADD SUB": f"float32 int32 int64=4 {_BYTES}",
    "MUL": f"float32 int32 int64=5 {_BYTES}",
    "DIV POW UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_PROD UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN": "float32 int32",
    "FLOOR_MOD NEG CUMSUM SUM REDUCE_PROD REDUCE_MAX REDUCE_MIN LESS LESS_EQUAL GREATER GREATER_EQUAL": _NUMBERS,
    "MAXIMUM MINIMUM MEAN": f"{_NUMBERS} {_BYTES}",
    "EQUAL SELECT_V2": f"{_NUMBERS} bool",
    "ARG_MAX ARG_MIN": "float32 int32",
    "TOPK_V2 REVERSE_SEQUENCE": _NUMBERS,
    "BITWISE_XOR RIGHT_SHIFT": "int8 uint8 int16 uint16 int32 uint32",
    "LOGICAL_AND LOGICAL_OR LOGICAL_NOT REDUCE_ANY REDUCE_ALL WHERE": "bool",
    "RANGE RANDOM_UNIFORM": "int32",
    "ABS SIGN EXP LOG SQRT SIN COS ATAN2 FLOOR CEIL ROUND ELU GELU LOG_SOFTMAX RELU_N1_TO_1": _REAL,
    "LOCAL_RESPONSE_NORMALIZATION NON_MAX_SUPPRESSION_V4 CONV_3D": _REAL,
    "RELU RELU6 LOGISTIC TANH SOFTMAX AVERAGE_POOL_2D MAX_POOL_2D RESIZE_BILINEAR TRANSPOSE_CONV": f"{_REAL} {_BYTES}",
    "HARD_SWISH LEAKY_RELU PRELU": "float32 qint8 quint8",
    # Its uint8 kernel finds the nearest pixel in fixed point.
    "BATCH_MATMUL RESIZE_NEAREST_NEIGHBOR": "float32 qint8=2",
    "CONV_2D DEPTHWISE_CONV_2D": "float32 qint8=3 quint8",
    "FULLY_CONNECTED": "float32 qint8=4 quint8",
    "DEPTH_TO_SPACE SPACE_TO_DEPTH MIRROR_PAD": _MOVED,
    "PAD PADV2": f"{_NUMBERS} {_BYTES}",
    "SLICE CONCATENATION": f"{_MOVED} bool",
    "GATHER TRANSPOSE STRIDED_SLICE": f"{_MOVED} bool=3",
    "TILE": f"{_NUMBERS} bool uint8 quint8",
    "BROADCAST_TO": "float32=2 int32=2 int64=2 bool=2 uint8=2 quint8=2 int8=3 qint8=3",
    "RESHAPE SQUEEZE EXPAND_DIMS SHAPE BITCAST": f"{_ANY} uint16 uint32 uint64 float16 float64",
    "CAST": f"{_NUMBERS} bool uint8 int16 uint32=2 int8=3 uint16=4 float16=5 float64=5",
    "QUANTIZE": "float32 qint8 quint8",
    "DEQUANTIZE": "quint8 qint8=2 qint16=3 float16=3 qint4=6",
}

# The most that every kernel and delegate takes.
USUAL_RANK = 4
# Past these ranks a kernel fails, or aborts the process.
_MOST_RANK = {
    USUAL_RANK: """ADD SUB MUL DIV POW FLOOR_MOD MAXIMUM MINIMUM PRELU SELECT_V2 EQUAL LESS LESS_EQUAL GREATER
        GREATER_EQUAL LOGICAL_AND LOGICAL_OR BITWISE_XOR RIGHT_SHIFT""",
    5: "SLICE STRIDED_SLICE PAD PADV2 BATCH_MATMUL",
    6: "TRANSPOSE",
    8: "BROADCAST_TO RESHAPE SQUEEZE",
}

_ON_BOTH = """ADD SUB MUL DIV MAXIMUM MINIMUM NEG ABS SQRT EXP SIN COS FLOOR ELU GELU RELU RELU6 RELU_N1_TO_1 LOGISTIC
    TANH SOFTMAX HARD_SWISH LEAKY_RELU PRELU CONV_2D DEPTHWISE_CONV_2D TRANSPOSE_CONV FULLY_CONNECTED BATCH_MATMUL
    AVERAGE_POOL_2D MAX_POOL_2D RESIZE_BILINEAR DEPTH_TO_SPACE SPACE_TO_DEPTH MEAN SUM REDUCE_MAX REDUCE_MIN PAD
    SLICE STRIDED_SLICE CONCATENATION TRANSPOSE RESHAPE QUANTIZE DEQUANTIZE"""
ON_XNNPACK = frozenset(f"{_ON_BOTH} CEIL ROUND EXPAND_DIMS".split())
ON_GPU = frozenset(
    f"""{_ON_BOTH} LOG POW SIGN FLOOR_MOD REDUCE_PROD CUMSUM PADV2 MIRROR_PAD TILE GATHER RESIZE_NEAREST_NEIGHBOR CAST
    SELECT_V2 EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL LOGICAL_AND""".split()
)


class Kernel(NamedTuple):
    versions: dict[str, int]
    most_rank: int | None

    def version_for(self, dtype: DType, *, scaled: bool = False) -> int | None:
        """None if it does not take the type."""
        return self.versions.get("q" * scaled + name_of(dtype))


def _kernel(name: str, types: str) -> Kernel:
    spellings = (spelling.partition("=") for spelling in types.split())
    most_rank = next((rank for rank, names in _MOST_RANK.items() if name in names.split()), None)
    return Kernel({type: int(version or 1) for type, _, version in spellings}, most_rank)


KERNELS = {name: _kernel(name, types) for names, types in _TYPES.items() for name in names.split()}
