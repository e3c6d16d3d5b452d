"""Layers with bodies."""

import numpy as np

from mo.opset import If
from mo.plugin import Operation, Unsupported, Value

from ..layer import Body, Layer, Link, ir
from ..lowering.control_flow import GuardedIf, JoiningLoop

_JOINED = {"axis": 0, "start": 0, "end": -1, "stride": 1, "part_size": 1}


@ir.writes(If, GuardedIf)
def branch(node: Operation[If], condition: Value, *captures: Value) -> Layer:
    if any(value.type.dims is None for value in node.outputs):
        raise Unsupported("its branches give tensors of different ranks. Fixed input shapes may settle which is taken")
    inputs = [Link(1 + index, index) for index in range(len(captures))]
    outputs = [Link(index, index) for index in range(len(node.outputs))]
    bodies = [Body(graph, inputs, outputs, prefix=prefix) for graph, prefix in zip(node.op.bodies, ("then_", "else_"))]
    return Layer("If", 8, condition, *captures, bodies=bodies)


@ir.writes(JoiningLoop)
def loop(node: Operation[JoiningLoop], trips: Value | None, condition: Value, *others: Value) -> Layer:
    if any(value.type.dims is None for value in node.outputs):
        raise Unsupported("the rank of one of its values changes from step to step, or is not known")
    carried = range(node.op.carried)
    inputs = [Link(-1, 0, {"purpose": "current_iteration"}), *(Link(i, i) for i in range(1, 2 + len(others)))]
    outputs = [Link(i, 1 + i, {} if i in carried else _JOINED) for i in range(len(node.outputs))]
    outputs.append(Link(-1, 0, {"purpose": "execution_condition"}))
    body = Body(node.op.body, inputs, outputs, back_edges=[(1 + i, 2 + i) for i in carried])
    return Layer("Loop", 5, trips or np.int64(-1), condition, *others, bodies=[body])
