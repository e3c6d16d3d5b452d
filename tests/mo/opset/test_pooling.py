import numpy as np
import pytest
from onnx import helper

import mo
from mo import testing
from tests.support.draws import seeded
from tests.support.onnx_models import Weight, check_op, convert, make_model
from tests.support.runtimes import assert_computes, run_as


def check_pool(draw, kind, outputs=1, **attributes):
    axes = draw.ints(1, 3)
    x, kernel = draw.floats(2, 3, *draw.ints(7, 10, axes)), draw.ints(1, 4, axes)
    if padding := draw.one_of(None, None, None, "SAME_UPPER", "SAME_LOWER"):
        # ONNX Runtime pads wrongly for a dilated window, and for one shorter than its stride.
        attributes |= {"auto_pad": padding, "strides": [draw.ints(1, size) for size in kernel]}
    else:
        attributes |= {"pads": [draw.ints(0, size - 1) for size in kernel * 2], "ceil_mode": draw.flag()}
        attributes |= {"strides": draw.ints(1, 4, axes), "dilations": draw.maybe(draw.ints(1, 2, axes))}
    if attributes.get("ceil_mode") and attributes.get("count_include_pad"):  # refused if dilated
        attributes["dilations"] = None
    dynamic = draw.some_axes(2 if padding and outputs == 2 else x.ndim)
    check_op(kind, x, outputs=outputs, opset=22, kernel_shape=kernel, dynamic=dynamic, **attributes)


@seeded(15)
def test_max_pool_matches_onnx_runtime(draw):
    check_pool(draw, "MaxPool")


@seeded(8)
def test_max_pool_indices_match_onnx_runtime(draw):
    check_pool(draw, "MaxPool", outputs=2, storage_order=draw.flag())


@seeded(20)
def test_average_pool_matches_onnx_runtime(draw):
    check_pool(draw, "AveragePool", count_include_pad=draw.flag())


def test_average_that_the_standard_leaves_open_is_refused():
    window = {"kernel_shape": [3], "strides": [2], "dilations": [2], "ceil_mode": 1, "count_include_pad": 1}
    x = np.ones((1, 1, 8), np.float32)
    model = make_model([helper.make_node("AveragePool", ["x"], ["y"], **window)], {"x": x}, ["y"])
    with pytest.raises(mo.Error, match="implementations disagree"):
        run_as(".xml", convert(model), [x])


@seeded(6)
def test_lp_pool_matches_onnx_runtime(draw):
    check_pool(draw, "LpPool", p=draw.ints(1, 3))


@seeded(15)
def test_openvino_follows_padding_that_onnx_runtime_lacks(draw):
    """Negative padding, padding beyond the kernel, and any window that pads by itself."""
    axes, (kind, attributes) = draw.ints(1, 2), draw.one_of(("MaxPool", {}), ("AveragePool", {"count_include_pad": 1}))
    x, kernel = draw.floats(1, 2, *draw.ints(11, 14, axes)), draw.ints(1, 3, axes)
    pads = [draw.ints(-2, size - 1 if kind == "MaxPool" else 4) for size in kernel * 2]
    attributes |= draw.one_of(
        {"pads": pads, "ceil_mode": draw.flag()}, {"auto_pad": draw.one_of("SAME_UPPER", "SAME_LOWER")}
    )
    attributes |= {"kernel_shape": kernel, "strides": draw.ints(1, 4, axes), "dilations": draw.ints(1, 2, axes)}
    graph = testing.build(lambda g, x: getattr(g, kind)(x, **attributes), x=draw.one_of(x.shape, [None] * x.ndim))
    assert_computes(graph, [x], testing.evaluate(graph, x))


@seeded(4)
def test_global_pools_match_onnx_runtime(draw):
    x, kind = draw.floats(2, 3, *draw.ints(1, 5, draw.ints(1, 3))), draw.one_of("Max", "Average", "Lp")
    check_op(f"Global{kind}Pool", x, dynamic=draw.some_axes(x.ndim), p=draw.ints(1, 3) if kind == "Lp" else None)


@seeded(4)
def test_max_pool_keeps_bytes(draw):
    check_op("MaxPool", draw.bytes(draw.one_of(np.int8, np.uint8), 1, 2, 5, 5), kernel_shape=[2, 2], pads=[1, 1, 1, 1])


@seeded(4)
def test_max_unpool_matches_onnx_runtime(draw):
    x, shape = draw.floats(2, 3, 3, 4), draw.maybe(Weight([2, 3, 7, 9]))
    indices = draw.random.permutation(2 * 3 * 6 * 8)[: x.size].reshape(x.shape)
    check_op("MaxUnpool", x, indices, shape, kernel_shape=[2, 2], strides=[2, 2], dynamic=draw.some_axes(4))


def test_huge_window_on_a_constant_is_refused_at_once():
    window = {"kernel_shape": [10**6 + 1] * 2, "pads": [10**6 // 2] * 4}
    with pytest.raises(mo.Error, match="would pad"):
        testing.build(lambda g: g.MaxPool(np.ones((1, 1, 1, 1), np.float32), **window))


def test_overhang_is_not_counted_with_the_padding():
    x = np.ones((1, 1, 10, 13), np.float32)
    check_op("AveragePool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4, ceil_mode=1, count_include_pad=1)


@pytest.mark.parametrize("kind", ["MaxPool", "AveragePool"])
def test_rounding_up_admits_a_window_larger_than_the_input(kind):
    x = np.array([[[1, 3]]], np.float32)
    graph = testing.build(lambda g, x: getattr(g, kind)(x, kernel_shape=[3], strides=[2], ceil_mode=1), x=x.shape)
    assert_computes(graph, [x], [np.float32([[[3 if kind == "MaxPool" else 2]]])])
