"""Ops that resample images or select boxes in them."""

import numpy as np

from mo.opset import Elementwise, Movement, NonMaxSuppression, Resize, ResizedAxis, SteppedResize, Trilu, Where
from mo.plugin import FLOAT32, INT64, Builder, Dim, Operation, Value, rule
from mo.toolkit import differ, is_float, type_of

from ..neighbours import is_folded, producers
from ..ops import InclusiveSuppression, Interpolate

_TRANSFORMATIONS = ("half_pixel", "pytorch_half_pixel", "tf_half_pixel_for_nn", "asymmetric", "align_corners")


@rule(Resize)
def resize_to_interpolate(g: Builder, node: Operation[Resize]) -> Value | None:
    """Any other resize is expanded into gathers."""
    x, (scales, sizes) = node.operands[0], node.inputs_at(2, 3)
    resized = sorted(node.op.resized(x.type, type_of(scales), type_of(sizes)))
    if not resized or not _runtime_is_exact(node.op, x, resized):
        return None
    if scales is not None and any(_may_keep_its_size(x.shape[each.axis], each) for each in resized):
        return None
    if node.op.mode == "nearest" and not _picks_the_same(node.op, x, scales, sizes):
        return None
    axes = [each.axis for each in resized]
    target = g.cast(g.Gather(sizes or scales, [each.place for each in resized]), INT64 if sizes else FLOAT32)
    # The runtime can fold a linear resize of constants only along exactly these axes. It folds a volume's wrongly.
    foldable = [0, 1, 2] if x.rank == 3 else [2, 3]
    if node.op.mode == "linear" and x.rank < 5 and axes != foldable:
        unchanged = g.Gather(g.Shape(x), foldable) if sizes else np.ones(len(foldable), FLOAT32)
        axes, target = foldable, g.ScatterElements(unchanged, [foldable.index(axis) for axis in axes], target)
    return g.apply(Interpolate(resize=node.op.replace(axes=axes)), x, target)


def _runtime_is_exact(op: Resize, x: Value, resized: list[ResizedAxis]) -> bool:
    if op.coordinate_transformation_mode not in _TRANSFORMATIONS or op.keep_aspect_ratio_policy != "stretch":
        return False
    if not is_float(x.dtype) or x.rank not in (3, 4, 5) or resized[0].axis < 2 or _may_be_folded_volume(op, x):
        return False
    if op.mode == "nearest":
        return True
    smooths = op.antialias and any(each.scale is None or each.scale < 1 for each in resized)
    return not smooths and (op.mode == "linear" or (x.rank == 4 and not op.exclude_outside))


def _may_be_folded_volume(op: Resize, x: Value) -> bool:
    """Whether the runtime may see a constant, as it does behind a Where whose condition is one."""
    if op.mode != "linear" or x.rank != 5:
        return False
    before = producers(x, Elementwise | Movement, branching=True)
    return is_folded(x) or any(
        isinstance(each.op, Trilu) or (isinstance(each.op, Where) and is_folded(each.operands[0])) for each in before
    )


class _ExactTies(Resize):
    tie_width = 0.0


def _picks_the_same(op: Resize, x: Value, scales: Value | None, sizes: Value | None) -> bool:
    """The runtime takes only exact halves for ties, and goes from corner to corner in steps."""
    in_steps = op.coordinate_transformation_mode == "align_corners"
    if not in_steps and op.nearest_mode in ("floor", "ceil"):
        return True
    runtime = (SteppedResize if in_steps else _ExactTies)(**op.attributes)
    return op.reads_like(runtime, x.type, type_of(scales), type_of(sizes))


def _may_keep_its_size(old: Dim, axis: ResizedAxis) -> bool:
    """The runtime then ignores the scale. That makes no difference to a single element."""
    return axis.scale is None or (1 < axis.scale < 1.5 and not differ(axis.size, old))


@rule(NonMaxSuppression)
def raise_overlap_threshold(g: Builder, node: Operation[NonMaxSuppression]) -> Value:
    """The runtime drops a box at the threshold, and so all others when it is 0. The next float up keeps them."""
    (boxes, scores), (most, overlap, least_score) = node.operands[:2], node.inputs_at(2, 3, 4)
    floats = np.finfo(FLOAT32)
    raised = g.Max(g.Mul(overlap or 0.0, 1 + floats.eps), floats.smallest_normal)
    # The runtime counts in 32 bits, so the largest int64, which stands for no limit, arrives as -1 when it is an input.
    most, count = most or g.const(0), g.dim(boxes, 1)
    fitting = g.Min(most, count) if most.is_constant else g.Where(g.Equal(most, -1), count, g.Min(most, count))
    limits = (g.Squeeze(limit) for limit in (fitting, raised, least_score or floats.min))
    return g.apply(InclusiveSuppression(**node.op.attributes), boxes, scores, *limits)
