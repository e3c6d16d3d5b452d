"""The layers of SSD."""

import numpy as np

from mo.opset import DetectionOutput
from mo.plugin import Builder, Operation, Value, rule

from ..blobs import view
from ..ops import Detect


@rule(DetectionOutput)
def detect_without_background(g: Builder, node: Operation[DetectionOutput]) -> Value:
    """ncnn does not decode a box whose background score is high, which is right only if the scores add up to 1."""
    op, (offsets, scores, priors) = node.op, node.operands
    foreground = (np.arange(op.num_classes) != op.background_label_id).astype(scores.dtype)
    rows = view(g, scores, (1, scores.shape[1] // op.num_classes, op.num_classes))
    return g.apply(Detect(layer=op), offsets, view(g, g.Mul(rows, foreground), scores.shape), priors)
