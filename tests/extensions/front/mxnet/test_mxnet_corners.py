"""Where MXNet departs from the like-named ops elsewhere."""

import numpy as np
import pytest

import mo
from mo import testing
from tests.support.arithmetic import per_channel, pool
from tests.support.arrays import floats, noise
from tests.support.mxnet_models import Symbol, check_op, convert_op
from tests.support.runtimes import assert_close, run_as

X = noise(1, 3, 5, 5) - 3
IMAGE = np.arange(0, 240, 4, dtype=np.uint8).reshape(4, 5, 3)


@pytest.mark.parametrize(
    ("op", "operands", "want"),
    [
        ("log1p", [floats(1e-8, -1e-8)], [1e-8, -1e-8]),
        ("expm1", [floats(1e-8, -1e-8)], [1e-8, -1e-8]),
        ("round", [floats(0.49999997, -0.5, 2.5, 8388609)], [0, -1, 3, 8388609]),
        ("rint", [floats(-0.49999997, -0.5, 1.5, 8388609)], [0, -1, 1, 8388609]),
        ("_hypot", [floats(3e-30, 3e30, 0), floats(4e-30, -4e30, 0)], [5e-30, 5e30, 0]),
    ],
)
@pytest.mark.parametrize("suffix", [".xml", ".onnx"])
def test_small_and_large_values_are_kept(op, operands, want, suffix):
    [got] = run_as(suffix, convert_op(op, operands, {}), operands)
    np.testing.assert_allclose(got, want, rtol=0 if op in ("round", "rint") else 1e-5)


def test_the_old_pooling_pads_with_zeros_and_divides_by_the_whole_kernel():
    padded = np.pad(X, [(0, 0), (0, 0), (1, 1), (1, 1)])
    window = {"kernel": (2, 2), "stride": (2, 2), "pooling_convention": "full"}
    check_op("Pooling_v1", X, pad=(1, 1), want=pool(padded, "max", (4, 4), 2, 2), **window)
    check_op("Pooling_v1", X, pool_type="avg", want=pool(X, "sum", (3, 3), 2, 2) / 4, **window)


def test_resizing_to_one_pixel_takes_the_first():
    check_op("_contrib_BilinearResize2D", X, height=1, width=1, align_corners=False, want=X[:, :, :1, :1])


def test_a_range_is_counted_in_double_precision():
    check_op("_arange", start=0, stop=0.3, step=0.1, want=floats(0, 0.1, 0.2))


@pytest.mark.parametrize(
    ("op", "x", "attrs", "want"),
    [
        ("to_tensor", IMAGE, {}, IMAGE.transpose(2, 0, 1) / 255),
        ("to_tensor", IMAGE[None], {}, IMAGE.transpose(2, 0, 1)[None] / 255),
        ("normalize", X, {"mean": (1, 2, 3), "std": 2}, (X - per_channel(floats(1, 2, 3))) / 2),
        ("flip_left_right", IMAGE, {}, IMAGE[:, ::-1]),
        ("crop", IMAGE, {"x": 2, "y": 1, "width": 3, "height": 2}, IMAGE[1:3, 2:]),
        ("resize", IMAGE, {"size": (3, 2), "interp": 0}, IMAGE[::2, [0, 1, 3]]),
        ("resize", np.float32(IMAGE[:, :4]), {"size": 2}, IMAGE[:, :4].reshape(2, 2, 2, 2, 3).mean((1, 3))),
    ],
)
def test_image_transforms(op, x, attrs, want):
    net = Symbol()
    data = net.variable("data", __shape__=x.shape, __dtype__=3 * (x.dtype == np.uint8))
    graph = net.convert(net.op(f"_image_{op}", "y", data, **attrs))
    assert_close(testing.evaluate(graph, x), [want.astype(np.float32) if want.dtype == float else want])


@pytest.mark.parametrize("shape", ["[2,3]", "[?,3]"])
def test_an_open_size_is_that_of_the_tensor_that_it_meets(shape):
    net, x = Symbol(), noise(2, 3)
    ones = net.op("_ones", "ones", shape=(4, 0))
    joined = net.op("Concat", "joined", net.variable("data"), net.op("transpose", "turned", ones), dim=1)
    graph = net.convert(joined, net.op("sum", "count", ones), input_shape=shape)
    assert_close(run_as(".onnx", graph, [x]), [np.pad(x, [(0, 0), (0, 4)], constant_values=1), floats(8)])


def test_an_open_size_that_meets_nothing_is_refused():
    with pytest.raises(mo.Error, match="size of 0"):
        run_as(".onnx", convert_op("_zeros", [], {"shape": (0, 3)}), [])


def test_a_region_of_no_image_pools_to_zeros():
    regions = floats([-1, 0, 0, 4, 4], [0, 0, 0, 4, 4], [1, 0, 0, 4, 4])
    want = X.max((2, 3), keepdims=True) * floats(0, 1, 0).reshape(3, 1, 1, 1)
    check_op("ROIPooling", X, regions, pooled_size=(1, 1), spatial_scale=1, want=want)


def test_position_sensitive_pooling_with_more_cells_than_groups():
    x = noise(1, 4, 3, 3)
    want = x[0, [[0, 0, 1], [0, 0, 1], [2, 2, 3]], np.arange(3)[:, None], np.arange(3)][None, None]
    sizes = {"output_dim": 1, "pooled_size": 3, "group_size": 2}
    check_op("_contrib_PSROIPooling", x, floats([0, 0, 0, 2, 2]), spatial_scale=1, want=want, **sizes)


def test_proposals_repeat_and_cells_beyond_the_image_come_last():
    scores, shifts = np.zeros((1, 2, 1, 3), np.float32), np.zeros((1, 4, 1, 3), np.float32)
    scores[0, 1, 0], shifts[0, 0, 0, 0] = [0.5, 0.7, 0.9], 0.25
    boxes = [[0, 8, 0, 15, 7], [0, 2, 0, 9, 7], [0, 16, 0, 21, 7]]
    want = [floats(*boxes, boxes[0]), floats([0.7], [0.5], [-1], [0.7])]
    attrs = {"scales": (1,), "ratios": (1,), "feature_stride": 8, "rpn_min_size": 2, "rpn_post_nms_top_n": 4}
    check_op("_contrib_Proposal", scores, shifts, floats([8, 22, 1]), output_score=True, want=want, **attrs)
