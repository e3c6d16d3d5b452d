"""Keeps the runtime from changing the last bit of what a comparison, a rounding or an index reads.

It divides by multiplying with the reciprocal, which makes floor(41 / 41) give 0. It also multiplies constants out, and
fuses a product with the sum after it. Its remainder loses as many bits as the quotient has.
"""

import math

import numpy as np

from mo.opset import HALF_BITS, Add, Cast, Ceil, Div, Floor, Mul, Round, Shape, Sub, division_rest, halves, upper_half
from mo.plugin import FLOAT32, BackReplacementPattern, Builder, Graph, Operation, Value
from mo.toolkit import Editor, feeds_jump, is_float, is_scalar

from .tensor_ops import Copy, FiniteMod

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
        for node in editor.sweep():
            if isinstance(node.op, FiniteMod) and not _is_power_of_two(node.operands[1]):
                g = editor.builder(node)
                editor.commit("take_exact_remainder", g, node, _remainder(g, node.op, *node.operands))


def _reproducible(graph: Graph) -> set[Operation]:
    """The nodes whose results are the same on every runtime. Behind any other, a near tie is open in any case."""
    found: set[Operation] = set()
    for node in graph.ordered():
        passes_on = node.op.is_reproducible and all(x.producer in found for x in node.operands)
        if passes_on or not node.operands or isinstance(node.op, Shape):
            found.add(node)
    return found


def _is_inexact_division(node: Operation) -> bool:
    return isinstance(node.op, Div) and not _is_power_of_two(node.operands[1])


def _is_power_of_two(x: Value) -> bool:
    return x.is_constant and x.type.size == 1 and abs(math.frexp(x.array.item())[0]) == 0.5


def _is_rounded(division: Operation) -> bool:
    """Rounding after a constant divisor is left alone: that is every layer of a quantised model."""
    roundings = (Floor, Ceil) if division.operands[1].is_constant else (Floor, Ceil, Round)
    ops = (reader.op for reader in division.output.consumers)
    return any(isinstance(op, roundings) or (isinstance(op, Cast) and op.to.kind in "iu") for op in ops)


def _set_apart(g: Builder, a: Value, b: Value) -> list[Value]:
    """The operands for a long run of arithmetic, in a form for which the runtime does not run out of registers.

    An added axis keeps the run from being fused with its neighbours. And both are enlarged to the result's shape, since
    whatever follows from a broadcast operand alone would hold a register throughout.
    """
    wide_a, wide_b = (g.Unsqueeze(g.cast(x, FLOAT32), [0]) for x in (a, b))
    either = g.Less(wide_a, wide_b)
    return [x if x.shape == either.shape or is_scalar(x) else g.Where(either, x, x) for x in (wide_a, wide_b)]


def _quotient(g: Builder, a: Value, b: Value) -> Value:
    """The runtime's own quotient, plus what its remainder gives."""
    wide_a, wide_b = _set_apart(g, a, b)
    inverse = g.Reciprocal(wide_b)
    rough = g.Mul(wide_a, inverse)
    refined = g.Add(rough, g.Mul(division_rest(g, wide_a, wide_b, rough), inverse))
    return g.cast(g.Squeeze(g.Where(g.Less(g.Abs(refined), np.inf), refined, rough), [0]), a.dtype)


def _remainder(g: Builder, op: FiniteMod, a: Value, b: Value) -> Value:
    """Long division, in digits so short that their products with the divisor are exact."""
    dividend, divisor = _set_apart(g, a, b)
    rest, size = g.Abs(dividend), g.Abs(divisor)
    inverse, parts = g.Reciprocal(size), halves(g, size)
    for _ in range(math.ceil(np.finfo(FLOAT32).maxexp / (HALF_BITS - 1))):
        digit = g.Round(upper_half(g, g.Mul(rest, inverse)))
        for part in parts:
            rest = g.Sub(rest, g.Mul(digit, part))
    rest = g.Squeeze(g.apply(FiniteMod(), rest, size), [0])
    rest = g.Where(g.Less(a, 0), g.Neg(rest), rest)
    if not op.fmod:
        wide_b = g.cast(b, FLOAT32)
        rest = g.Where(g.Less(g.Mul(g.Sign(rest), wide_b), 0), g.Add(rest, wide_b), rest)
    return g.cast(rest, a.dtype)
