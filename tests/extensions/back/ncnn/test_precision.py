"""In 16 bits, what needs more of them is still right, and products are still fast."""

import numpy as np
import pytest

import mo
from mo import testing
from mo.testing import tensor
from tests.support.arrays import noise
from tests.support.ncnn_runtime import layers_in, run_ncnn
from tests.support.runtimes import assert_close

FLOAT32 = np.dtype(np.float32)
LEAST = float(np.finfo(np.float32).min)
TABLE = np.arange(1200, dtype=np.float32).reshape(600, 2) % 127
# 16 bits hold these exactly, and their products with small whole numbers.
KERNEL, MATRIX = np.sign(noise(8, 8, 1, 1)), np.sign(noise(8, 8))
IMAGE = np.round(noise(1, 8, 4, 4) * 3)
PAIR, PEAK = np.float32([[301, 403]]), 1 + np.eye(1, 5000, 4097, np.float32) / 9999
MASKED = [IMAGE[:, :, 0, 0], np.int64([[1, 1, 0, 1, 0, 0, 1, 1]])]


def floats(g, x):
    return g.Cast(x, to=FLOAT32)


def add_positions(g, x):
    return g.Add(x, g.Gather(TABLE, g.Range(0, g.Squeeze(g.dim(x, 1)), 1)))


def masked_scores(g, x, y):
    return g.Softmax(g.Add(g.MatMul(x, MATRIX), g.Mul(g.Sub(1, floats(g, y)), LEAST)))


def angles(g, x):
    return g.Sin(g.MatMul(g.Unsqueeze(g.Mul(floats(g, x), 0.5), [2]), np.float32([[1, 0.37, 0.011]])))


def standardised(g, x):
    return g.BatchNormalization(x, *np.float32([[1], [0], [1e6], [2**14]]), epsilon=0.0)


CASES = {
    "mask": (masked_scores, *MASKED),
    "norm": (lambda g, x: g.LpNormalization(g.Relu(x)), PAIR),
    "dot": (lambda g, x, y: g.ReduceSum(g.Mul(x, y), [1]), PAIR, PAIR),
    "epsilon": (lambda g, x: g.Sqrt(g.Add(g.Abs(x), 1.1e-12)), np.float32([[0, 3e-13]])),
    "exponential": (lambda g, x: g.Neg(g.Exp(x)), np.float32([[20.01, 19.3]])),
    "argmax": (lambda g, x: g.ArgMax(x, axis=1), PEAK),
    "index as a float": (lambda g, x: g.Mul(floats(g, g.ArgMax(x, axis=1)), 3), PEAK),
    "comparison": (lambda g, x, y: g.Less(g.Relu(x), y), PAIR, PAIR + np.float32([0.01, -0.01])),
    "rounding": (lambda g, x: g.Floor(g.Add(x, 0.5)), np.float32([[4096.6, 2.4999]])),
    "integers": (lambda g, x: (g.Add(x, 1), g.Transpose(x, perm=[0, 2, 1])), np.int64([[[7001, 3], [257, -4099]]])),
    "small integers": (floats, np.int8([[-128, 3, 127]])),
    "embedding": (lambda g, x: (g.Gather(TABLE, x), g.Greater(x, 257)), np.int64([[1, 257, 299, 599]])),
    "positions": (add_positions, np.ones((1, 600, 2), np.float32)),
    "table of positions": (lambda g, x: g.Gather(TABLE + 3000, g.Add(x, 1)), np.int64([[1, 257, 598]])),
    "size": (lambda g, x: g.Mul(x, floats(g, g.dim(x, 1))), np.ones((1, 4097), np.float32)),
    "angles": (angles, np.int64([[3, 257, 301]])),
    "frequencies": (lambda g, x: g.Cos(g.MatMul(x, np.float32([[1, 0.37], [0.011, 0]]))), PAIR / 7),
    "long softmax": (lambda g, x: g.Softmax(x), noise(1, 3000)),
    "large pool": (lambda g, x: g.AveragePool(x, kernel_shape=(30, 30)), noise(1, 4, 31, 31) + 3),
    "large constant": (lambda g, x: g.Add(g.Conv(x, KERNEL), 70001), IMAGE),
    "large weights": (lambda g, x: g.Conv(x, KERNEL * 70001), IMAGE),
    "tiny weights": (lambda g, x: g.Conv(x, KERNEL * 1.1e-7), IMAGE),
    "statistics": (standardised, np.float32([[1000100]])),
    "product of counts": (lambda g, x: g.MatMul(floats(g, x), MATRIX), np.arange(70001, 70009)[None]),
    "quantised product": (lambda g, x: g.MatMulInteger(x, np.int8(MATRIX * 127)), np.uint8([range(247, 255)])),
    "power spectrum": (lambda g, x: g.Log(g.MatMul(g.Mul(x, x), np.abs(noise(2, 3)))), PAIR),
    "groups": (lambda g, x: g.Conv(g.Relu(x), KERNEL[:, :4], group=2), IMAGE),
    "transposed groups": (lambda g, x: g.ConvTranspose(g.Relu(x), KERNEL, group=2), IMAGE),
    "two kinds of reader": (lambda g, x: (g.Floor(y := g.Conv(x, KERNEL)), g.Relu(y), g.Ceil(y), y), IMAGE),
}


