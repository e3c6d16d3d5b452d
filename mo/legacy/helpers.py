"""The old tool's helper functions that name no source format."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from mo.graph.constants import Array
from mo.graph.graph import Graph
from mo.legacy.node import Node
from mo.legacy.op import Op
from mo.legacy.ops import Const


def int64_array(numbers: Any) -> Array:
    return np.array(numbers, np.int64)


shape_array = int64_array


def float32_array(numbers: Any) -> Array:
    return np.array(numbers, np.float32)


float_array = float32_array


def mo_array(numbers: Any, dtype: Any = None) -> Array:
    """Python floats become float32."""
    array = np.array(numbers, dtype)
    literal = dtype is None and not isinstance(numbers, np.ndarray) and array.dtype == np.float64
    return array.astype(np.float32) if literal else array


def convert_tf_padding_to_str(padding: str) -> str:
    return {"SAME": "same_upper", "VALID": "valid"}[padding]


def refer_to_faq_msg(question: int) -> str:
    """The old tool's FAQ is no more."""
    return ""


def copy_shape_infer(node: Node, value_infer: Callable[[Node], Any] | None = None) -> None:
    """Output 0 gets the shape of input 0, and the value of `value_infer` where that input is constant."""
    node.out_port(0).data.set_shape(node.in_port(0).data.get_shape())
    if value_infer and node.in_port(0).data.get_value() is not None and (value := value_infer(node)) is not None:
        node.out_port(0).data.set_value(value)


def create_op_with_const_inputs(
    graph: Graph,
    op: type[Op],
    port_value_dict: Mapping[int, Any],
    op_attrs: Mapping[str, Any] | None = None,
    input_node: Node | None = None,
) -> Node:
    node = op(graph, op_attrs or {}).create_node([input_node] if input_node else [])
    for port, value in port_value_dict.items():
        constant = Const(graph, {"name": f"{node.id}/{port}", "value": value}).create_node()
        constant.out_port(0).connect(node.in_port(port))
    return node


def create_op_node_with_second_input(
    graph: Graph,
    op: type[Op],
    second_input_value: Any,
    op_attrs: Mapping[str, Any] | None = None,
    input_node: Node | None = None,
) -> Node:
    return create_op_with_const_inputs(graph, op, {1: second_input_value}, op_attrs, input_node)
