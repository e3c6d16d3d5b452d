"""Resizing: by ncnn's Interp where that reads the same positions, and else by a product with a constant matrix."""

from typing import Any

import numpy as np

from mo.opset import Resize, ResizedAxis, SteppedResize
from mo.plugin import FLOAT32, Array, Builder, Constant, Dim, Operation, Value, rule
from mo.toolkit import at_most, highest, is_float, lowest, minimum, product, type_of, unknowns, with_size

from ..blobs import crop, formulas, typed, view
from ..formulas import work_out
from ..ops import Interpolate

_HALF_PIXEL = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel")
# Interp reads beyond an axis that is shorter than its kernel.
_TAPS = {"nearest": 1, "linear": 2, "cubic": 4}
_INTERP_NEAREST = SteppedResize(axes=(0,), coordinate_transformation_mode="asymmetric", nearest_mode="floor")
_MOST_POSITIONS = 1 << 16
_MOST_COMPARED_SIZE = 1024
_MOST_MATRIX_ELEMENTS = 1 << 22


def _resized(node: Operation[Resize]) -> list[ResizedAxis] | None:
    """The axes that change, unless how one does depends on more than its own size."""
    op = node.op
    if op.coordinate_transformation_mode == "tf_crop_and_resize" or op.keep_aspect_ratio_policy != "stretch":
        return None
    scales, sizes = map(type_of, node.inputs_at(2, 3))
    if scales is not None and scales.constant is None:
        return None
    return sorted(op.resized(node.operands[0].type, scales, sizes))


def _by_sizes(node: Operation[Resize]) -> bool:
    return len(node.inputs) > 3


def _resize_rows(node: Operation[Resize], each: ResizedAxis, rows: Array, size: Dim) -> Any:
    """What the op does to one axis, done to the first axis of an array."""
    operands = (None, np.array([size])) if _by_sizes(node) else (np.array([each.scale], FLOAT32),)
    return node.op.for_first_axis(each).evaluate(rows, None, *operands)


@rule(Resize, SteppedResize)
def resize_by_interp(g: Builder, node: Operation[Resize]) -> Value | None:
    op, x = node.op, node.operands[0]
    if (resized := _resized(node)) is None or not all(_interp_matches(g, node, each) for each in resized):
        return None
    if len(resized) not in (1, 2):
        return None if resized else x
    last = [each.axis for each in resized]
    order = [*(axis for axis in range(x.rank) if axis not in last), *last]
    moved = g.Transpose(_cropped_for_single_pixels(g, node, last), perm=order)
    images = view(g, moved, (1, product(moved.shape[: -len(last)]), *moved.shape[-len(last) :]))
    wanted = [node.output.shape[axis] for axis in order]
    sizes, operands = formulas(g, wanted[-len(last) :], images)
    corners = op.mode != "nearest" and op.coordinate_transformation_mode == "align_corners"
    result = g.apply(Interpolate(sizes=sizes, mode=op.mode, align_corners=corners), *operands)
    result = typed(result, (*images.shape[:2], *wanted[-len(last) :]))
    if op.mode == "cubic" and any(lowest(x.shape[axis]) < _TAPS["cubic"] for axis in last):
        g.graph.context.journal.warn(f"ncnn computes '{node.origin}' correctly only from 4 pixels a side upwards.")
    return g.Transpose(view(g, result, wanted), perm=np.argsort(order).tolist())


def _cropped_for_single_pixels(g: Builder, node: Operation[Resize], axes: list[int]) -> Value:
    """In `pytorch_half_pixel`, a result of one pixel is the first one, where Interp takes the centre."""
    x, op = node.operands[0], node.op
    if op.mode == "nearest" or op.coordinate_transformation_mode != "pytorch_half_pixel":
        return x
    for axis in axes:
        old, new = x.shape[axis], node.output.shape[axis]
        if lowest(new) < 2 and not at_most(old, new):
            x = crop(g, x, axis, 0, minimum(old, 1 + (new - 1) * old))
    return x


def _interp_matches(g: Builder, node: Operation[Resize], each: ResizedAxis) -> bool:
    op, x = node.op, node.operands[0]
    old, new = x.shape[each.axis], node.output.shape[each.axis]
    if isinstance(op, SteppedResize) and op.subdivisions:
        return False
    if op.mode == "nearest":
        if op.for_first_axis(each) == _INTERP_NEAREST:
            return True
        pairs = _sizes_to_compare(g, old, new)
        return bool(pairs) and all(
            np.array_equal(_resize_rows(node, each, np.arange(a), b), Interpolate.nearest(a, b)) for a, b in pairs
        )
    if isinstance(op, SteppedResize) and op.steps and not _is_ratio(op.steps[each.place], old, new):
        return False
    if op.antialias or not is_float(x.dtype) or highest(old) < _TAPS[op.mode] or highest(new) < 2:
        return False
    if op.mode == "cubic" and (op.cubic_coeff_a != -0.75 or op.exclude_outside):
        return False
    if op.coordinate_transformation_mode == "align_corners":
        return True
    numerator, denominator = (each.scale or 0.0).as_integer_ratio()
    return op.coordinate_transformation_mode in _HALF_PIXEL and (
        _by_sizes(node) or old * numerator == new * denominator
    )


def _is_ratio(step: float, old: Dim, new: Dim) -> bool:
    numerator, denominator = step.as_integer_ratio()
    return old * denominator == new * numerator


def _sizes_to_compare(g: Builder, old: Dim, new: Dim) -> list[tuple[Any, Any]]:
    """Which element is nearest hangs on rounding, so it is compared at the sizes that can occur."""
    pairs: list[tuple[Any, Any]] = []
    if isinstance(old, int) and isinstance(new, int):
        pairs = [(old, new)]
    elif isinstance(factor := new // old, int) and factor * old == new != 0:  # a long axis covers the shorter ones
        pairs = [(size := _MOST_POSITIONS // factor, size * factor)]
    elif len(unknowns(old) | unknowns(new)) == 1:
        sizes, inputs = formulas(g, [old, new], g.graph.inputs[0])
        for size in range(1, _MOST_COMPARED_SIZE + 1):
            shapes = [tuple(dim if isinstance(dim, int) else size for dim in x.shape) for x in inputs]
            pairs.append((work_out(sizes[0], shapes), work_out(sizes[1], shapes)))
    return [] if any(max(pair) > _MOST_POSITIONS for pair in pairs) else [pair for pair in pairs if min(pair) > 0]


@rule(Resize, SteppedResize)
def resize_by_matrices(g: Builder, node: Operation[Resize]) -> Value | None:
    x = node.operands[0]
    if (resized := _resized(node)) is None or node.op.mode == "nearest" or not is_float(x.dtype):
        return None
    for each in resized:
        old, new = x.type.static_dim(each.axis), node.output.type.static_dim(each.axis)
        if old * max(old, new) > _MOST_MATRIX_ELEMENTS:
            return None
        matrix = Constant.of(_resize_rows(node, each, np.eye(old, dtype=FLOAT32), new), x.dtype)
        before, after = product(x.shape[: each.axis]), product(x.shape[each.axis + 1 :])
        if after == 1:
            y = g.MatMul(view(g, x, (1, before, old)), g.Transpose(g.const(matrix)))
        else:
            y = g.MatMul(g.const(matrix), view(g, x, (1, before, old, after)))
        x = view(g, y, with_size(x.shape, each.axis, new), x)
    return x
