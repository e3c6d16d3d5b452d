import numpy as np
import pytest

from mo import testing
from tests.support.draws import seeded
from tests.support.onnx_models import Weight, check_op

TRANSFORMATIONS = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric")


def check_resize(draw, x, axes, roi=None, **attributes):
    scales = np.ones(x.ndim, np.float32)
    scales[axes] = [draw.one_of(0.5, 0.6, 0.75, 1, 1.3, 1.5, 2, 3) for _ in axes]
    sizes = np.array(x.shape)
    sizes[axes] = draw.ints(1, 14, len(axes))
    given = draw.one_of(Weight, Weight, np.asarray)
    target = draw.one_of([given(scales)], [None, given(sizes)])
    attributes.setdefault("coordinate_transformation_mode", draw.one_of(*TRANSFORMATIONS))
    check_op("Resize", x, roi, *target, dynamic=draw.some_axes(x.ndim), **attributes)


@seeded(20)
def test_nearest_matches_onnx_runtime(draw):
    x = draw.floats(2, 3, *draw.ints(3, 9, draw.ints(1, 3))).astype(draw.one_of(np.float32, np.float32, np.int32))
    rounding = draw.one_of("floor", "ceil", "round_prefer_floor", "round_prefer_ceil")
    check_resize(draw, x, list(range(draw.one_of(1, 2, 2), x.ndim)), nearest_mode=rounding)


@seeded(15)
def test_linear_matches_onnx_runtime(draw):
    x = draw.floats(2, 3, *draw.ints(3, 9, draw.ints(2, 3)))
    check_resize(draw, x, draw.one_of([2, 3], [1, 2]) if x.ndim == 4 else [2, 3, 4], mode="linear")


@seeded(10)
def test_cubic_matches_onnx_runtime(draw):
    kernel = {"cubic_coeff_a": draw.one_of(-0.5, -0.75), "exclude_outside": draw.flag()}
    check_resize(draw, draw.floats(2, 3, *draw.ints(3, 9, 2)), [2, 3], mode="cubic", **kernel)


@seeded(5)
def test_antialiasing_matches_onnx_runtime(draw):
    smoothing = {"antialias": 1, "exclude_outside": draw.flag(), "coordinate_transformation_mode": "half_pixel"}
    check_resize(
        draw, draw.floats(1, 2, *draw.ints(7, 15, 2)), [2, 3], mode=draw.one_of("linear", "cubic"), **smoothing
    )


@seeded(4)
def test_cropping_matches_onnx_runtime(draw):
    roi = np.array([0, 0, *draw.between(-0.2, 0.4, 2), 1, 1, *draw.between(0.6, 1.2, 2)], np.float32)
    crop = {"coordinate_transformation_mode": "tf_crop_and_resize", "extrapolation_value": 7.0}
    sizes = Weight([1, 2, *draw.ints(1, 5, 2)])
    check_op("Resize", draw.floats(1, 2, 6, 7), roi, None, sizes, mode=draw.one_of("linear", "nearest"), **crop)


@seeded(4)
def test_keeping_the_aspect_ratio_matches_onnx_runtime(draw):
    x, sizes = draw.floats(1, 2, 6, 9), draw.one_of(Weight, np.asarray)(draw.ints(3, 12, 2))
    policy = draw.one_of("not_larger", "not_smaller")
    check_op("Resize", x, None, None, sizes, axes=[3, 2], mode="linear", keep_aspect_ratio_policy=policy)


@seeded(6)
def test_early_opsets_match_onnx_runtime(draw):
    kind, opset, least = draw.one_of(("Upsample", 9, 1), ("Resize", 10, 0.4))
    scales = draw.one_of(Weight, np.asarray)([1, 1, *draw.between(least, 2.5, 2)], np.float32)
    check_op(kind, draw.floats(1, 2, 6, 7), scales, opset=opset, mode=draw.one_of("nearest", "linear"))


@pytest.mark.parametrize("rounding", ["floor", "round_prefer_floor"])
def test_tensorflow_centres_of_opset_11(rounding):
    x, empty = np.arange(35, dtype=np.float32).reshape(1, 1, 5, 7), Weight([], np.float32)
    attributes = {"coordinate_transformation_mode": "tf_half_pixel_for_nn", "nearest_mode": rounding}
    check_op("Resize", x, empty, empty, Weight([1, 1, 8, 4]), opset=11, **attributes)


@pytest.mark.parametrize("dynamic", [(), (2, 3)])
@pytest.mark.parametrize("rounding", ["floor", "round_prefer_floor", "round_prefer_ceil"])
@pytest.mark.parametrize("transformation", ["half_pixel", "half_pixel_symmetric", "align_corners"])
def test_near_ties_go_as_in_onnx_runtime(transformation, rounding, dynamic):
    attributes = {"coordinate_transformation_mode": transformation, "nearest_mode": rounding}
    for old, new in [((20, 12), (6, 28)), ((2, 14), (83, 46))]:
        x = np.arange(np.prod(old), dtype=np.float32).reshape(1, 1, *old)
        check_op("Resize", x, None, None, Weight([1, 1, *new]), dynamic=dynamic, **attributes)


def test_scales_that_change_no_size_copy():
    x = np.arange(42, dtype=np.float32).reshape(1, 1, 6, 7)
    check_op("Resize", x, None, Weight([1, 1, 1.1, 1.1], np.float32), mode="linear")


def test_dynamic_sizes_are_followed():
    graph = testing.build(lambda g, x: g.Resize(x, None, [1, 1, 2, 0.5]), x=["n", 3, "h", "w"])
    batch, _, height, width = graph.inputs[0].shape
    assert graph.outputs[0].shape == (batch, 3, 2 * height, width // 2)


def test_scale_counts_even_where_the_size_stays():
    x = np.arange(42, dtype=np.float32).reshape(1, 1, 6, 7)
    check_op("Resize", x, None, Weight([1, 1, 1.1, 2], np.float32), mode="linear")
