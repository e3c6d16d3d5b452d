import numpy as np
import pytest

from mo import testing
from mo.graph.constants import Constant
from mo.passes.schedule import run_phase
from tests.support.arrays import noise
from tests.support.optimising import batch_norm, conv_channels_last, only, ops_left, optimised, reasons
from tests.support.runtimes import assert_close, run_as

IMAGE = ["batch", 4, 6, 6]
PER_CHANNEL = noise(4, 1, 1, seed=7)


def conv(g, x, **attributes):
    return g.Conv(x, noise(4, 4, 3, 3), **attributes)


@pytest.mark.parametrize("axes", [1, 2, 3])
@pytest.mark.parametrize("group", [1, 2, 4])
@pytest.mark.parametrize("kind", ["Conv", "ConvTranspose"])
def test_batch_norm_folds_into_convolution_with_bias(kind, group, axes):
    def model(g, x):
        w = noise(8, 4 // group, *[2] * axes) if kind == "Conv" else noise(4, 8 // group, *[2] * axes)
        return batch_norm(g, getattr(g, kind)(x, w, noise(8), group=group, dilations=[2] * axes))

    assert ops_left(model, x=["batch", 4, *[4] * axes]) == [kind]


def test_output_channel_of_grouped_transposed_convolution_is_axis_1():
    def model(g, x):
        return batch_norm(g, g.ConvTranspose(x, noise(16, 8, 1, 5), group=2))

    assert ops_left(model, x=[1, 16, 2, 3]) == ["ConvTranspose"]


def test_convolutions_that_share_weights_each_get_a_copy():
    def model(g, x, y):
        w = g.const(noise(4, 4, 3, 3))
        return batch_norm(g, g.Conv(x, w), seed=1), batch_norm(g, g.Conv(y, w), seed=2), g.Conv(g.Relu(x), w)

    assert sorted(ops_left(model, x=IMAGE, y=IMAGE)) == ["Conv", "Conv", "Conv", "Relu"]


def test_chain_is_folded_in_float64():
    def model(g, x):
        return g.Div(g.Div(g.Mul(conv(g, x), 0.1), 0.7), 0.3)

    factor = float(np.float32(0.1)) / float(np.float32(0.7)) / float(np.float32(0.3))
    want = (noise(4, 4, 3, 3).astype(np.float64) * factor).astype(np.float32)
    np.testing.assert_array_equal(only(optimised(model, x=IMAGE), "Conv").operands[1].array, want)


def test_weights_are_not_read_until_they_are_written():
    def unreadable():
        raise AssertionError("the weights were read")

    def model(g, x):
        return batch_norm(g, g.Conv(x, g.const(Constant.deferred(np.float32, (64, 4, 3, 3), unreadable))))

    graph = testing.build(model, x=IMAGE)
    run_phase(graph, "middle")
    assert testing.op_types(graph) == ["Conv"]


def test_constant_along_a_spatial_axis_is_not_folded():
    def model(g, x):
        return g.Mul(conv_channels_last(g, x, channels=512), noise(2, 512))

    assert "Mul" in ops_left(model, x=[1, 2, 2, 3])


def test_constant_that_enlarges_the_result_is_not_folded():
    assert ops_left(lambda g, x: g.Mul(g.Conv(x, noise(1, 4, 1, 1)), PER_CHANNEL), x=IMAGE) == ["Conv", "Mul"]


def test_second_consumer_keeps_the_norm_and_is_named():
    def model(g, x):
        y = conv(g, x)
        return batch_norm(g, y), y

    graph = optimised(model, x=IMAGE)
    assert testing.op_types(graph) == ["Conv", "BatchNormalization"]
    assert "(Conv) before it has another consumer" in reasons(graph)


def test_quantised_weights_stay():
    def model(g, x):
        w = g.DequantizeLinear(np.arange(144, dtype=np.uint8).reshape(4, 4, 3, 3), np.float32(0.01), np.uint8(70))
        return batch_norm(g, g.Conv(x, w))

    graph = optimised(model, x=IMAGE)
    assert testing.op_types(graph) == ["DequantizeLinear", "Conv", "BatchNormalization"]
    assert "quantised" in reasons(graph)


@pytest.mark.parametrize(
    ("layer", "left"),
    [
        (lambda g, x: g.MatMul(x, noise(4, 5)), ["Gemm"]),
        (lambda g, x: g.Gemm(x, noise(5, 4), noise(1, 5), transB=1), ["Gemm"]),
        (lambda g, x: g.Gemm(x, noise(4, 5), noise(5), beta=0.5), ["Gemm", "BatchNormalization"]),
        (lambda g, x: g.Gemm(x, noise(4, 5), noise(3, 1)), ["Gemm", "BatchNormalization"]),
    ],
)
def test_batch_norm_after_product(layer, left):
    assert ops_left(lambda g, x: batch_norm(g, layer(g, x)), x=[3, 4]) == left


def test_batch_norm_over_the_rows_of_a_product_stays():
    left = ops_left(lambda g, x: batch_norm(g, g.MatMul(x, noise(4, 4))), x=[2, 4, 4])
    assert left == ["MatMul", "BatchNormalization"]


def test_large_shared_matrix_is_not_copied():
    def model(g, x):
        w = g.const(noise(200, 200))
        return g.Mul(g.MatMul(g.MatMul(x, w), w), 0.5)

    assert ops_left(model, x=[1, 2, 200]) == ["MatMul", "MatMul", "Mul"]


@pytest.mark.parametrize(("target", "folds"), [([0, 4, 16], True), ([0, 16, 4], False)])
def test_fold_looks_through_views_that_keep_the_channels(target, folds):
    def model(g, x):
        return g.Mul(g.Transpose(g.Reshape(conv(g, x), target), perm=(0, 2, 1)), noise(target[1]))

    assert ("Mul" not in ops_left(model, x=IMAGE)) == folds


@pytest.mark.parametrize("group", [1, 2])
def test_batch_norm_folds_forwards_without_padding(group):
    assert ops_left(lambda g, x: g.Conv(batch_norm(g, x), noise(6, 4 // group, 3, 3), group=group), x=IMAGE) == ["Conv"]


def test_padding_keeps_a_batch_norm_before_the_convolution():
    graph = optimised(lambda g, x: conv(g, batch_norm(g, x), pads=[1] * 4), x=IMAGE)
    assert testing.op_types(graph) == ["BatchNormalization", "Conv"]
    assert "it pads its input" in reasons(graph)


@pytest.mark.parametrize(("pads", "left"), [(0, []), (1, ["Add"])])
@pytest.mark.parametrize("order", [[2, 1, 0], [1, 2, 0]])
def test_preprocessing_folds_as_far_as_is_exact(pads, left, order):
    def model(g, x):
        x = g.Div(g.Sub(g.Gather(x, order, axis=3), [123, 117, 104]), [58, 57, 60])
        return conv_channels_last(g, x, kernel=3, pads=[pads] * 4)

    assert ops_left(model, x=["batch", 5, 5, 3]) == ["Transpose", *left, "Conv", "Transpose"]


def test_large_mean_is_not_moved_behind_a_product():
    x = 1e4 + noise(3, 4)
    assert ops_left(lambda g, x: g.MatMul(g.Sub(x, 1e4), noise(4, 2)), x, x=[3, 4]) == ["Sub", "MatMul"]


def test_scale_of_large_inputs_survives_fp16():
    def model(g, x):
        return g.MatMul(g.Div(x, spread), noise(16, 8))

    spread = np.float32([1, 1e8] * 8)
    x = noise(3, 16) * spread
    graph = optimised(model, x, x=[3, 16])
    assert_close(run_as(".xml", graph, [x], compress_to_fp16=True), [x / spread @ noise(16, 8)], 2e-3)


def test_norm_of_large_results_survives_fp16():
    def model(g, x):
        ones = np.ones(4)
        return g.BatchNormalization(conv(g, x), ones, ones, ones, ones * 1e14)

    x = noise(2, 4, 6, 6) * 1e7
    graph = optimised(model, x, x=IMAGE)
    assert_close(run_as(".xml", graph, [x], compress_to_fp16=True), testing.evaluate(graph, x), 2e-3)


def test_what_cannot_fold_becomes_one_node():
    def model(g, x):
        return g.Sub(PER_CHANNEL, g.Mul(batch_norm(g, x), PER_CHANNEL))

    assert ops_left(model, x=IMAGE) == ["BatchNormalization"]


def test_rounding_by_a_large_addend_is_kept():
    assert ops_left(lambda g, x: g.Sub(g.Add(x, 12582912), 12582912), x=[3, 4]) == ["Add", "Sub"]


def test_factors_before_rounding_are_kept():
    left = ops_left(lambda g, x: g.Floor(g.Div(g.Mul(x, 2), 82)), np.full((1, 1), 41, np.float32), x=[1, 1])
    assert left == ["Mul", "Div", "Floor"]


def test_division_by_zero_is_not_folded():
    assert ops_left(lambda g, x: g.Div(conv(g, x), 0), x=IMAGE) == ["Conv", "Div"]
