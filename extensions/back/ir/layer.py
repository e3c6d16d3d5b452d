"""What the table's entries return: one IR layer, described."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from mo.plugin import ConstOp, DType, Graph, Operation, Parameter, Table, TensorType, Unsupported
from mo.toolkit import name_of

ir = Table("ir")

# By NumPy's name: the IR's element type, and a port's precision.
_ELEMENT_TYPES = {
    "float64": ("f64", "FP64"),
    "float32": ("f32", "FP32"),
    "float16": ("f16", "FP16"),
    "bfloat16": ("bf16", "BF16"),
    "int4": ("i4", "I4"),
    "uint4": ("u4", "U4"),
    "bool": ("boolean", "BOOL"),
    **{
        f"{kind}{bits}": (f"{kind[0]}{bits}", f"{kind[0].upper()}{bits}")
        for kind in ("int", "uint")
        for bits in (8, 16, 32, 64)
    },
}


def element_type(dtype: DType) -> str:
    return _spellings(dtype)[0]


def precision(dtype: DType) -> str:
    return _spellings(dtype)[1]


def _spellings(dtype: DType) -> tuple[str, str]:
    if (found := _ELEMENT_TYPES.get(name_of(dtype))) is None:
        raise Unsupported(f"the element type {TensorType(dtype).dtype_name or 'unknown'} is not supported")
    return found


def unwritable_type(node: Operation) -> str | None:
    """What the runtime cannot take about a node's results. Only the first node to have such a type is blamed."""
    if isinstance(node.op, Parameter | ConstOp):
        return None
    computed = [value for value in node.operands if not value.is_constant]
    unranked = any(value.uses and value.type.dims is None for value in node.outputs)
    if unranked and all(value.type.dims is not None for value in computed):
        return "the rank of its result is known only at run time"
    if all(name_of(value.dtype) in _ELEMENT_TYPES for value in computed):
        for value in node.outputs:
            if name_of(value.dtype) not in _ELEMENT_TYPES:
                return f"the element type {value.type.dtype_name or 'unknown'} is not supported"
    return None


class Link(NamedTuple):
    """Joins a port of a layer (-1 for none) to an input or output of its body, each counted from 0."""

    port: int
    inner: int
    attributes: dict[str, Any] = {}


class Body(NamedTuple):
    """A layer's body. `prefix` starts its element names. A back edge leads from an output to an input."""

    graph: Graph
    inputs: Sequence[Link]
    outputs: Sequence[Link]
    back_edges: Sequence[tuple[int, int]] | None = None
    prefix: str = ""


class Layer:
    """An input is a `Value`, or numbers that become a constant: int64 or float32 unless they are a NumPy array.

    The keywords are the layer's `<data>`. The layer has the node's outputs, in the same order, and after them any
    `spare_outputs` that OpenVINO demands and nothing reads.
    """

    def __init__(
        self,
        type: str,
        opset: int | str,
        /,
        *inputs: Any,
        bodies: Sequence[Body] = (),
        spare_outputs: Sequence[TensorType] = (),
        **data: Any,
    ) -> None:
        self.type, self.inputs, self.data = type, inputs, data
        self.version = f"opset{opset}" if isinstance(opset, int) else opset
        self.bodies, self.spare_outputs = bodies, spare_outputs
