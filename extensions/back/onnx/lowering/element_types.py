"""Computes an op in a wider element type where the opset or the runtime lacks its own."""

from collections.abc import Sequence

import numpy as np

from mo.plugin import FLOAT32, INT32, INT64, Builder, DType, Operation, Registry, Value, context_of, rule
from mo.toolkit import is_float

from ....formats.onnx_schemas import Port, port_at, schema_of
from ..kernels import has_kernel
from ..opsets import opset_of

# To these, an element type says more than how large its numbers may be.
_BOUND_TO_THEIR_TYPES = (
    "BitCast",
    "BitShift",
    "Cast",
    "DequantizeLinear",
    "QLinearConv",
    "QLinearMatMul",
    "QuantizeLinear",
)


@rule(*(op for name, op in Registry().ops.items() if op.standard and name not in _BOUND_TO_THEIR_TYPES))
def widen(g: Builder, node: Operation) -> Sequence[Value] | None:
    if (schema := schema_of(node.kind, opset_of(context_of(g.graph)))) is None:
        return None
    ports = [port_at(schema.inputs, index) for index in range(len(node.inputs))]
    dtypes = [x and port and _usable(node.kind, port, x.dtype) for port, x in zip(ports, node.inputs)]
    if all(x is None or dtype is None or x.dtype == dtype for x, dtype in zip(node.inputs, dtypes)):
        return None
    operands = [x if x is None or dtype is None else g.cast(x, dtype) for x, dtype in zip(node.inputs, dtypes)]
    return [g.cast(new, old.dtype) for old, new in zip(node.outputs, g.emit(node.op, *operands))]


def _usable(op_type: str, port: Port, dtype: DType) -> DType | None:
    """The narrowest type that holds every value of this one, and that the port takes."""
    if port.takes(dtype) and has_kernel(op_type, dtype):
        return dtype
    if is_float(dtype):
        wider = [FLOAT32] if dtype.itemsize < FLOAT32.itemsize else []
    else:
        wider = [each for each in (np.dtype(np.uint8), INT32, INT64) if np.can_cast(dtype, each)]
    return next((each for each in wider if port.takes(each) and has_kernel(op_type, each)), None)
