"""Ops whose axes are known only at run time, in forms that name no axes. Each gives None for constant axes."""

import numpy as np

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value
from mo.graph.types import INT64
from mo.opset import BEYOND_ANY_AXIS, Slice, Squeeze, Unsqueeze


def as_reshape(g: Builder, node: Operation[Squeeze | Unsqueeze]) -> Value | None:
    x, *axes = node.operands
    if not axes or axes[0].is_constant:
        return None
    listed, rank = g.vector(*axes), node.output.rank
    kept = g.ScatterElements(np.ones(max(x.rank, rank), INT64), listed, np.zeros(listed.type.static_shape, INT64))
    if isinstance(node.op, Unsqueeze):
        sizes = g.Gather(g.vector(1, g.Shape(x)), g.Mul(g.CumSum(kept, 0), kept))
    else:
        sizes = g.Gather(g.Shape(x), g.TopK(kept, [rank])[1]) if rank else g.vector()
    return g.Reshape(x, sizes, allowzero=1)


def on_every_axis(g: Builder, node: Operation[Slice]) -> Value | None:
    x, starts, ends = node.operands[:3]
    axes, steps = node.inputs_at(3, 4)
    if axes is None or axes.is_constant:
        return None
    given = starts, ends, steps or g.Expand(1, g.Shape(axes))
    starts, ends, steps = (
        g.ScatterElements(np.full(x.rank, whole, INT64), axes, g.cast(bounds, INT64))
        for bounds, whole in zip(given, (0, BEYOND_ANY_AXIS, 1))
    )
    return g.Slice(x, starts, ends, None, steps)
