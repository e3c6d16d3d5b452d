from mo.plugin import MiddleReplacementPattern, Var, p, rule


@rule(2 * p.Sigmoid(2 * Var("x")) - 1)
def sigmoid_to_tanh(g, x):
    return g.Tanh(x)


class FuseTanh(MiddleReplacementPattern):
    """Turns a rescaled sigmoid into Tanh."""

    rules = [sigmoid_to_tanh]
