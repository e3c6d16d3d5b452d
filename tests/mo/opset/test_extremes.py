"""Each element keeps its relative accuracy on the runtimes, however small or large it is."""

import math

import numpy as np
import pytest

from mo import testing
from tests.support import ncnn_runtime
from tests.support.runtimes import run_as

SIZES = np.float32([1e-30, 1e-10, 1e-6, 1e-3, 0.02, 0.3, 0.9, 2, 4, 7, 9])
FUNCTIONS = {
    "Erfc": (np.vectorize(math.erfc), [*SIZES, *-SIZES, 0, 1e30, -1e30]),
    "Expm1": (np.expm1, [*SIZES, *-SIZES, 80, -1e30]),
    "Log1p": (np.log1p, [*SIZES, *-SIZES[:7], 1e30]),
}


@pytest.mark.parametrize("suffix", [".xml", ".onnx"])
@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_keep_their_small_values(name, suffix):
    function, x = FUNCTIONS[name][0], np.float32([FUNCTIONS[name][1]])
    [y] = run_as(suffix, testing.build(lambda g, x: getattr(g, name)(x), x=x.shape), [x])
    np.testing.assert_allclose(y, function(x.astype(np.float64)), rtol=2e-5)


def test_the_tail_of_erfc_on_ncnn():
    ncnn_runtime.check(lambda g, x: g.Erfc(x), np.float32([[5, 5.1, 5.2, 5.3]]), tolerance=1e-10, x=[1, 4])


@pytest.mark.parametrize("suffix", [".xml", ".onnx"])
@pytest.mark.parametrize("fmod", [0, 1])
@pytest.mark.parametrize("shape", [[600], [None]])
def test_remainders_are_exact(shape, fmod, suffix):
    random = np.random.default_rng(0)
    a = (random.normal(size=600) * 10 ** random.uniform(-6, 34, 600)).astype(np.float32)
    b = (random.normal(size=600) * 10 ** random.uniform(-1, 6, 600)).astype(np.float32)
    a[:4], b[:4] = [49, 3e38, -3, 0], [7, 7, np.inf, -2]
    graph = testing.build(lambda g, a, b: [g.Mod(a, each, fmod=fmod) for each in (b, 1.7)], a=shape, b=shape)
    for y, divisor in zip(run_as(suffix, graph, [a, b]), (b, np.float32(1.7))):
        np.testing.assert_array_equal(y, (np.fmod if fmod else np.mod)(a, divisor))


def test_remainders_of_int64_are_exact_in_onnx():
    graph = testing.build(lambda g, a: g.Mod(a, 10, fmod=1), a=testing.tensor([2], np.int64))
    assert run_as(".onnx", graph, [np.array([2**62 + 3, -(2**62) - 3])])[0].tolist() == [7, -7]
