"""Sums of products in Einstein's notation."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import Dim, broadcast, product
from mo.graph.op import EVERY_OPERAND, Cost, Op
from mo.graph.operation import Value
from mo.graph.types import TensorType
from mo.opset.bases import positions
from mo.utils.error import ShapeError

_TERM = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")
# The axes under an ellipsis get labels from here on, which no equation can hold.
_FIRST_SPARE_LABEL = 0x100


class Einsum(Op):
    """Multiplies along the axes that share a letter, and sums over those that the result lacks."""

    equation: str
    same_dtype = EVERY_OPERAND
    foldable = False  # small operands and a small result do not bound its work
    reads_weights = True
    multiplies_matrices = True

    def labels(self, ranks: Sequence[int]) -> tuple[list[str], str]:
        """One label for each axis of each operand, and of the result."""
        left, arrow, right = self.equation.replace(" ", "").partition("->")
        terms = left.split(",")
        if len(terms) != len(ranks) or not all(map(_TERM.fullmatch, [*terms, right])):
            raise ShapeError(f"'{self.equation}' is no equation for {len(ranks)} operands")
        hidden = [max(rank - len(term) + 3, 0) if "..." in term else 0 for term, rank in zip(terms, ranks)]
        spare = "".join(chr(_FIRST_SPARE_LABEL + axis) for axis in range(max(hidden)))
        operands = [term.replace("...", spare[len(spare) - count :]) for term, count in zip(terms, hidden)]
        if not arrow:
            right = "..." + "".join(sorted(label for label, n in Counter(left).items() if n == 1 and label.isalpha()))
        result = right.replace("...", spare)
        if list(map(len, operands)) != list(ranks) or len(set(result) & set("".join(operands))) != len(result):
            raise ShapeError(f"'{self.equation}' does not fit operands of ranks {list(ranks)}")
        return operands, result

    def infer(self, *inputs: TensorType) -> TensorType:
        operands, result = self.labels([x.rank for x in inputs])
        sizes = _sizes(operands, inputs)
        return inputs[0].with_shape(sizes[label] for label in result)

    def evaluate(self, *inputs: Array) -> Any:
        operands, result = self.labels([x.ndim for x in inputs])
        numbers = {label: number for number, label in enumerate(dict.fromkeys("".join(operands)))}
        arguments = [item for x, labels in zip(inputs, operands) for item in (x, [numbers[label] for label in labels])]
        return np.einsum(*arguments, [numbers[label] for label in result], optimize=len(inputs) > 1)

    def cost(self, *inputs: TensorType) -> Cost:
        """Operands are contracted from left to right. A step that sums over nothing is a plain product."""
        operands, result = self.labels([x.rank for x in inputs])
        sizes = _sizes(operands, inputs)
        macs: Dim = 0
        flops: Dim = inputs[0].size if len(inputs) == 1 and len(result) < len(operands[0]) else 0
        held = set(operands[0])
        for index in range(1, len(inputs)):
            later, other = set(result).union(*operands[index + 1 :]), set(operands[index])
            work = product(size for label, size in sizes.items() if label in held & other | (held | other) & later)
            macs, flops = (macs + work, flops) if held & other - later else (macs, flops + work)
            held = (held | other) & later
        return Cost(macs, flops)

    def label_axes(self, *inputs: TensorType) -> Axes:
        operands, result = self.labels([x.rank for x in inputs])
        diagonal = {label for labels in operands for label in labels if labels.count(label) > 1}
        return Axes(operands, [[None if label in diagonal else label for label in result]], broadcasts=True)

    def expand(self, g: Builder, *inputs: Value) -> Value:
        operands, result = self.labels([x.rank for x in inputs])
        factors = [_without_repeats(g, _Factor(x, labels)) for x, labels in zip(inputs, operands)]
        total = factors[0]
        for index in range(1, len(factors)):
            total = _contract(g, total, factors[index], result + "".join(operands[index + 1 :]))
        return total.summed(g, result).arranged(g, result)


def _sizes(operands: Sequence[str], inputs: Sequence[TensorType]) -> dict[str, Dim]:
    sizes: dict[str, Dim] = {}
    for labels, x in zip(operands, inputs):
        for label, dim in zip(labels, x.shape):
            [sizes[label]] = broadcast((sizes.get(label, 1),), (dim,))
    return sizes


class _Factor(NamedTuple):
    value: Value
    labels: str

    def summed(self, g: Builder, kept: str) -> _Factor:
        """Summed over every axis whose label is not kept."""
        axes = [axis for axis, label in enumerate(self.labels) if label not in kept]
        return _Factor(g.ReduceSum(self.value, axes, keepdims=0), _among(self.labels, kept)) if axes else self

    def arranged(self, g: Builder, labels: str) -> Value:
        """With its axes in this order, and one of size 1 for each label that it lacks."""
        order = [self.labels.index(label) for label in _among(labels, self.labels)]
        value = self.value if order == sorted(order) else g.Transpose(self.value, perm=order)
        missing = [axis for axis, label in enumerate(labels) if label not in self.labels]
        return g.Unsqueeze(value, missing) if missing else value

    def sizes(self, g: Builder, labels: str) -> list[Value]:
        return [g.dim(self.value, self.labels.index(label)) for label in labels]

    def matrices(self, g: Builder, batch: str, rows: str, columns: str) -> Value:
        value = self.arranged(g, batch + rows + columns)
        if len(rows) == len(columns) == 1:
            return value
        merged = (g.ReduceProd(g.vector(1, *self.sizes(g, labels))) for labels in (rows, columns))
        return g.Reshape(value, g.vector(*self.sizes(g, batch), *merged), allowzero=1)

    def size(self, label: str) -> Dim:
        return self.value.shape[self.labels.index(label)]


def _among(labels: str, others: str) -> str:
    return "".join(label for label in labels if label in others)


def _without(labels: str, others: str) -> str:
    return "".join(label for label in labels if label not in others)


def _without_repeats(g: Builder, x: _Factor) -> _Factor:
    """Takes the diagonal of the axes that share a label."""
    for axis in reversed(range(len(x.labels))):
        if (first := x.labels.index(x.labels[axis])) < axis:
            own, other = (positions(g, g.dim(x.value, axis), len(x.labels) - 1 - each) for each in (axis, first))
            diagonal = g.ReduceSum(g.Where(g.Equal(own, other), x.value, 0), [axis], keepdims=0)
            x = _Factor(diagonal, x.labels[:axis] + x.labels[axis + 1 :])
    return x


def _contract(g: Builder, a: _Factor, b: _Factor, kept: str) -> _Factor:
    """The product of two factors, summed over the labels that are not kept."""
    a, b = a.summed(g, kept + b.labels), b.summed(g, kept + a.labels)
    shared = _among(a.labels, b.labels)
    batch, inner = _among(shared, kept), _without(shared, kept)
    rows, columns = _without(a.labels, shared), _without(b.labels, shared)
    labels = batch + rows + columns
    if not inner:
        return _Factor(g.Mul(a.arranged(g, labels), b.arranged(g, labels)), labels)
    if any(a.size(label) != b.size(label) for label in inner):
        a, b = _stretched(g, a, b, inner), _stretched(g, b, a, inner)
    matrices = g.MatMul(a.matrices(g, batch, rows, inner), b.matrices(g, batch, inner, columns))
    if len(rows) == len(columns) == 1:
        return _Factor(matrices, labels)
    shape = g.vector(g.Shape(matrices, end=len(batch)), *a.sizes(g, rows), *b.sizes(g, columns))
    return _Factor(g.Reshape(matrices, shape, allowzero=1), labels)


def _stretched(g: Builder, x: _Factor, other: _Factor, labels: str) -> _Factor:
    """Broadcast against the other factor on these axes, which a matrix product would not do."""
    sizes = (other.sizes(g, label)[0] if label in labels else 1 for label in x.labels)
    return _Factor(g.Expand(x.value, g.vector(*sizes)), x.labels)
