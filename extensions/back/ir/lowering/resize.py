"""Resizing."""

from mo.graph.builder import Builder
from mo.graph.operation import Operation, Value, type_of
from mo.graph.rules import rule
from mo.graph.types import FLOAT32, INT64, is_float
from mo.opset.resize import Resize, ResizedAxis

from ..ops import Interpolate

_TRANSFORMATIONS = ("half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners")


@rule(Resize)
def resize_to_interpolate(g: Builder, node: Operation[Resize]) -> Value | None:
    """Any other resize is expanded into gathers."""
    x, (scales, sizes) = node.operands[0], (*node.inputs, None, None)[2:4]
    resized = sorted(node.op.resized(x.type, type_of(scales), type_of(sizes)))
    if not resized or not _runtime_is_exact(node.op, x, resized):
        return None
    op = Interpolate(resize=node.op.replace(axes=[each.axis for each in resized]))
    given = g.Gather(sizes or scales, [each.place for each in resized])
    return g.apply(op, x, g.cast(given, INT64 if sizes else FLOAT32))


def _runtime_is_exact(op: Resize, x: Value, resized: list[ResizedAxis]) -> bool:
    if op.coordinate_transformation_mode not in _TRANSFORMATIONS or op.keep_aspect_ratio_policy != "stretch":
        return False
    if not is_float(x.dtype) or x.rank not in (3, 4, 5) or resized[0].axis < 2:
        return False
    if op.mode == "nearest":
        return True
    smooths = op.antialias and any(each.scale is None or each.scale < 1 for each in resized)
    return not smooths and (op.mode == "linear" or (x.rank == 4 and not op.exclude_outside))
