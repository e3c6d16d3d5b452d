"""Decides, constant by constant, whether FP16 holds it well enough."""

from collections import deque
from itertools import islice

import numpy as np

from mo.back.half import as_half
from mo.graph.op import Op
from mo.graph.operation import Operation, Value
from mo.graph.types import FLOAT32, FLOAT64, is_float
from mo.opset.bases import Elementwise, Movement

# Up to this size a constant is checked element by element. On large weights that would triple the time.
_SMALL = 1 << 16
# Up to this size there is nothing to gain, and the constant is likely a scale, a bound or an epsilon.
_TINY = 8
_MOST_ABSOLUTE_ERROR = 1e-2
_MOST_RELATIVE_ERROR = 1e-3

# A small relative error in what these read can change their result entirely: angles, sizes and quantisation steps.
_SENSITIVE = {"Sin", "Cos", "Tan", "Mod", "Floor", "Ceil", "Round", "Range", "QuantizeLinear", "DequantizeLinear"}
_MOST_VALUES_FOLLOWED = 24


def is_compressible(value: Value) -> bool:
    return value.is_constant and value.dtype in (FLOAT32, FLOAT64)


def may_be_half(value: Value) -> bool:
    """What can be said before reading a large constant. `as_half` has the last word."""
    constant = value.type.constant
    if constant is None or not is_compressible(value):
        return False
    if any(_reads_quantised(node) for node, _ in islice(value.uses, _MOST_VALUES_FOLLOWED)):
        return False
    if constant.size > _SMALL:
        return not _reaches_sensitive_op(value, through_a_product=False)
    numbers = constant.read()
    if (half := as_half(numbers)) is None:
        return False
    if not (error := np.abs(half - numbers)).any():
        return True
    if constant.size <= _TINY or error.max() > _MOST_ABSOLUTE_ERROR or _reaches_sensitive_op(value):
        return False
    # In a sum of products a tiny element hardly counts. Elsewhere it may be a variance or a divisor.
    alone = any(isinstance(node.op, Elementwise) or node.kind == "BatchNormalization" for node in value.consumers)
    return not alone or bool(np.all(error <= _MOST_RELATIVE_ERROR * np.abs(numbers)))


def precision_note(kept: int) -> str:
    """For the summary, given how many compressible constants were not compressed."""
    exceptions = f" {kept} {'constant stays' if kept == 1 else 'constants stay'} FP32, for accuracy." if kept else ""
    return f"Weights are stored as FP16.{exceptions}"


def _is_sensitive(op: Op) -> bool:
    """A target's own variant of an op is a subclass of it."""
    return any(base.__name__ in _SENSITIVE for base in type(op).__mro__)


def _reads_quantised(node: Operation, steps: int = 3) -> bool:
    """Whether a node is part of a dequantisation, whose scales runtimes recognise only as they are."""
    if node.kind in ("Cast", "DequantizeLinear"):
        return node.operands[0].dtype.name in ("int4", "uint4", "int8", "uint8")
    passes_on = steps and node.kind in ("Mul", "Sub")
    return bool(passes_on) and any(_reads_quantised(value.producer, steps - 1) for value in node.operands)


def _reaches_sensitive_op(constant: Value, *, through_a_product: bool = True) -> bool:
    """Follows the constant a short way through ops that pass an error on. Frequencies meet positions in a MatMul."""
    pending = deque([(constant, through_a_product)])
    for _ in range(_MOST_VALUES_FOLLOWED):
        if not pending:
            break
        value, product_allowed = pending.popleft()
        for node, _ in islice(value.uses, _MOST_VALUES_FOLLOWED):
            if _is_sensitive(node.op) or (node.kind == "Cast" and not is_float(node.output.dtype)):
                return True
            is_product = product_allowed and ("MatMul" in node.kind or node.kind in ("Gemm", "Einsum"))
            if (is_product or isinstance(node.op, Elementwise | Movement)) and is_float(node.output.dtype):
                pending.append((node.output, product_allowed and not is_product))
    return False
