"""ONNX's protobuf messages and element types."""

import importlib.util
import sys
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.machinery import PathFinder
from typing import Any

from mo.plugin import UNKNOWN, DType, Error, Unsupported
from mo.toolkit import dtype_named


def load_alone(name: str) -> Any:
    """A module of the package `onnx`, without the package, which takes longer to import than most conversions."""
    if (module := sys.modules.get(f"onnx.{name}")) is not None:
        return module
    package = importlib.util.find_spec("onnx")
    spec = package and PathFinder.find_spec(f"onnx.{name}", package.submodule_search_locations)
    if not spec or not spec.loader:
        raise Error("ONNX models need the package `onnx`: pip install onnx")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)  # `onnx` may still be imported later
    spec.loader.exec_module(module)
    return module


proto = load_alone("onnx_ml_pb2")

STANDARD_DOMAIN = "onnx"

# Before these opsets, the same operands and attributes meant something else than they do now.
NEWEST_MEANING_SINCE = {
    "Concat": 4, "DFT": 20, "Dropout": 7, "GridSample": 20, "GroupNormalization": 21, "Hardmax": 13, "LogSoftmax": 13,
    "PRelu": 7, "Resize": 11, "RoiAlign": 16, "Scan": 9, "Selu": 6, "Softmax": 13, "Tile": 6,
}  # fmt: skip

_DTYPE_NAMES = {
    1: "float32", 2: "uint8", 3: "int8", 4: "uint16", 5: "int16", 6: "int32", 7: "int64", 8: "object", 9: "bool",
    10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 14: "complex64", 15: "complex128", 16: "bfloat16",
    17: "float8_e4m3fn", 18: "float8_e4m3fnuz", 19: "float8_e5m2", 20: "float8_e5m2fnuz", 21: "uint4", 22: "int4",
    23: "float4_e2m1fn", 24: "float8_e8m0fnu", 25: "uint2", 26: "int2",
}  # fmt: skip
_CODES = {name: code for code, name in _DTYPE_NAMES.items()}


def dialect_of(domain: str) -> str:
    return STANDARD_DOMAIN if domain in ("", "ai.onnx") else domain


def dtype_of(code: int) -> DType:
    if code and code not in _DTYPE_NAMES:
        raise Unsupported(f"element type {code} is not supported")
    return dtype_named(_DTYPE_NAMES[code]) if code else UNKNOWN


@cache
def code_of(dtype: DType) -> int:
    if dtype != UNKNOWN and dtype.name not in _CODES:
        raise Unsupported(f"ONNX has no element type {dtype}")
    return _CODES.get(dtype.name, 0)


def opsets_of(message: Any) -> dict[str, int]:
    """By dialect, the versions that a model or a function imports."""
    for entry in message.opset_import:
        if not isinstance(entry.domain, str) or not 0 <= entry.version < 2**31:
            raise Error(f"The model is damaged: it imports version {entry.version} of the domain {entry.domain!r}.")
    return {dialect_of(entry.domain): entry.version for entry in message.opset_import}


def bodies_of(node: Any) -> list[Any]:
    return [body for each in node.attribute for body in ([each.g] if each.HasField("g") else each.graphs)]


def nested_nodes(nodes: Iterable[Any]) -> Iterator[Any]:
    """These messages, each followed by the nodes within its bodies."""
    for node in nodes:
        yield node
        for body in bodies_of(node):
            yield from nested_nodes(body.node)


def rename_tensors(node: Any, rename: Callable[[str], str]) -> None:
    for names in (node.input, node.output):
        names[:] = [name and rename(name) for name in names]
    rename_in_bodies(node, rename)


def rename_in_bodies(node: Any, rename: Callable[[str], str]) -> None:
    for body in bodies_of(node):
        sparse = (tensor.values for tensor in body.sparse_initializer)
        for named in (*body.input, *body.output, *body.value_info, *body.initializer, *sparse):
            named.name = rename(named.name)
        for inner in body.node:
            rename_tensors(inner, rename)