def saved(folder, function, *arrays):
    """Long axes are dynamic."""
    types = (tensor([None if size > 512 else size for size in x.shape], x.dtype) for x in arrays)
    graph = testing.build(function, **dict(zip("xy", types)))
    mo.save_model(graph, folder / "model.param")
    return graph, folder / "model.param"


@pytest.mark.parametrize("case", CASES)
def test_as_exact_in_16_bits_as_in_32(case, tmp_path):
    function, *arrays = CASES[case]
    graph, path = saved(tmp_path, function, *arrays)
    want = [np.float32(y) for y in testing.evaluate(graph, *arrays)]
    for half in (False, True):
        assert_close(run_ncnn(path, dict(zip("xy", arrays)), graph.output_names, half=half), want, 1e-5)


def in_fp32(path):
    return [words[0] for words in layers_in(path) if words[-1] == "31=23"]


def test_a_plain_network_has_no_layer_in_fp32(tmp_path):
    def function(g, x):
        y = g.Swish(g.Conv(g.Mul(floats(g, x), 1 / 255), KERNEL, noise(8) * 1e-9))
        y = g.Add(y, g.Mul(y, g.Sigmoid(g.Conv(g.GlobalAveragePool(y), KERNEL))))
        y = g.Conv(g.Mul(y, g.Conv(g.Mul(y, g.Clip(g.Add(y, 3), 0, 6)), KERNEL)), KERNEL)
        y = g.MaxPool(g.Pad(y, [0, 0, 1, 1, 0, 0, 0, 0], -np.inf), kernel_shape=(5, 5))
        return g.Softmax(g.LayerNormalization(g.MatMul(g.Flatten(y), MATRIX), noise(8)))

    assert in_fp32(saved(tmp_path, function, np.uint8(np.abs(IMAGE)))[1]) == []


def test_fp32_ends_at_the_products(tmp_path):
    def function(g, x, y):
        return g.ArgMax(g.MatMul(g.Relu(g.MatMul(masked_scores(g, g.Tanh(x), y), MATRIX)), MATRIX), axis=1)

    layers = in_fp32(saved(tmp_path, function, *MASKED)[1])
    assert "Softmax" in layers
    assert not {"InnerProduct", "TanH"} & set(layers)


@pytest.mark.parametrize(("width", "is_avoided"), [(8, False), (10, False), (12, True), (14, True), (600, True)])
def test_the_faulty_depthwise_code_on_arm_is_avoided(width, is_avoided, tmp_path):
    def function(g, x):
        return g.Relu(g.Conv(x, noise(8, 1, 3, 3), group=8, strides=(2, 2), pads=(1, 1, 1, 1)))

    [words] = layers_in(saved(tmp_path, function, noise(1, 8, 6, width))[1])
    assert ("31=1" in words) == is_avoided
