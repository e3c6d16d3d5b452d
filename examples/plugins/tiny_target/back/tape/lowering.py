from mo.plugin import Lowering, Var, p, rule


@rule(p.Neg(Var("x")))
def negate_by_product(g, x):
    return g.Mul(x, -1)


class LowerToTape(Lowering):
    """Expands each op that the table lacks."""

    rules = [negate_by_product]
