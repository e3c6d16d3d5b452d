"""Removes ops that give back their input."""

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.patterns import Var, p
from mo.graph.rules import rule
from mo.middle.replacement import MiddleReplacementPattern


@rule(p.Identity(Var("x")))
def drop_identity(g: Builder, x: Value) -> Value:
    return x


@rule(p.Reshape(Var("x"), ..., name="node") | p.Expand(Var("x"), ..., name="node"))
def drop_reshape_to_same_shape(g: Builder, x: Value, node: Operation) -> Value | None:
    return x if x.shape == node.output.shape else None


class RemoveNoOps(MiddleReplacementPattern):
    """Removes ops that give back their input."""

    rules = [drop_identity, drop_reshape_to_same_shape]
