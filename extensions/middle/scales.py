"""Folds batch norms, scales and shifts into the layers next to them."""

import numpy as np

from mo.opset import Conv, Gather, GroupNormalization, InstanceNormalization, Reshaping, Slice, Transpose
from mo.plugin import Array, Graph, MiddleReplacementPattern, Operation, Value
from mo.toolkit import Editor, Weighted, axis_after, feeds_jump, first_operand, is_small

from .affine import Affine, chained, step_of, steps_after, steps_before
from .slices import cuts

# A shift that is moved behind a product cancels only there, and takes as many digits with it as it is large.
_LARGEST_MOVED_SHIFT = 16
_LARGEST_PIXEL = 255
# A small scale stands for large inputs, and in FP16 the weights that they meet would underflow.
_SMALLEST_MOVED_SCALE = 2**-9


class FoldScales(MiddleReplacementPattern):
    """Folds batch norms, scales and shifts into the layer before or after them, or else into one step."""

    def find_and_replace_pattern(self, graph: Graph) -> None:
        editor = Editor(graph)
        for fold in (_fold_backwards, _fold_forwards):
            for node in editor.sweep():
                fold(editor, node)
        seen: set[Operation] = set()
        for node in editor.sweep():
            if node not in seen and (first := step_of(node)):
                run = chained([first, *steps_after(node.output, first.axis)])
                seen.update(run.nodes)
                _merge(editor, run)


def _fold_backwards(editor: Editor, node: Operation) -> None:
    """layer(x) * scale + shift, also behind reshapes and transposes"""
    layer = Weighted.of(node)
    is_norm = isinstance(node.op, InstanceNormalization | GroupNormalization) and all(map(is_small, node.operands[1:]))
    if not (layer or is_norm) or node.output.type.dims is None:
        return
    views, axis = _views_after(node.output, layer.axis if layer else 1)
    if not (steps := steps_after([node, *views][-1].output, axis)) or not (run := chained(steps)).is_representable:
        return
    if _moves_ties(run, run.nodes[-1].output):
        return
    g = editor.builder(node, *views, *run.nodes)
    if layer is None:
        x, gain, offset = node.operands
        y = g.apply(node.op, x, gain.array * run.scale, offset.array * run.scale + run.shift)
    elif layer.obstacle(run.scales) or not (layer.takes_bias or run.scales):
        return
    else:
        layer.scale_outputs(g, run.scale, run.shift)
        y = layer.build(g)
    for view in views:
        y = g.apply(view.op, y, *view.inputs[1:])
    editor.commit("fold_scale_backwards", g, run.nodes[-1], y)


def _moves_ties(run: Affine, result: Value) -> bool:
    """A lone bias is added as before, and no two frameworks round a batch norm alike."""
    return (run.scales or len(run.nodes) > 1) and not run.has_norm and feeds_jump(result)


def _views_after(x: Value, axis: int) -> tuple[list[Operation], int]:
    """The reshapes and transposes that alone read a tensor and keep an axis whole, and where they put that."""
    views: list[Operation] = []
    while len(x.uses) == 1 and isinstance((view := x.consumers[0]).op, (Reshaping, Transpose)):
        if view.output.type.dims is None or (moved := axis_after(view, axis)) is None:
            break
        views.append(view)
        x, axis = view.output, moved
    return views, axis


def _fold_forwards(editor: Editor, node: Operation) -> None:
    """layer(x[:, order] * scale + shift). Where the shift cannot follow, the scale after it still may."""
    if (layer := Weighted.of(node)) is None or len(layer.w.uses) > 1 or layer.obstacle(scales=True):
        return
    steps = steps_before(layer.x, layer.axis)
    start = 0
    if steps and not _can_move_shift(layer, chained(steps)):
        start = max((index + 1 for index, step in enumerate(steps) if step.shifts), default=0)
    kept, folded = steps[:start], steps[start:]
    if folded and np.abs(chained(folded).scale).min() < _SMALLEST_MOVED_SCALE:
        kept, folded = steps, []
    if folded and _moves_ties(chained(folded), node.output):
        kept, folded = steps, []
    first = steps[0].x if steps else layer.x
    order = _channel_order(first, layer.axis) if layer.groups == 1 else None
    if (order is None and not folded) or not all(chained(run).is_representable for run in (kept, folded) if run):
        return
    g = editor.builder(*([] if order is None else [first.producer]), *(step.nodes[0] for step in folded), node)
    if folded:
        run = chained(folded)
        layer.x = run.x
        layer.scale_inputs(g, run.scale, run.shift)
    if order is not None:
        back = np.argsort(order)
        layer.reorder_inputs(g, back)
        layer.x = (
            _reordered(chained(kept), first_operand(first.producer), back).build(g)
            if kept
            else first_operand(first.producer)
        )
    editor.commit("fold_scale_forwards", g, node, layer.build(g))


def _can_move_shift(layer: Weighted, run: Affine) -> bool:
    largest = _LARGEST_PIXEL if isinstance(layer.op, Conv) else _LARGEST_MOVED_SHIFT
    return layer.takes_bias and not layer.is_padded and np.abs(run.shift).max() <= largest


def _channel_order(x: Value, axis: int) -> Array | None:
    """The order in which `x` has the channels of another tensor, if that is all that its node does."""
    node, count = x.producer, x.shape[axis]
    if not isinstance(node.op, Gather | Slice) or len(x.uses) > 1 or first_operand(node).type.dims != x.shape:
        return None
    if isinstance(node.op, Slice):
        by_axis = cuts(node) or {}
        return np.arange(count)[::-1] if isinstance(count, int) and list(by_axis) == [axis] else None
    indices = node.operands[1]
    if node.op.axis % x.rank != axis or not is_small(indices):
        return None
    return indices.array if sorted(indices.ints) == list(range(indices.array.size)) else None


def _reordered(run: Affine, x: Value, order: Array) -> Affine:
    scale, shift = (vector if vector.size == 1 else vector[order] for vector in (run.scale, run.shift))
    return run._replace(x=x, scale=scale, shift=shift)


def _merge(editor: Editor, run: Affine) -> None:
    """What could not be folded becomes one scale and one shift, if that takes fewer nodes."""
    if len(run.nodes) <= (1 if run.is_batch_norm else run.scales + run.shifts) or not run.is_representable:
        return
    if run.x.rank < 2 or feeds_jump(run.nodes[-1].output):
        return  # sizes are computed like this, and floor(41 * (1 / 41)) is 0
    if run.has_norm or np.abs(run.shift).max() <= _LARGEST_MOVED_SHIFT:
        g = editor.builder(*run.nodes)
        editor.commit("merge_scales", g, run.nodes[-1], run.build(g))
