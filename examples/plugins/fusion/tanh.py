from mo.plugin import MiddleReplacementPattern, Skip, Var, p, rule


@rule(p.Sub(p.Sigmoid(Var("x") * 2) * 2, 1, name="root"))
def sigmoid_to_tanh(g, x, root):
    """2 * sigmoid(2 * x) - 1 -> tanh(x)"""
    if root.output.rank != x.rank:
        return Skip("a constant adds axes")
    return g.Tanh(x)


class FuseTanh(MiddleReplacementPattern):
    """Turns a rescaled sigmoid into Tanh."""

    rules = [sigmoid_to_tanh]
