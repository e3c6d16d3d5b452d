"""Leaves broadcasting to the ops that do it anyway."""

from mo.graph.builder import Builder
from mo.graph.dims import Expr, broadcast
from mo.graph.operation import Operation, Value
from mo.graph.patterns import Var, p
from mo.graph.rules import rule
from mo.opset.arithmetic import Add, Div, Max, Min, Mul, Sub
from mo.opset.assembly import ConstantOfShape
from mo.opset.casting import Cast
from mo.opset.logic import And, Equal, Not, Or, Where
from mo.opset.shape import Expand

from .constants import is_scalar, is_small
from .views import source


@rule(p.Expand(Var("x"), Var("shape", lambda shape: not shape.is_constant)))
def make_expansion_constant(g: Builder, x: Value, shape: Value) -> Value | None:
    """A computed size that `x` has already may as well be 1."""
    sizes = shape.type.elements
    present = ((1,) * len(sizes) + x.shape)[x.rank :]
    needed = [1 if size == have else size for size, have in zip(sizes, present)]
    return None if any(isinstance(size, Expr) for size in needed) else g.Expand(x, needed)


@rule(Add, Sub, Mul, Div, Min, Max, And, Or, Equal, Where)
def drop_expansion_of_operand(g: Builder, node: Operation) -> Value | None:
    """x + expand(y, shape(x)) -> x + y"""
    for port, operand in enumerate(node.operands):
        maker = operand.producer
        if isinstance(maker.op, Expand | ConstantOfShape):
            before, after = node.operands[:port], node.operands[port + 1 :]
            seed = source(maker).shape if isinstance(maker.op, Expand) else ()
            if broadcast(seed, *(other.shape for other in (*before, *after))) == node.output.shape:
                small = source(maker) if isinstance(maker.op, Expand) else g.const(maker.op.value.read().reshape(()))
                return g.apply(node.op, *before, small, *after)
    return None


@rule(Add, Sub, Mul, Div, Not, Cast, Where)
def compute_before_expanding(g: Builder, node: Operation) -> Value | None:
    """f(expand(constant)) -> expand(f(constant)), of which the inner part folds"""
    varying = [operand for operand in node.operands if not is_scalar(operand) or operand.rank]
    if len(varying) != 1 or not isinstance((expand := varying[0].producer).op, Expand) or not is_small(source(expand)):
        return None
    operands = (source(expand) if operand is expand.output else operand for operand in node.operands)
    return g.Expand(g.apply(node.op, *operands), expand.operands[1])
