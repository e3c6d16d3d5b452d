"""What ONNX allows, but ONNX Runtime has no kernel for."""

from functools import cache

from mo.plugin import DType

_SHORT = "int16 uint16"
_NARROW = f"int8 uint8 {_SHORT}"
_UNSIGNED = "uint32 uint64"

_MISSING = {
    "ArgMax ArgMin ReduceMax ReduceMin": f"bool {_SHORT} {_UNSIGNED}",
    "Clip Max Min Pad": _SHORT,
    "CumSum Einsum ReduceL1 ReduceMean ReduceProd ReduceSum ReduceSumSquare Trilu": f"{_NARROW} {_UNSIGNED}",
    "DepthToSpace SpaceToDepth": f"bool {_SHORT} int32 int64 {_UNSIGNED}",
    "Gemm PRelu": f"int32 int64 {_UNSIGNED}",
    "GlobalAveragePool GlobalMaxPool HardSigmoid Hardmax InstanceNormalization LRN LeakyRelu PRelu": "float64",
    "NonZero": f"int8 {_SHORT} {_UNSIGNED}",
    "Pow": f"{_NARROW} uint32",
    "ReduceL2 ReduceLogSum ReduceLogSumExp": _UNSIGNED,
    "Relu": "int16 int64",
    "Resize": f"bool {_SHORT} int64 {_UNSIGNED} float64",
    "Softsign ThresholdedRelu": "float64",
    "TopK": f"uint16 {_UNSIGNED}",
    "Unique": f"bool uint8 {_SHORT} int32 {_UNSIGNED}",
    "Where": f"bool {_SHORT} uint64",
}
# It only casts and moves numbers of this type.
_FOR_BFLOAT16 = (
    "Cast Concat Flatten Gather GatherElements GatherND Identity Reshape Shape Slice Split Squeeze Transpose Unsqueeze"
)

# Its kernels for these, or the definitions that it falls back on, were not carried over to later opsets.
MISSING_SINCE = {"GlobalLpPool": 22, "MaxRoiPool": 22, "RoiAlign": 22, "Swish": 25}


@cache
def has_kernel(op_type: str, dtype: DType) -> bool:
    if dtype.name == "bfloat16":
        return op_type in _FOR_BFLOAT16.split()
    return not any(op_type in ops.split() and dtype.name in types.split() for ops, types in _MISSING.items())
