"""Detectors' heads, decoded to rows of centre, size, objectness and class scores. Boxes are relative to the image.

While it is decoded, a head is `[batch, rows, columns * anchors, numbers]`: some targets have no fifth axis.
"""

from collections.abc import Sequence

from mo.opset import positions
from mo.plugin import FLOAT32, Builder, Operation, ShapeError, SourceOp, Unsupported, Value
from mo.toolkit import affine, differ, merge_axes

from .dialect import darknet, refuse_options

_TRAINING = """
    *_loss *_normalizer *_scale *thresh absolute bias_match counters_per_class iou_thresh_kind jitter label_smooth_eps
    log max max_delta objectness_smooth random rescore resize show_details sqrt
""".split()
# They are for what follows the network: suppression, tracking and reports.
_AFTERWARDS = "beta1 beta_nms dets_for_* embedding_layer map nms_kind track_*".split()
_IGNORED = (*_TRAINING, *_AFTERWARDS)
_DEFAULT_ANCHOR = 0.5
# Which way a box's centre lies from the point that is predicted.
_TOWARDS_CENTRE = {"center": 0, "left_top": 0.5, "right_bottom": -0.5}


@darknet.translates("yolo", ignores=_IGNORED)
def yolo(
    g: Builder,
    x: Value,
    image: Value,
    *,
    node: Operation[SourceOp],
    classes: int = 20,
    num: int = 1,
    mask: tuple[int, ...] = (),
    anchors: tuple[float, ...] = (),
    scale_x_y: float = 1,
    new_coords: int = 0,
) -> Value:
    """With `new_coords`, the layer before has applied the sigmoid."""
    offsets, sizes, objectness, scores = _parts(g, node, x, len(mask) or num, [2, 2, 1, classes])
    priors = _priors(g, x, image, anchors, mask, num)
    if new_coords:
        sizes = g.Mul(g.Mul(sizes, sizes), g.Mul(priors, 4))
    else:
        offsets, objectness, scores = map(g.Sigmoid, (offsets, objectness, scores))
        sizes = g.Mul(g.Exp(sizes), priors)
    return _rows(g, _centres(g, x, offsets, len(mask) or num, scale_x_y), sizes, objectness, scores)


@darknet.translates("Gaussian_yolo", ignores=_IGNORED)
def gaussian_yolo(
    g: Builder,
    x: Value,
    image: Value,
    *,
    node: Operation[SourceOp],
    classes: int = 20,
    num: int = 1,
    mask: tuple[int, ...] = (),
    anchors: tuple[float, ...] = (),
    scale_x_y: float = 1,
    yolo_point: str = "center",
) -> Value:
    """Each of a box's four numbers is followed by its uncertainty, and the mean of those lowers the scores."""
    if yolo_point not in _TOWARDS_CENTRE:
        raise Unsupported(f"its yolo_point '{yolo_point}' is not known")
    *box, objectness, scores = _parts(g, node, x, len(mask) or num, [*[1] * 9, classes])
    offsets, sizes, doubts = (g.Concat(*parts, axis=3) for parts in (box[0:4:2], box[4:8:2], box[1::2]))
    sizes = g.Mul(g.Exp(sizes), _priors(g, x, image, anchors, mask, num))
    centres = _centres(g, x, g.Sigmoid(offsets), len(mask) or num, scale_x_y)
    if shift := _TOWARDS_CENTRE[yolo_point]:
        centres = g.Add(centres, g.Mul(sizes, shift))
    certainty = g.ReduceMean(g.Sigmoid(g.Neg(doubts)), [3])
    return _rows(g, centres, sizes, g.Sigmoid(objectness), g.Mul(g.Sigmoid(scores), certainty))


@darknet.translates("region", ignores=_IGNORED)
def region(
    g: Builder,
    x: Value,
    *,
    node: Operation[SourceOp],
    classes: int = 20,
    num: int = 1,
    anchors: tuple[float, ...] = (),
    softmax: int = 0,
    coords: int = 4,
    classfix: int = 0,
    tree: str = "",
    background: int = 0,
) -> Value:
    """Its anchors are in cells. A `classfix` of -1 is a threshold, and any other only steers training."""
    refuse_options(coords=coords != 4, classfix=classfix == -1, tree=tree, background=background)
    offsets, sizes, objectness, scores = _parts(g, node, x, num, [2, 2, 1, classes])
    sizes = g.Mul(g.Exp(sizes), _priors(g, x, x, anchors, (), num))
    centres = _centres(g, x, g.Sigmoid(offsets), num, 1)
    return _rows(g, centres, sizes, g.Sigmoid(objectness), g.Softmax(scores) if softmax else scores)


def _parts(g: Builder, node: Operation[SourceOp], x: Value, boxes: int, lengths: Sequence[int]) -> tuple[Value, ...]:
    """The numbers of each of a cell's `boxes`, cut to these lengths. The last is the count of classes."""
    if len(node.outputs) > 1 and node.outputs[1].uses:
        raise Unsupported("another layer reads it, where a [route] to an earlier layer is expected")
    if min(boxes, lengths[-1]) < 1:
        raise ShapeError("it needs at least one anchor and one class")
    if differ(x.shape[1], needed := boxes * sum(lengths)):
        raise ShapeError(f"for {boxes} anchors and {lengths[-1]} classes, the layer before it needs filters={needed}")
    cells = g.Reshape(g.Transpose(x, perm=(0, 2, 3, 1)), [0, 0, -1, sum(lengths)])
    return g.Split(cells, lengths, axis=3)


def _width_and_height(g: Builder, x: Value) -> Value:
    return g.cast(g.vector(g.dim(x, 3), g.dim(x, 2)), FLOAT32)


def _priors(g: Builder, x: Value, frame: Value, anchors: Sequence[float], mask: Sequence[int], num: int) -> Value:
    """The anchors of a row of cells, relative to the size of the `frame` in whose pixels they are given."""
    if not all(0 <= index < num for index in mask):
        raise ShapeError(f"its mask must choose among its {num} anchors, counted from 0")
    stated = dict(enumerate(anchors))
    pairs = [[stated.get(2 * index + axis, _DEFAULT_ANCHOR) for axis in (0, 1)] for index in mask or range(num)]
    return g.Tile(g.Div(pairs, _width_and_height(g, frame)), g.vector(g.dim(x, 3), 1))


def _centres(g: Builder, x: Value, offsets: Value, boxes: int, scale: float) -> Value:
    """`scale` stretches the offsets around the middle of their cell."""
    columns = g.cast(g.Div(positions(g, g.Mul(g.dim(x, 3), boxes), trailing=1), boxes), FLOAT32)
    rows = g.cast(positions(g, g.dim(x, 2), trailing=2), FLOAT32)
    stretched = affine(g, offsets, scale, (1 - scale) / 2)
    in_cells = g.Add(g.Add(stretched, g.Mul(columns, [1, 0])), g.Mul(rows, [0, 1]))
    return g.Div(in_cells, _width_and_height(g, x))


def _rows(g: Builder, centres: Value, sizes: Value, objectness: Value, scores: Value) -> Value:
    return merge_axes(g, g.Concat(centres, sizes, objectness, g.Mul(scores, objectness), axis=3), 1, 2)
