"""Branches and loops."""

from mo.opset import If
from mo.plugin import Operation, Value

from ..operator import Operator, tflite
from ..ops import While


@tflite.writes(If)
def branch(node: Operation[If], condition: Value, *captures: Value) -> Operator:
    bodies = {"then_subgraph": node.op.then_branch, "else_subgraph": node.op.else_branch}
    return Operator("IF", condition, *captures, bodies=bodies)


@tflite.writes(While)
def loop(node: Operation[While], *state: Value) -> Operator:
    return Operator("WHILE", *state, bodies={"cond_subgraph": node.op.condition, "body_subgraph": node.op.body})
