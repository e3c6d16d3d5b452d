"""Leaves broadcasting to the ops that do it anyway."""

from mo.opset import ConstantOfShape, Expand
from mo.plugin import Builder, Const, Expr, OneOf, Operation, OpPattern, Pattern, Value, Var, p, rule
from mo.toolkit import broadcast, first_operand, is_small


@rule(p.Expand(Var("x"), Var("shape", lambda shape: not shape.is_constant)))
def make_expansion_constant(g: Builder, x: Value, shape: Value) -> Value | None:
    """A computed size that `x` has already may as well be 1."""
    sizes = shape.type.elements
    present = ((1,) * len(sizes) + x.shape)[x.rank :]
    needed = [1 if size == have else size for size, have in zip(sizes, present)]
    return None if any(isinstance(size, Expr) for size in needed) else g.Expand(x, needed)


_EXPANDED = p.Expand(..., name="maker") | p.ConstantOfShape(..., name="maker")
_BROADCASTING = ("Add", "Sub", "Mul", "Div", "Min", "Max", "And", "Or", "Equal", "Where", "Not", "Cast")


def _reading(operand: Pattern) -> Pattern:
    """A broadcasting op with this operand at any of its ports."""
    forms = (operand, ...), (Var(), operand, ...)
    early = (OpPattern(kind, *form, name="node") for kind in _BROADCASTING for form in forms)
    return OneOf(*early, p.Where(Var(), Var(), operand, name="node"))


@rule(_reading(_EXPANDED), shared=True)
def drop_expansion_of_operand(g: Builder, node: Operation, maker: Operation[Expand | ConstantOfShape]) -> Value | None:
    """x + expand(y, shape(x)) -> x + y"""
    shapes = (x.shape for x in node.operands if x is not maker.output)
    if broadcast(first_operand(maker).shape if isinstance(maker.op, Expand) else (), *shapes) != node.output.shape:
        return None
    seed = first_operand(maker) if isinstance(maker.op, Expand) else g.const(maker.op.value.read().reshape(()))
    return g.apply(node.op, *(seed if x is maker.output else x for x in node.operands))


@rule(_reading(p.Expand(Const("seed", is_small), Var("shape"), name="maker")), shared=True)
def compute_before_expanding(g: Builder, node: Operation, maker: Operation, seed: Value, shape: Value) -> Value | None:
    """f(expand(constant)) -> expand(f(constant)), of which the inner part folds"""
    if not all(x is maker.output or (x.is_constant and not x.rank) for x in node.operands):
        return None
    return g.Expand(g.apply(node.op, *(seed if x is maker.output else x for x in node.operands)), shape)
