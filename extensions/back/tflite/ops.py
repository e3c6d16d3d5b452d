"""Ops that only TFLite has, and forms of others in which it takes them. Lowering produces them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mo.opset import Binary, Cast, Expand, Gather, MatMul, Movement, NonMaxSuppression, NonZero, Pad, Slice
from mo.plugin import FLOAT32, INT32, Array, Graph, Op, TensorType
from mo.toolkit import Order, Scaling, interpret, inverse, permuted

# A depthwise filter has its output channels last, where another has them first.
DEPTHWISE_ORDER = (1, 2, 3, 0)


def to_channels_last(rank: int) -> Order:
    return (0, *range(2, rank), 1)


def _transposed(x: TensorType, order: Sequence[int]) -> TensorType:
    return x.with_shape(permuted(x.shape, order))


class ChannelsLast(Op):
    """A layer on a tensor whose channels come last. Its weights, if any, are transposed by `filter_order`."""

    layer: Op
    filter_order: Order = ()
    standard = False
    reads_weights = True

    def infer(self, x: TensorType, *others: Any) -> TensorType:
        order, operands = to_channels_last(x.rank), list(others[: self._taken])
        if self.filter_order:
            operands[0] = _transposed(others[0], inverse(self.filter_order))
        return _transposed(self.layer.infer(_transposed(x, inverse(order)), *operands), order)

    def evaluate(self, x: Array, *others: Any) -> Any:
        order, operands = to_channels_last(x.ndim), list(others[: self._taken])
        if self.filter_order:
            operands[0] = others[0].transpose(inverse(self.filter_order))
        return self.layer.evaluate(x.transpose(inverse(order)), *operands).transpose(order)

    @property
    def _taken(self) -> int | None:
        """After its weights and its bias, a transposed convolution has the shape of its result."""
        return 2 if self.filter_order else None


class FullyConnected(Op):
    """`x @ weights.T + bias`, at any rank."""

    standard = False
    multiplies_matrices = True
    reads_weights = True

    def infer(self, x: TensorType, weights: TensorType, bias: TensorType) -> TensorType:
        return MatMul().infer(x, _transposed(weights, (1, 0)))

    def evaluate(self, x: Array, weights: Array, bias: Array) -> Any:
        return x @ weights.T + bias


class Activated(Op):
    """A layer with a fused activation."""

    layer: Op
    low: float
    high: float
    standard = False

    def infer(self, *inputs: Any) -> Any:
        return self.layer.infer(*inputs)

    def evaluate(self, *operands: Any) -> Any:
        return self.layer.evaluate(*operands).clip(self.low, self.high)


class Quantized(Op):
    """A layer between integers. An operand without a scaling is one that is no real number."""

    layer: Op
    operands: tuple[Scaling | None, ...]
    result: Scaling
    standard = False
    foldable = False
    quantises = True

    def infer(self, *inputs: Any) -> Any:
        types = self.layer.infer(*(x.with_dtype(FLOAT32) if by else x for x, by in zip(inputs, self.operands)))
        return tuple(y.with_dtype(self.result.dtype) for y in (types if isinstance(types, tuple) else [types]))

    def evaluate(self, *operands: Any) -> Any:
        results = self.layer.evaluate(*(by.dequantized(x) if by else x for x, by in zip(operands, self.operands)))
        return tuple(map(self.result.quantized, results if isinstance(results, tuple) else [results]))


class Hybrid(Op):
    """FullyConnected with integer weights. The runtime rounds each row of the input to 8 bits as it runs."""

    weights: Scaling
    standard = False
    foldable = False

    def infer(self, x: TensorType, weights: TensorType, bias: TensorType) -> TensorType:
        return FullyConnected().infer(x, weights.with_dtype(FLOAT32), bias)

    def evaluate(self, x: Array, weights: Array, bias: Array) -> Any:
        return FullyConnected().evaluate(x, self.weights.dequantized(weights), bias)


class CastBack(Cast):
    """Returns to the type that an op was meant to compute in. The next op may undo it, rounding and all."""

    standard = False


class InWords(Op):
    """An op whose sizes or indices come as int32."""

    op: Op
    standard = False
    symbolic = (0,)

    def infer(self, *inputs: TensorType) -> Any:
        *values, indices = types if isinstance(types := self.op.infer(*inputs), tuple) else [types]
        return (*values, indices.with_dtype(INT32))

    def evaluate(self, *operands: Array) -> Any:
        return self.op.evaluate(*operands)

    def propagate(self, *inputs: Any) -> Any:
        return self.op.propagate(*inputs) if self.op.symbolic else None


class GatherFromStart(Gather):
    """No index is negative."""

    standard = False


class StridedSlice(Slice):
    """It has a start, an end and a step for every axis, within int32. No backward slice starts before its axis."""

    standard = False


class PadByRows(Movement):
    """The amounts are a row of two for each axis, and none is negative. A reflection is shorter than its axis."""

    mode: str = "constant"
    standard = False
    same_dtype = (0, 2)

    def infer(self, x: TensorType, amounts: TensorType, fill: TensorType | None = None) -> TensorType:
        sizes = amounts.elements
        return x.with_shape(size + before + after for size, before, after in zip(x.shape, sizes[::2], sizes[1::2]))

    def evaluate(self, x: Array, amounts: Array, fill: Array | None = None) -> Any:
        return Pad(mode=self.mode).evaluate(x, amounts.T.reshape(-1), fill)


class BroadcastTo(Expand):
    """Its shape is that of the result."""

    standard = False


class Count(Movement):
    """The int32 numbers from 0 up to a scalar that is not negative."""

    standard = False

    def infer(self, count: TensorType) -> TensorType:
        return TensorType(INT32, count.as_shape)

    def evaluate(self, count: Array) -> Array:
        return np.arange(int(count))


class Coordinates(Movement):
    """A row for each true element, with its position."""

    standard = False
    is_discontinuous = True

    def infer(self, x: TensorType) -> TensorType:
        return _transposed(NonZero().infer(x), (1, 0))

    def evaluate(self, x: Array) -> Array:
        return np.argwhere(x)


class CombineRows(Op):
    """For each of `count` numbers, the rows that bear it, combined by `reduction`. Every number has a row."""

    reduction: str
    standard = False

    def infer(self, rows: TensorType, numbers: TensorType, count: TensorType) -> TensorType:
        return rows.with_shape((*count.as_shape, *rows.shape[1:]))

    def evaluate(self, rows: Array, numbers: Array, count: Array) -> Any:
        combine = {"add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum}[self.reduction]
        order = np.argsort(numbers, kind="stable")
        return combine.reduceat(rows[order], np.searchsorted(numbers[order], np.arange(int(count))))


class Atan2(Binary):
    """The angle of a point, given as y and then x, both of one shape."""

    standard = False
    takes_only_floats = True
    evaluate = np.arctan2


class Draw(Op):
    """Random numbers from 0 up to 1, of the given shape."""

    seed: int
    standard = False
    random = True

    def infer(self, shape: TensorType) -> TensorType:
        return TensorType(FLOAT32, shape.as_shape)


class SuppressBoxes(Op):
    """Suppression within one list of boxes, which also drops a box whose overlap equals the threshold.

    Operands: boxes, scores, the most to pick, the overlap threshold, and a score to exceed. The results are the
    indices, filled up to that most, and their count.
    """

    standard = False
    foldable = False
    is_discontinuous = True

    def infer(self, boxes: TensorType, scores: TensorType, most: TensorType, *_: TensorType) -> tuple[TensorType, ...]:
        return TensorType(INT32, most.as_shape), TensorType(INT32, ())

    def evaluate(self, boxes: Array, scores: Array, most: Array, overlap: Array, least: Array) -> tuple[Any, ...]:
        picked = NonMaxSuppression().evaluate(boxes[None], scores[None, None], most, np.nextafter(overlap, -1), least)
        return np.pad(picked[:, 2], (0, int(most) - len(picked))), len(picked)


class While(Op):
    """Replaces its operands by the results of `body` for as long as `condition` holds for them."""

    condition: Graph
    body: Graph
    body_names = ("condition", "body")
    standard = False
    foldable = False
    reads_weights = True

    def infer(self, *inputs: TensorType) -> tuple[TensorType, ...]:
        return tuple(x.type for x in self.body.inputs)

    def evaluate(self, *operands: Array) -> tuple[Array, ...]:
        state = list(operands)
        while interpret(self.condition, state)[0]:
            state = interpret(self.body, state)
        return tuple(state)
