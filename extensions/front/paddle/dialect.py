"""Paddle's two dialects. A translator takes an op as the JSON form has it, and serves the protobuf form too."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeAlias, TypeVar

from mo.plugin import Dialect, Operation, Value

from ...load.paddle.program import JSON_DIALECT, PROTOBUF_DIALECT, Call
from ...load.paddle.spellings import SPELLINGS

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])

# Notes, and hints on where and how to compute.
_NOTES = (
    *("struct_name", "place", "place_type", "stop_gradient", "persistable", "is_test", "with_quant_attr", "force_cpu"),
    *("use_cudnn", "use_mkldnn", "use_onednn", "use_quantizer", "use_addto", "mkldnn_data_type", "onednn_data_type"),
    *("exhaustive_search", "workspace_size_MB", "force_fp32_output", "Scale_*", "?_data_format"),
)
json_form = Dialect(JSON_DIALECT, ignores=_NOTES)
protobuf_form = Dialect(PROTOBUF_DIALECT, ignores=_NOTES)

Node: TypeAlias = Operation[Call]
# Sizes, axes or bounds: a vector, or a list of single numbers.
Ints: TypeAlias = Value | Sequence[Value]


def translates(*names: str, ignores: Collection[str] = (), arrays: bool = False) -> Callable[[FunctionT], FunctionT]:
    """Labels the translator of these ops, and of those that spell them in the protobuf form.

    With `arrays`, its operands may be tensor arrays.
    """
    older = [name for name, spelling in SPELLINGS.items() if spelling.op in names]

    def label(function: FunctionT) -> FunctionT:
        protobuf_form.translates(*older, ignores=ignores, virtual=arrays)(function)
        return json_form.translates(*names, ignores=ignores, virtual=arrays)(function)

    return label


def name_of(node: Node) -> str:
    """The op's name in the JSON form."""
    return SPELLINGS[node.kind].op if node.op.dialect == PROTOBUF_DIALECT else node.kind
