"""Layers that resample images or select boxes in them."""

from mo.opset import GridSample, RoiAlign
from mo.plugin import FLOAT32, INT64, Operation, TensorType, Unsupported, Value
from mo.toolkit import is_float, unknown

from ..layer import Layer, ir
from ..ops import InclusiveSuppression, Interpolate


@ir.writes(Interpolate)
def interpolate(node: Operation[Interpolate], x: Value, target: Value) -> Layer:
    op = node.op.resize
    return Layer(
        "Interpolate",
        11,
        x,
        target,
        op.axes,
        mode="linear_onnx" if op.mode == "linear" else op.mode,
        shape_calculation_mode="scales" if is_float(target.dtype) else "sizes",
        coordinate_transformation_mode=op.coordinate_transformation_mode,
        nearest_mode=op.nearest_mode,
        antialias=False,
        pads_begin=[0] * x.rank,
        pads_end=[0] * x.rank,
        cube_coeff=op.cubic_coeff_a,
    )


@ir.writes(GridSample)
def grid_sample(node: Operation[GridSample], x: Value, grid: Value) -> Layer:
    op = node.op
    if x.rank != 4 or not is_float(x.dtype):
        raise Unsupported("the runtime samples only float images with two axes")
    mode = op.mode if op.mode == "nearest" else f"bi{op.mode}"
    return Layer(
        "GridSample", 9, x, grid, align_corners=bool(op.align_corners), mode=mode, padding_mode=op.padding_mode
    )


@ir.writes(RoiAlign)
def roi_align(node: Operation[RoiAlign], *operands: Value) -> Layer:
    op = node.op
    if op.mode == "max":
        raise Unsupported("the runtime takes the maximum after interpolating, and ONNX before")
    return Layer(
        "ROIAlign",
        9,
        *operands,
        pooled_h=op.output_height,
        pooled_w=op.output_width,
        sampling_ratio=op.sampling_ratio,
        spatial_scale=op.spatial_scale,
        mode=op.mode,
        aligned_mode="half_pixel_for_nn" if op.coordinate_transformation_mode == "half_pixel" else "asymmetric",
    )


@ir.writes(InclusiveSuppression)
def non_max_suppression(node: Operation[InclusiveSuppression], *operands: Value) -> Layer:
    return Layer(
        "NonMaxSuppression",
        9,
        *operands,
        spare_outputs=[TensorType(FLOAT32, (unknown(), 3)), TensorType(INT64, (1,))],
        box_encoding="center" if node.op.center_point_box else "corner",
        sort_result_descending=False,
        output_type="i64",
    )
