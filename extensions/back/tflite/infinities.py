"""The plain kernels of arithmetic turn an infinity into the largest float, which a test for one would miss."""

import numpy as np

from mo.opset import Abs, Add, Cast, Div, Equal, IsInf, Max, Min, Movement, Mul, Neg, ReduceMax, ReduceMin, Sub, Where
from mo.plugin import FLOAT32, BackReplacementPattern, Builder, Graph, Operation, Value, rewrite, rule
from mo.toolkit import holds_floats, is_scalar, number, reach_infinity, walk

_LARGEST = np.finfo(FLOAT32).max
_MOST_NODES_FOLLOWED = 32
_ARITHMETIC = (Add, Sub, Mul, Div)
_PASSING_ON = (*_ARITHMETIC, Abs, Cast, Max, Min, Movement, Neg, ReduceMax, ReduceMin, Where)


class KeepInfinities(BackReplacementPattern):
    """Restores the infinities that a test for them must see."""

    required = True

    def find_and_replace_pattern(self, graph: Graph) -> None:
        tests = filter(_looks_for_infinity, graph.operations.values())
        watched = {node for test in tests for node in walk(_sources(test), _step_back, _MOST_NODES_FOLLOWED)}

        @rule(*_ARITHMETIC)
        def restore_infinity(g: Builder, node: Operation) -> Value | None:
            return _unclamped(g, node) if node in watched and node.output.dtype.itemsize >= FLOAT32.itemsize else None

        rewrite(graph, [restore_infinity, reach_infinity])


def _looks_for_infinity(node: Operation) -> bool:
    if isinstance(node.op, Equal):
        return any(holds_floats(x) and is_scalar(x) and np.isinf(number(x)) for x in node.operands)
    return isinstance(node.op, IsInf)


def _sources(node: Operation) -> list[Operation]:
    return [x.producer for x in node.operands if holds_floats(x)]


def _step_back(node: Operation) -> list[Operation]:
    return _sources(node) if isinstance(node.op, _PASSING_ON) else []


def _unclamped(g: Builder, node: Operation) -> Value:
    """Masks hold the lowest float too, so a result at the limit need not have overflowed."""
    a, b = node.operands
    y = g.apply(node.op, a, b)
    if isinstance(node.op, Add | Sub):
        overflows = g.Greater(g.Abs(g.apply(node.op, g.Mul(a, 0.25), g.Mul(b, 0.25))), _LARGEST / 4)
    else:
        was_at_limit = g.Or(g.Equal(g.Abs(a), _LARGEST), g.Equal(g.Abs(b), _LARGEST))
        overflows = g.And(g.GreaterOrEqual(g.Abs(y), _LARGEST), g.Not(was_at_limit))
    return g.Where(overflows, g.Where(g.Greater(y, 0), g.const(np.inf, y.dtype), -np.inf), y)
