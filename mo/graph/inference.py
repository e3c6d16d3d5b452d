"""Finds the output types of an op, and with them whatever elements are known before the model runs."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.graph.constants import Array, Constant
from mo.graph.dims import Expr, highest, lowest
from mo.graph.op import Op, check_operand_count
from mo.graph.types import MOST_SYMBOLIC_ELEMENTS, UNKNOWN, TensorType
from mo.utils.error import NotKnown, ShapeError

# A result up to this many elements costs less as a constant than as a node, so it is computed at once.
SMALL = 1024
_MOST_ELEMENTS_READ_AT_ONCE = 1 << 20
MOST_RANK = 64


def as_tuple(result: Any) -> tuple[Any, ...]:
    return tuple(result) if isinstance(result, tuple | list) else (result,)


def infer(op: Op, inputs: Sequence[TensorType | None]) -> TensorType | tuple[TensorType, ...]:
    """The output types, a tuple if the op gives one. An output that turns out constant has `constant` set."""
    _require_one_dtype(op, inputs)
    try:
        inferred = op.infer(*inputs)
    except NotKnown:
        inferred = op.infer_unranked(*inputs)
    except (TypeError, AttributeError):
        check_operand_count(inputs, inspect.getfullargspec(op.infer))
        raise
    types = tuple(map(_checked, as_tuple(inferred)))
    if op.foldable and not op.random:
        types = _empty(types) or _evaluated(op, inputs, types) or _propagated(op, inputs, types) or types
    return types if isinstance(inferred, tuple) else types[0]


def evaluate(op: Op, arrays: Sequence[Array | None], types: Sequence[TensorType]) -> list[Array]:
    """The op's results, in the element types that were inferred."""
    with np.errstate(all="ignore"):
        results = as_tuple(op.evaluate(*arrays))
        return [np.asarray(x, None if type.dtype == UNKNOWN else type.dtype) for x, type in zip(results, types)]


def is_computable(op: Op, inputs: Sequence[TensorType | None]) -> bool:
    """Whether the op's results could be worked out during conversion."""
    constant = all(tensor is None or tensor.constant is not None for tensor in inputs)
    return constant and op.foldable and not op.random and hasattr(op, "evaluate")


def _require_one_dtype(op: Op, inputs: Sequence[TensorType | None]) -> None:
    if not op.same_dtype or len(inputs) < 2:
        return
    dtypes = {tensor.dtype for port, tensor in enumerate(inputs) if tensor and port in op.same_dtype}
    if len(dtypes) > 1 and len(dtypes := dtypes - {UNKNOWN}) > 1:
        raise ShapeError(f"its operands mix the element types {' and '.join(sorted(map(str, dtypes)))}")


def _checked(type: TensorType) -> TensorType:
    if type.dims and (len(type.dims) > MOST_RANK or min(map(highest, type.dims)) < 0):
        raise ShapeError(f"its result would have the impossible shape {type}")
    return type.without_elements()


def _empty(types: Sequence[TensorType]) -> tuple[TensorType, ...]:
    """A result without elements is a constant whatever the operands, and runtimes mishandle ops that give one."""
    if all(type.dims and 0 in type.dims and type.is_static and type.dtype != UNKNOWN for type in types):
        return tuple(TensorType.holding(np.zeros(type.static_shape, type.dtype)) for type in types)
    return ()


def _evaluated(op: Op, inputs: Sequence[TensorType | None], types: Sequence[TensorType]) -> tuple[TensorType, ...]:
    if not is_computable(op, inputs):
        return ()
    constants = [tensor.constant if tensor else None for tensor in inputs]
    read = sum(constant.size for constant in constants if constant)
    # With constant operands, a size is unknown only where it depends on their values, and then they bound it.
    if read > _MOST_ELEMENTS_READ_AT_ONCE or any(type.is_static and highest(type.size) > SMALL for type in types):
        return ()
    results = evaluate(op, [constant.read() if constant else None for constant in constants], types)
    return tuple(TensorType.of(Constant.of(result.copy())) for result in results)


def _propagated(op: Op, inputs: Sequence[TensorType | None], types: Sequence[TensorType]) -> tuple[TensorType, ...]:
    if not op.symbolic or not all(map(_could_be_a_shape, types)):
        return ()
    elements = op.propagate(*inputs)
    return () if elements is None else tuple(map(_with_elements, types, as_tuple(elements)))


def _could_be_a_shape(type: TensorType) -> bool:
    return type.dtype.kind in "iub" and type.is_static and highest(type.size) <= MOST_SYMBOLIC_ELEMENTS


def _with_elements(type: TensorType, elements: Array) -> TensorType:
    elements = np.asarray(elements, object).reshape(type.static_shape)
    if type.dtype.kind != "b":
        limits = np.iinfo(type.dtype)
        if any(lowest(element) > limits.max or highest(element) < limits.min for element in elements.flat):
            return type  # it wraps around at run time
    if any(isinstance(element, Expr) for element in elements.flat):
        return TensorType(type.dtype, type.dims, symbols=elements)
    return TensorType.of(Constant.of(np.array(elements.tolist()).reshape(elements.shape).astype(type.dtype)))
