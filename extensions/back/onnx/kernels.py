"""What ONNX allows, but ONNX Runtime has no kernel for."""

from functools import cache

from mo.plugin import DType

_SHORT = "int16 uint16"
_NARROW = f"int8 uint8 {_SHORT}"

_MISSING = {
    "ArgMax ArgMin ReduceMax ReduceMin": f"bool {_SHORT} uint32",
    "Clip Max Min Pad": _SHORT,
    "CumSum Einsum Pow ReduceL1 ReduceMean ReduceProd ReduceSum ReduceSumSquare Trilu": f"{_NARROW} uint32",
    "Gemm PRelu": "int32 uint32 int64 uint64",
    "NonZero": f"int8 {_SHORT} uint32",
    "Relu": "int16 int64",
    "TopK": "uint16 uint32",
    "Unique": f"bool uint8 {_SHORT} int32 uint32",
    "Where": f"bool {_SHORT}",
}

# Its kernels for these, or the definitions that it falls back on, were not carried over to later opsets.
MISSING_SINCE = {"GlobalLpPool": 22, "MaxRoiPool": 22, "RoiAlign": 22, "Swish": 25}


@cache
def has_kernel(op_type: str, dtype: DType) -> bool:
    return not any(op_type in ops.split() and dtype.name in types.split() for ops, types in _MISSING.items())
