import numpy as np

from mo import testing
from mo.graph.types import TensorType
from mo.opset.normalization import LayerNormalization
from tests.support.draws import seeded
from tests.support.onnx_models import Weight, check_op
from tests.support.runtimes import assert_computes


def image(draw, least_axes=0):
    return 3 * draw.floats(2, 6, *draw.ints(2, 4, draw.ints(least_axes, 3))) + 1


@seeded(5)
def test_batch_normalization_matches_onnx_runtime(draw):
    x, training = image(draw), draw.flag()
    vectors = map(Weight, (*draw.floats(3, 6), draw.between(0.5, 2, 6)))
    attributes = {"epsilon": 0.1, "momentum": 0.7, "training_mode": training}
    check_op("BatchNormalization", x, *vectors, outputs=1 + 2 * training, dynamic=draw.some_axes(x.ndim), **attributes)


@seeded(2)
def test_batch_normalization_per_element_matches_onnx_runtime(draw):
    x = image(draw, 1)
    statistics = (Weight(draw.between(0.5, 2, *x.shape[1:])) for _ in range(4))
    check_op("BatchNormalization", x, *statistics, opset=7, spatial=0)


@seeded(4)
def test_instance_normalization_matches_onnx_runtime(draw):
    x = image(draw, 1)
    check_op("InstanceNormalization", x, *map(Weight, draw.floats(2, 6)), epsilon=0.1, dynamic=draw.some_axes(x.ndim))


@seeded(6)
def test_group_normalization_matches_onnx_runtime(draw):
    x, groups, opset = image(draw, 1), draw.one_of(1, 2, 3, 6), draw.one_of(18, 21)
    vectors = map(Weight, draw.floats(2, 6 if opset == 21 else groups))
    check_op(
        "GroupNormalization", x, *vectors, opset=opset, num_groups=groups, epsilon=0.1, dynamic=draw.some_axes(x.ndim)
    )


@seeded(6)
def test_layer_normalization_matches_onnx_runtime(draw):
    x = image(draw)
    axis = draw.ints(-x.ndim, x.ndim - 1)
    scale, shift = map(Weight, draw.floats(2, *x.shape[axis:]))
    attributes = {"axis": axis, "epsilon": 0.1, "outputs": draw.one_of(1, 3)}
    check_op("LayerNormalization", x, scale, draw.maybe(shift), dynamic=draw.some_axes(x.ndim), **attributes)


@seeded(5)
def test_rms_normalization_matches_onnx_runtime(draw):
    x, (kind, opset) = image(draw), draw.one_of(("RMSNormalization", 23), ("SimplifiedLayerNormalization", 21))
    axis = draw.one_of(-1, draw.ints(0, x.ndim - 1))
    check_op(kind, x, Weight(draw.floats(*x.shape[axis:])), opset=opset, axis=axis, dynamic=draw.some_axes(x.ndim))


@seeded(6)
def test_lp_normalization_matches_onnx_runtime(draw):
    x = image(draw) * draw.one_of(1, 1e-6)
    x[0] = 0
    check_op("LpNormalization", x, axis=draw.ints(-1, x.ndim - 1), p=draw.ints(1, 2), dynamic=draw.some_axes(x.ndim))


@seeded(5)
def test_lrn_matches_onnx_runtime(draw):
    attributes = {
        "size": draw.one_of(1, 3, 5, 7),
        "alpha": 0.3,
        "beta": draw.one_of(0.5, 0.75),
        "bias": draw.one_of(1.0, 2.0),
    }
    check_op("LRN", 3 * draw.floats(2, draw.one_of(3, 8), 4, 5), dynamic=draw.some_axes(4), **attributes)


def test_lrn_of_even_size_reaches_further_ahead():
    x = np.array([[[1], [2], [3]]], np.float32)
    graph = testing.build(lambda g, x: g.LRN(x, size=2, alpha=2.0, beta=1.0, bias=0.0), x=x.shape)
    assert_computes(graph, [x], [x / np.array([[5], [13], [9]], np.float32)])


def test_cost_doubles_with_scale_and_shift():
    x, ones = testing.tensor([3, 5]), TensorType.holding(np.ones(5, np.float32))
    assert LayerNormalization().cost(x, ones).flops == 30
    assert LayerNormalization().cost(x, testing.tensor([5]), testing.tensor([5])).flops == 60
