"""Dropout that is spelled out in random numbers, once its rate has been frozen to 0."""

from mo.plugin import Builder, Operation, Value, Var, p, rule

_UNIFORM = p.RandomUniformLike(Var("like"), name="random", low=0, high=1)


@rule(p.Floor(_UNIFORM + 1, name="node"), p.GreaterOrEqual(_UNIFORM, 0, name="node"), shared=True)
def keep_every_element(g: Builder, like: Value, node: Operation) -> Value:
    """floor(uniform + 1) and uniform >= 0 -> ones"""
    return g.Expand(g.const(1, node.output.dtype), g.Shape(like))
