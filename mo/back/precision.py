"""The one policy for storing weights: it decides, constant by constant, whether FP16 holds it well enough."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from mo.back.half import as_half
from mo.back.weights import Span, WeightFile
from mo.graph.constants import Constant
from mo.graph.dims import highest
from mo.graph.graph import Graph
from mo.graph.journal import Journal
from mo.graph.operation import Operation, Value
from mo.graph.types import FLOAT16, FLOAT32, FLOAT64, DType, is_float
from mo.opset import BatchNormalization, Cast, DequantizeLinear, Elementwise, Movement, Mul, Sub
from mo.toolkit.walks import walk

# Up to this size a constant is checked element by element. On large weights that would triple the time.
_SMALL = 1 << 16
# Up to this size there is nothing to gain, and the constant is likely a scale, a bound or an epsilon.
_TINY = 8
_MOST_ABSOLUTE_ERROR = 1e-2
_MOST_RELATIVE_ERROR = 1e-3

_MOST_VALUES_FOLLOWED = 24


class WeightPolicy:
    """Each writer asks it about every weight that its format could store as FP16, and at the end calls `report`."""

    def __init__(self, *, half: bool) -> None:
        self.half = half
        self._kept_wide: set[Value] = set()

    @classmethod
    def of(cls, graph: Graph) -> WeightPolicy:
        return cls(half=bool(graph.context.options.compress_to_fp16))

    def store(self, file: WeightFile, value: Value, constant: Constant | None = None) -> Span:
        """Writes a constant's numbers, or the same in another arrangement. The span has the type that was chosen."""
        span = file.store(constant or value.producer.op.constant, half=self.half and may_be_half(value))
        self._count(value, span.dtype)
        return span

    def stored_dtype(self, value: Value) -> DType:
        """The same choice for a format that must know it beforehand. That reads the numbers once more."""
        chunks = value.producer.op.constant.chunks()
        halved = self.half and may_be_half(value) and all(as_half(chunk) is not None for chunk in chunks)
        self._count(value, dtype := FLOAT16 if halved else value.dtype)
        return dtype

    def report(self, journal: Journal) -> None:
        kept = len(self._kept_wide)
        exceptions = (
            f" {kept} {'constant stays' if kept == 1 else 'constants stay'} FP32, for accuracy." if kept else ""
        )
        if self.half:
            journal.note(f"Weights are stored as FP16.{exceptions}")

    def _count(self, value: Value, stored: DType) -> None:
        if stored != FLOAT16 and _is_compressible(value):
            self._kept_wide.add(value)


def _is_compressible(value: Value) -> bool:
    return value.dtype in (FLOAT32, FLOAT64) and highest(value.type.size) > _TINY


def may_be_half(value: Value) -> bool:
    """What can be said before reading a large constant. `as_half` has the last word."""
    constant = value.type.constant
    if constant is None or not _is_compressible(value):
        return value.dtype == FLOAT16
    if any(_reads_quantised(node) for node, _ in islice(value.uses, _MOST_VALUES_FOLLOWED)):
        return False
    if constant.size > _SMALL:
        return not _reaches_sensitive_op(value, through_a_product=False)
    numbers = constant.read()
    if (half := as_half(numbers)) is None:
        return False
    if not (error := np.abs(half - numbers)).any():
        return True
    if error.max() > _MOST_ABSOLUTE_ERROR or _reaches_sensitive_op(value):
        return False
    # In a sum of products a tiny element hardly counts. Elsewhere it may be a variance or a divisor.
    alone = any(isinstance(node.op, Elementwise | BatchNormalization) for node in value.consumers)
    return not alone or bool(np.all(error <= _MOST_RELATIVE_ERROR * np.abs(numbers)))


def _reads_quantised(node: Operation, steps: int = 3) -> bool:
    """Whether a node is part of a dequantisation, whose scales runtimes recognise only as they are."""
    if isinstance(node.op, Cast | DequantizeLinear):
        return node.operands[0].dtype.name in ("int4", "uint4", "int8", "uint8")
    passes_on = steps and isinstance(node.op, Mul | Sub)
    return bool(passes_on) and any(_reads_quantised(value.producer, steps - 1) for value in node.operands)


def _reaches_sensitive_op(constant: Value, *, through_a_product: bool = True) -> bool:
    """Follows the constant a short way through ops that pass an error on. Frequencies meet positions in a MatMul."""

    def readers(value: Value) -> list[Operation]:
        return [node for node, _ in islice(value.uses, _MOST_VALUES_FOLLOWED)]

    def onward(reached: tuple[Value, bool]) -> Iterator[tuple[Value, bool]]:
        value, product_allowed = reached
        for node in readers(value):
            is_product = product_allowed and node.op.multiplies_matrices
            if (is_product or isinstance(node.op, Elementwise | Movement)) and is_float(node.output.dtype):
                yield node.output, product_allowed and not is_product

    reached = walk([(constant, through_a_product)], onward, _MOST_VALUES_FOLLOWED)
    return any(node.op.magnifies_errors for value, _ in reached for node in readers(value))
