"""ONNX nodes as old plugins know them."""

from collections.abc import Callable
from typing import Any

from mo.context import context_of
from mo.graph.operation import Operation
from mo.legacy.attributes import Alias, Vocabulary
from mo.legacy.node import Node

from ..formats.onnx import dtype_of
from . import opset


def _slice_name(node: Operation) -> str:
    return "AttributedSlice" if "starts" in node.op.attributes else "Slice"


VOCABULARY = Vocabulary(opset.NAMES, {**opset.VOCABULARY.aliases, "Slice": {"op": Alias(_slice_name)}})


def onnx_attr(
    node: Node, name: str, field: str, default: Any = None, dst_type: Callable[..., Any] | None = None
) -> Any:
    """An attribute of the node's message. `field` is the protobuf field that holds it: `i`, `f`, `s`, `ints`..."""
    for attribute in node.pb.attribute:
        if attribute.name == name:
            value = getattr(attribute, field)
            return dst_type(value) if dst_type else value
    return default


def get_onnx_opset_version(node: Node) -> int:
    imports = context_of(node.graph).source.metadata["onnx"].opset_import
    return next((entry.version for entry in imports if entry.domain in ("", "ai.onnx")), 0)


def get_onnx_datatype_as_numpy(code: int) -> Any:
    return dtype_of(code).type
