"""The outputs of the Object Detection API as the rows of the old tool's DetectionOutput layer."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from mo.context import context_of
from mo.front.interface import Derivation
from mo.front.places import CutPoints
from mo.graph.builder import Builder
from mo.graph.graph import Graph
from mo.graph.operation import Value
from mo.graph.types import FLOAT32
from mo.utils.error import Error
from mo.utils.text import listing

_PARTS = ("detection_boxes", "detection_scores", "detection_classes", "num_detections")
_MASKS = "detection_masks"
# These told the old tool how to rebuild what the graph does, which here it does itself.
_DESCRIPTIVE = {
    *("background_label_id", "clip_after_nms", "clip_before_nms", "code_type", "disable_prior_boxes_layers_generator"),
    *("do_not_swap_proposals", "end_nodes", "masks_node_prefix_name", "operation_to_add", "outputs", "pad_mode"),
    *("replacements", "resize_mode", "start_nodes", "swap_proposals"),
}


class DetectionRows(NamedTuple):
    # The names of the configuration's custom attributes.
    attributes: tuple[str, ...] = ()

    def derivation(self, graph: Graph) -> Derivation:
        context, places = context_of(graph), CutPoints(graph)
        found = {part: name for part in (*_PARTS, _MASKS) for name in (f"{part}:0", part) if name in places.tensors}
        if missing := [part for part in _PARTS if part not in found]:
            raise Error(f"The configuration is for the Object Detection API, but the model has no {listing(missing)}.")
        parts = {places.tensors[name] for name in found.values()}
        others = [name for name in context.options.output if parts.isdisjoint(places.output(name))]
        if others and len(others) == len(context.options.output):
            raise Error(f"The configuration makes one output of {listing(_PARTS)}, but --output lists none of them.")
        reads, offset = (*found.values(), *others), int(_lacks_background(graph))
        rows, _, _, _, *names = (context.source.loader.interface_name(name, places.output(name)[0]) for name in reads)
        self._explain(graph, rows, offset, has_masks=_MASKS in found)
        return Derivation(reads, partial(_build, offset, _MASKS in found, [rows, *names]))

    def _explain(self, graph: Graph, rows: str, offset: int, *, has_masks: bool) -> None:
        journal = context_of(graph).journal
        journal.note(
            f"'{rows}' has the old tool's rows of image, class (from {1 - offset}), score, x1, y1, x2, y2. The inputs "
            "differ from the old tool's, which took images of the pipeline config's size: the graph keeps its own "
            "input, with its type, NHWC order and open sizes, and resizes the images itself. To fix the sizes, add "
            "--input_shape; for NCHW, --layout 'nhwc->nchw'."
        )
        if has_masks:
            journal.warn(
                f"'{_MASKS}' has one mask for each row of '{rows}'. The old tool's outputs were 'reshape_do_2d', "
                "and 'masks' with a mask for each class as well."
            )
        if ignored := sorted(set(self.attributes) - _DESCRIPTIVE):
            journal.warn(f"The configuration's {listing(ignored)} has no effect: the graph's own settings are kept.")


def _lacks_background(graph: Graph) -> bool:
    """The graph's classes always count from 1, and the old tool's from 0 where no background is cut off the scores."""

    def has(name: str) -> bool:
        return any(f"/{id}".endswith(f"/Postprocessor/{name}") for id in graph.operations)

    return has("raw_box_scores") and not has("Slice")


def _build(
    offset: int, has_masks: bool, names: Sequence[str], g: Builder, outputs: Sequence[Value]
) -> dict[str, Value]:
    """Rows are ordered by image, class and falling score. The first spare one starts with -1, and all else is 0."""
    boxes, scores, classes, counts = (g.cast(x, FLOAT32) for x in outputs[: len(_PARTS)])
    images, places = (_counting(g, g.dim(scores, axis)) for axis in (0, 1))
    images = g.Expand(g.Reshape(images, [-1, 1]), g.Shape(scores))
    is_filled = g.Less(places, g.Reshape(counts, [-1, 1]))
    # A spare row belongs to an image beyond the last.
    owners = g.Where(is_filled, images, g.cast(g.dim(scores, 0), FLOAT32))
    order = _sorting(g, [owners, classes, g.Neg(scores)])
    columns = [g.Reshape(x, [-1, 1]) for x in (images, g.Sub(classes, offset), scores)]
    rows = g.Gather(g.Concat(*columns, g.Gather(g.Reshape(boxes, [-1, 4]), [1, 0, 3, 2], axis=1), axis=1), order)
    numbers, total = g.Reshape(_counting(g, g.Shape(order)), [-1, 1]), g.ReduceSum(g.cast(is_filled, FLOAT32))
    spare = g.Mul(g.cast(g.Equal(numbers, total), FLOAT32), [-1, 0, 0, 0, 0, 0, 0])
    listed = g.Reshape(g.Where(g.Less(numbers, total), rows, spare), [1, 1, -1, 7])
    others = list(outputs[len(_PARTS) :])
    if has_masks:
        others[0] = g.Gather(g.Reshape(others[0], g.vector(-1, g.Shape(others[0], start=2))), order)
    return dict(zip(names, [listed, *others], strict=True))


def _counting(g: Builder, size: Value) -> Value:
    return g.cast(g.Range(0, g.Squeeze(size), 1), FLOAT32)


def _sorting(g: Builder, keys: Sequence[Value]) -> Value:
    """The flat indices that sort by the first key, then among equals by the next."""
    *others, last = (g.Reshape(key, [-1]) for key in keys)
    _, order = g.TopK(last, g.Shape(last), largest=0)
    for key in reversed(others):
        order = g.Gather(order, g.TopK(g.Gather(key, order), g.Shape(key), largest=0)[1])
    return order
