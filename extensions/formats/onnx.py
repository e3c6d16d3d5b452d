"""ONNX's protobuf messages and element types."""

import importlib.util
import sys
from pathlib import Path
from typing import Any

from mo.graph.types import STRING, UNKNOWN, DType, dtype_named
from mo.utils.error import Error, Unsupported


def _load_messages() -> Any:
    # `import onnx` takes longer than most conversions. Its generated module loads alone, and stays valid beside it.
    if (module := sys.modules.get("onnx.onnx_ml_pb2")) is not None:
        return module
    package = importlib.util.find_spec("onnx")
    path = package and package.origin and Path(package.origin).with_name("onnx_ml_pb2.py")
    spec = path and importlib.util.spec_from_file_location("onnx.onnx_ml_pb2", path)
    if not spec or not spec.loader:
        raise Error("ONNX models need the package `onnx`: pip install onnx")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


proto = _load_messages()

_DTYPE_NAMES = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 8: "object", 9: "bool",
    10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 14: "complex64", 15: "complex128", 16: "bfloat16",
    17: "float8_e4m3fn", 18: "float8_e4m3fnuz", 19: "float8_e5m2", 20: "float8_e5m2fnuz", 21: "uint4", 22: "int4",
    23: "float4_e2m1fn", 24: "float8_e8m0fnu", 25: "uint2", 26: "int2",
}  # fmt: skip
_CODES = {name: code for code, name in _DTYPE_NAMES.items()}


def dtype_of(code: int) -> DType:
    if code and code not in _DTYPE_NAMES:
        raise Unsupported(f"element type {code} is not supported")
    return dtype_named(_DTYPE_NAMES[code]) if code else UNKNOWN


def code_of(dtype: DType) -> int:
    return 0 if dtype == UNKNOWN else _CODES["object" if dtype == STRING else dtype.name]
