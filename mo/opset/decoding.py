"""Turning a score per step and class into a sequence of labels."""

from __future__ import annotations

from itertools import groupby

import numpy as np

from mo.graph.axes import Axes
from mo.graph.builder import Builder
from mo.graph.constants import Array
from mo.graph.dims import agree, unknown_shape
from mo.graph.op import Cost, Op
from mo.graph.operation import Value
from mo.graph.types import INT64, TensorType
from mo.opset.bases import positions
from mo.utils.error import ShapeError


class CTCGreedyDecoder(Op):
    """The best class of each step, without the blanks.

    Operands: scores `[steps, N, classes]`, and each sequence's number of steps. The results are the labels as
    `[N, steps]`, filled up with -1, and for each sequence the negated sum of its best scores as `[N, 1]`.
    """

    # From the end if negative.
    blank: int = -1
    # Successive steps of one class give one label.
    merge_repeated: bool = True
    standard = False
    is_discontinuous = True

    def infer(self, scores: TensorType, lengths: TensorType) -> tuple[TensorType, TensorType]:
        if (scores.rank, lengths.rank) != (3, 1):
            raise ShapeError("it needs scores with three axes, and a vector of lengths")
        steps, batch, classes = scores.shape
        if isinstance(classes, int) and not -classes <= self.blank < classes:
            raise ShapeError(f"its blank {self.blank} is not among the {classes} classes")
        batch = agree(batch, lengths.shape[0], "there is not one length per sequence")
        return TensorType(INT64, (batch, steps)), scores.with_shape((batch, 1))

    def infer_unranked(self, scores: TensorType, lengths: TensorType) -> tuple[TensorType, TensorType]:
        return TensorType(INT64, unknown_shape(2)), scores.with_shape((*unknown_shape(1), 1))

    def evaluate(self, scores: Array, lengths: Array) -> tuple[Array, Array]:
        steps, batch, classes = scores.shape
        labels, costs = np.full((batch, steps), -1), np.zeros((batch, 1))
        for index, length in enumerate(lengths):
            best = scores[:length, index].argmax(1).tolist()
            merged = [label for label, _ in groupby(best)] if self.merge_repeated else best
            kept = [label for label in merged if label != self.blank % classes]
            labels[index, : len(kept)], costs[index] = kept, -scores[:length, index].max(1).sum()
        return labels, costs

    def cost(self, scores: TensorType, lengths: TensorType) -> Cost:
        return Cost(flops=scores.size)

    def label_axes(self, scores: TensorType, lengths: TensorType) -> Axes:
        return Axes(["tnc", "n"], [["n", None], ["n", None]])

    def expand(self, g: Builder, scores: Value, lengths: Value) -> tuple[Value, Value]:
        steps = g.dim(scores, 0)
        best = g.Transpose(g.ArgMax(scores, axis=2, keepdims=0))
        inside = g.Less(positions(g, steps), g.Unsqueeze(g.cast(lengths, INT64), [1]))
        blank = g.Add(g.dim(scores, 2), self.blank) if self.blank < 0 else self.blank
        kept = g.And(inside, g.Not(g.Equal(best, blank)))
        if self.merge_repeated:
            previous = g.Slice(g.Pad(best, [0, 1, 0, 0], -1), [0], [-1], [1])
            kept = g.And(kept, g.Not(g.Equal(best, previous)))
        # What is dropped goes to a column in front, which is cut off.
        places = g.Where(kept, g.CumSum(g.cast(kept, INT64), 1), 0)
        blanks = g.Expand(g.const(-1), g.vector(g.dim(best, 0), g.Add(steps, 1)))
        labels = g.Slice(g.ScatterElements(blanks, places, best, axis=1), [1], g.Add(steps, 1), [1])
        peaks = g.Where(inside, g.Transpose(g.ReduceMax(scores, [2], keepdims=0)), 0)
        return labels, g.Neg(g.ReduceSum(peaks, [1]))
