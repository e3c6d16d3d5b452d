"""Folds operations on large constants. The arithmetic waits until the result is written, and never inflates a file."""

import math
from collections.abc import Sequence
from functools import partial

from mo.graph.constants import Array, Constant
from mo.graph.inference import SMALL, evaluate, is_computable
from mo.graph.op import Op
from mo.graph.operation import Operation, Value
from mo.graph.types import TensorType

# Computing a fold takes several times its size in memory, so a larger one is left to the runtime.
MOST_FOLDED_BYTES = 256 << 20


def defer(op: Op, inputs: Sequence[TensorType | None], outputs: Sequence[TensorType]) -> list[Constant] | None:
    """The op's results as deferred constants, unless they cannot be computed or would outgrow the operands."""
    if not is_computable(op, inputs) or not all(type.is_static for type in outputs):
        return None
    sources = [tensor.constant for tensor in inputs if tensor and tensor.constant]
    if _bytes(outputs) > min(sum(source.nbytes for source in sources) + SMALL, MOST_FOLDED_BYTES):
        return None

    def compute(index: int, *arrays: Array) -> Array:
        present = iter(arrays)
        return evaluate(op, [next(present) if tensor else None for tensor in inputs], outputs)[index]

    return [
        Constant.deferred(type.dtype, type.static_shape, partial(compute, index), *sources)
        for index, type in enumerate(outputs)
    ]


def would_duplicate_weights(operation: Operation) -> bool:
    """Whether a large operand has to stay for other consumers, as a tied embedding does, beside its folded copy."""
    outputs = [value.type for value in operation.outputs]
    freed = sum(_bytes([value.type]) for value in set(operation.operands) if _folds_away(value))
    return _bytes(outputs) > freed + 4 * SMALL


def _folds_away(value: Value) -> bool:
    if len(value.uses) == 1:
        return True
    room = _bytes([value.type])
    for consumer, _ in value.uses:
        outputs = [output.type for output in consumer.outputs]
        if not is_computable(consumer.op, consumer.input_types) or not all(type.is_static for type in outputs):
            return False
        if (room := room - _bytes(outputs)) < 0:
            return False
    return True


def _bytes(types: Sequence[TensorType]) -> int:
    return sum(math.prod(type.static_shape) * type.dtype.itemsize for type in types)
