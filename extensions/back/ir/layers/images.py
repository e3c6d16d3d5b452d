"""Layers that resample images or select boxes in them."""

import numpy as np

from mo.graph.dims import unknown
from mo.graph.operation import Operation, Value
from mo.graph.types import FLOAT32, INT64, TensorType, is_float
from mo.opset.boxes import NonMaxSuppression

from ..layer import Layer, ir
from ..ops import Interpolate


@ir.writes(Interpolate)
def interpolate(node: Operation[Interpolate], x: Value, target: Value) -> Layer:
    op = node.op.resize
    return Layer(
        *("Interpolate", 11, x, target, op.axes),
        mode="linear_onnx" if op.mode == "linear" else op.mode,
        shape_calculation_mode="scales" if is_float(target.dtype) else "sizes",
        coordinate_transformation_mode=op.coordinate_transformation_mode,
        nearest_mode=op.nearest_mode,
        antialias=False,
        pads_begin=[0] * x.rank,
        pads_end=[0] * x.rank,
        cube_coeff=op.cubic_coeff_a,
    )


@ir.writes(NonMaxSuppression)
def non_max_suppression(node: Operation[NonMaxSuppression], boxes: Value, scores: Value, *limits: Value) -> Layer:
    most, overlap, least_score = (*limits, None, None, None)[:3]
    return Layer(
        *("NonMaxSuppression", 9, boxes, scores, most or 0, overlap or 0.0, least_score or -np.inf),
        spare_outputs=[TensorType(FLOAT32, (unknown(), 3)), TensorType(INT64, (1,))],
        box_encoding="center" if node.op.center_point_box else "corner",
        sort_result_descending=False,
        output_type="i64",
    )
