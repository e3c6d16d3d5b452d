"""Keeps the runtime from changing the last bit of what a comparison, a rounding or an index reads.

It divides by multiplying with the reciprocal, which makes floor(41 / 41) give 0. It also multiplies constants out, and
fuses a product with the sum after it.
"""

import math

import numpy as np

from mo.opset import Add, Cast, Ceil, Div, Floor, Mul, Round, Shape, Sub, division_rest
from mo.plugin import FLOAT32, BackReplacementPattern, Builder, Graph, Operation, Value
from mo.toolkit import Editor, feeds_jump, is_float

from .tensor_ops import Copy

_ARITHMETIC = (Add, Sub, Mul, Div)


class KeepArithmeticBeforeJumps(BackReplacementPattern):
    """Makes OpenVINO round each step as the source does, where a comparison, a rounding or an index follows."""

    def find_and_replace_pattern(self, graph: Graph) -> None:
        reproducible = _reproducible(graph)
        steps = [node for node in graph.ordered() if isinstance(node.op, _ARITHMETIC) and is_float(node.output.dtype)]
        kept = {node for node in steps if node in reproducible and feeds_jump(node.output)}
        divisions = {node for node in steps if _is_inexact_division(node) and (node in kept or _is_rounded(node))}
        fenced = {node for node in kept if any(isinstance(reader.op, _ARITHMETIC) for reader in node.output.consumers)}
        editor = Editor(graph)
        for node in steps:
            if node in divisions:
                g = editor.builder(node)
                editor.commit("divide_exactly", g, node, _quotient(g, *node.operands))
            elif node in fenced:
                g = editor.builder(node)
                y = g.apply(node.op, *node.operands)
                editor.commit("round_each_step", g, node, g.apply(Copy(), y))


def _reproducible(graph: Graph) -> set[Operation]:
    """The nodes whose results are the same on every runtime. Behind any other, a near tie is open in any case."""
    found: set[Operation] = set()
    for node in graph.ordered():
        passes_on = node.op.is_reproducible and all(x.producer in found for x in node.operands)
        if passes_on or not node.operands or isinstance(node.op, Shape):
            found.add(node)
    return found


def _is_inexact_division(node: Operation) -> bool:
    b = node.operands[1]
    by_power_of_two = b.is_constant and b.type.size == 1 and abs(math.frexp(b.array.item())[0]) == 0.5
    return isinstance(node.op, Div) and not by_power_of_two


def _is_rounded(division: Operation) -> bool:
    """Rounding after a constant divisor is left alone: that is every layer of a quantised model."""
    roundings = (Floor, Ceil) if division.operands[1].is_constant else (Floor, Ceil, Round)
    ops = (reader.op for reader in division.output.consumers)
    return any(isinstance(op, roundings) or (isinstance(op, Cast) and op.to.kind in "iu") for op in ops)


def _quotient(g: Builder, a: Value, b: Value) -> Value:
    """The runtime's own quotient, plus what its remainder gives.

    The added axis keeps it from being fused with its neighbours, for which the runtime can run out of registers.
    """
    wide_a, wide_b = (g.Unsqueeze(g.cast(x, FLOAT32), [0]) for x in (a, b))
    inverse = g.Reciprocal(wide_b)
    rough = g.Mul(wide_a, inverse)
    refined = g.Add(rough, g.Mul(division_rest(g, wide_a, wide_b, rough), inverse))
    return g.cast(g.Squeeze(g.Where(g.Less(g.Abs(refined), np.inf), refined, rough), [0]), a.dtype)
