import numpy as np

from tests.support.draws import seeded
from tests.support.onnx_models import Weight, check_op


@seeded(15)
def test_grid_sample_matches_onnx_runtime(draw):
    axes, opset = draw.one_of((2, 16), (2, 20), (3, 20))
    mode = draw.one_of("nearest", "linear", "cubic" if axes == 2 else "linear")
    x, grid = draw.floats(2, 3, *draw.ints(1, 6, axes)), draw.between(-1.6, 1.6, 2, *draw.ints(1, 4, axes), axes)
    attributes = {"padding_mode": draw.one_of("zeros", "border", "reflection"), "align_corners": draw.flag()}
    mode = mode if opset == 20 or mode == "nearest" else f"bi{mode}"
    check_op("GridSample", x, grid, opset=opset, mode=mode, dynamic=draw.some_axes(x.ndim), **attributes)


@seeded(8)
def test_roi_align_matches_onnx_runtime(draw):
    corners = draw.between(-3, 14, 5, 2)
    regions = np.hstack([corners, corners + draw.between(0.1, 9, 5, 2)])
    opset, transformation = draw.one_of((10, None), (16, None), (16, "output_half_pixel"))
    attributes = dict(zip(("output_height", "output_width"), draw.ints(1, 4, 2)))
    attributes |= {"spatial_scale": draw.one_of(0.5, 1.0), "coordinate_transformation_mode": transformation}
    attributes |= draw.one_of({"sampling_ratio": draw.ints(0, 2)}, {"sampling_ratio": draw.ints(1, 2), "mode": "max"})
    operands = draw.floats(2, 3, 9, 12), regions, np.array(draw.ints(0, 1, 5))
    check_op("RoiAlign", *operands, opset=opset, dynamic=draw.some_axes(4), **attributes)


@seeded(4)
def test_affine_grid_matches_onnx_runtime(draw):
    axes = draw.ints(2, 3)
    size = draw.one_of(Weight, np.asarray)([2, 3, *draw.ints(2, 5, axes)])
    check_op("AffineGrid", draw.floats(2, axes, axes + 1), size, align_corners=draw.flag())
