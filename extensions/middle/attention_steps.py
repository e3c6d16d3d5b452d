"""Reads what happens to the scores between the two products of an attention."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from mo.opset import Add, Cast, Div, Elementwise, IsNaN, MatMul, Movement, Mul, Reshaping, Softmax, Sub, Tanh, Where
from mo.plugin import FLOAT32, Operation, Unsupported, Value
from mo.toolkit import fill_of, is_float, is_scalar, number, walk

_MOST_STEPS_BACK = 48
_MOST_STEPS_TO_SOFTMAX = 8
# Scores are taken to be much smaller than these, so that adding one hides a key as well as putting it in its place.
_HIDING, _HIDING_IN_16_BITS = -1e8, -6e4


class Step(NamedTuple):
    """A node, and the operand by which the scores reach it."""

    node: Operation
    scores: Value

    @property
    def other(self) -> Value:
        a, b = self.node.operands[-2:]
        return b if a is self.scores else a


def path_to_scores(shares: Value) -> list[Step] | None:
    """From the product of two computed tensors, through one softmax, to `shares`."""
    if (last := _path_back(shares, Softmax, _MOST_STEPS_TO_SOFTMAX)) is None:
        return None
    softmax = (last[0].scores if last else shares).producer
    [scores] = softmax.operands
    first = _path_back(scores, MatMul, _MOST_STEPS_BACK)
    return None if first is None else [*first, Step(softmax, scores), *last]


def _path_back(end: Value, goal: type[Softmax | MatMul], most: int) -> list[Step] | None:
    readers: dict[Value, Operation] = {}

    def before(x: Value) -> list[Value]:
        node = x.producer
        passes_on = isinstance(node.op, Elementwise | Movement) or node.op.quantises or node.kind == "DequantizeLinear"
        operands = [each for each in node.operands if passes_on and is_computed(each)]
        readers.update({each: node for each in operands if each not in readers})
        return operands

    for x in walk([end], before, most):
        if isinstance(x.producer.op, goal) and all(map(is_computed, x.producer.operands)):
            path = []
            while x is not end:
                path.append(Step(readers[x], x))
                x = next(y for y in readers[x].outputs if y is end or y in readers)
            return path
    return None


def is_computed(x: Value) -> bool:
    """Whether it is no constant or weight, and no mask of truth values."""
    is_weight = x.is_constant or (bool(x.producer.inputs) and all(each.is_constant for each in x.producer.operands))
    return not is_weight and (is_float(x.dtype) or x.producer.op.quantises)


def factor_of(step: Step) -> float | None:
    """The positive number by which a step multiplies."""
    op = step.node.op
    if not isinstance(op, Mul | Div) or not is_scalar(step.other) or not 0 < number(step.other) < math.inf:
        return None
    if isinstance(op, Mul):
        return number(step.other)
    return 1 / number(step.other) if step.scores is step.node.operands[0] else None


class Scores:
    """The steps as `softcap(product * scale)`, the `masking` steps after that, and what follows the softmax."""

    def __init__(self, path: Sequence[Step]) -> None:
        """Raises `Unsupported` with the reason why they are not that."""
        self.scale, self.softcap = 1.0, 0.0
        self.masking: list[Step] = []
        self.is_guarded = self.widens = False
        place = next(index for index, step in enumerate(path) if isinstance(step.node.op, Softmax))
        before, softmax, after = list(path[:place]), path[place], list(path[place + 1 :])
        if softmax.node.op.axis not in (-1, softmax.scores.rank - 1):
            raise Unsupported("its softmax is not over the keys")
        if before and after and _widens(before[-1]) and isinstance(after[0].node.op, Cast):
            self.widens = after[0].node.output.dtype == before[-1].scores.dtype
            before, after = (before[:-1], after[1:]) if self.widens else (before, after)
        for step in before:
            self._read(step)
        for step in after:
            self.is_guarded |= _is_guard(step)
            if not (_is_guard(step) or _regroups(step)):
                raise _obstacle(step, "softmax and the values")
        for step in path:
            if any(reader is not step.node and not _checks(reader, step) for reader in step.scores.consumers):
                raise Unsupported(f"'{step.scores.name}' has another consumer")

    def _read(self, step: Step) -> None:
        op, factor = step.node.op, factor_of(step)
        if factor is not None:
            self.scale, self.softcap = self.scale * factor, self.softcap * factor
            self.masking += [step] if self.masking else []
        elif isinstance(op, Tanh) and not (self.masking or self.softcap):
            self.softcap = 1.0
        elif isinstance(op, Add) or (isinstance(op, Sub) and step.scores is step.node.operands[0]):
            self.masking.append(step)
        elif isinstance(op, Where):
            hiding = _HIDING if step.scores.dtype.itemsize >= 4 else _HIDING_IN_16_BITS
            if (fill := fill_of(step.other)) is None or not fill <= hiding:
                raise Unsupported(f"its mask does not put a constant of {hiding:g} or less in place of the scores")
            self.masking.append(step)
        elif not _regroups(step):
            raise _obstacle(step, "scores and the softmax")
        if step.node.operands.count(step.scores) > 1:
            raise _obstacle(step, "scores and the softmax")


def _obstacle(step: Step, between: str) -> Unsupported:
    return Unsupported(f"'{step.node.origin}' ({step.node.kind}) lies between the {between}")


def _regroups(step: Step) -> bool:
    """A reshape of the batch and the heads alone."""
    return isinstance(step.node.op, Reshaping) and step.node.output.shape[-2:] == step.scores.shape[-2:]


def _widens(step: Step) -> bool:
    return isinstance(step.node.op, Cast) and step.node.op.to == FLOAT32 and step.scores.dtype.itemsize < 4


def _is_guard(step: Step) -> bool:
    """where(isnan(shares), 0, shares)"""
    if not isinstance(step.node.op, Where):
        return False
    condition, zero, shares = step.node.operands
    is_check = isinstance(condition.producer.op, IsNaN) and condition.producer.operands == [shares]
    return is_check and shares is step.scores and fill_of(zero) == 0 and step.node.output.shape == shares.shape


def _checks(reader: Operation, step: Step) -> bool:
    return _is_guard(step) and reader.output.consumers == [step.node]
