"""The files hold none of the forms that older releases of ncnn get wrong."""

import re

import numpy as np
import pytest

import mo
from mo import testing
from mo.testing import tensor
from tests.support.arrays import noise
from tests.support.ncnn_runtime import check, layers_in, run_ncnn

SIZES = np.geomspace(1e-30, 3e38, 400)
SIGNED = np.concatenate([-SIZES, [0], SIZES, np.linspace(-3, 3, 199)])
UP_TO_OVERFLOW = np.append(SIGNED[np.abs(SIGNED) < 89], [-89.3, 89.3])
NEAR_ONE = 1 - np.geomspace(1e-7, 1, 50)
ARGUMENTS = {
    "Sign": SIGNED,
    "Expm1": SIGNED[SIGNED < 88],
    "Log1p": np.concatenate([SIGNED[SIGNED > -1], -NEAR_ONE, [-1, np.inf]]),
    "Sinh": UP_TO_OVERFLOW,
    "Cosh": UP_TO_OVERFLOW,
    "Asinh": np.append(SIGNED, [-np.inf, np.inf]),
    "Acosh": np.append(1 + SIZES, np.inf),
    "Atanh": np.concatenate([SIGNED[np.abs(SIGNED) < 1], NEAR_ONE, [-1, 1]]),
}


@pytest.mark.parametrize("op", ARGUMENTS)
def test_a_newer_function_keeps_its_small_and_large_values(op, tmp_path):
    x = np.float32(ARGUMENTS[op])[None]
    graph = testing.build(lambda g, x: getattr(g, op)(x), x=x.shape)
    mo.save_model(graph, path := tmp_path / "model.param")
    assert all(int(words[6].removeprefix("0=")) < 20 for words in layers_in(path) if words[0] == "UnaryOp")
    np.testing.assert_allclose(run_ncnn(path, {"x": x}, ["y0"]), testing.evaluate(graph, x), rtol=2e-6)


@pytest.mark.parametrize("op", ["Sign", "Expm1", "Log1p", "Sinh", "Cosh", "Asinh"])
def test_a_newer_function_can_be_selected(op):
    check(lambda g, x: g.Where(g.Greater(x, 0), getattr(g, op)(g.Abs(x)), x), x=[2, 8])


def test_sign_of_integers():
    check(lambda g, x: g.Sign(x), np.int64([[-70000, -1, 0, 5]]), x=tensor([1, 4], np.int64), tolerance=0)


ON_THREE_AXES = {
    "BNLL": lambda g, x: g.Softplus(x),
    "CumulativeSum": lambda g, x: g.CumSum(x, 2),
    "Dequantize": lambda g, x: g.Neg(x),
    "Erf": lambda g, x: g.Erf(x),
    "HardSigmoid": lambda g, x: g.HardSigmoid(x),
    "HardSwish": lambda g, x: g.HardSwish(x),
    "LayerNorm": lambda g, x: g.LayerNormalization(x, noise(5), noise(5)),
    "Log": lambda g, x: g.Log(g.Abs(x)),
    "Power": lambda g, x: g.Pow(x, 3.0),
    "RMSNorm": lambda g, x: g.RMSNormalization(x, noise(5)),
    "Threshold": lambda g, x: g.Greater(x, 0),
    "Tile": lambda g, x: g.Tile(x, [1, 1, 2, 1, 1]),
}


@pytest.mark.parametrize("shape", [[2, 8, 2, 3, 5], ["n", 3, None, None, 5]], ids=str)
@pytest.mark.parametrize("layer", ON_THREE_AXES)
def test_a_layer_gets_no_blob_of_four_axes(layer, shape):
    layers = check(ON_THREE_AXES[layer], x=tensor(shape, np.int32 if layer == "Dequantize" else np.float32))
    assert "Reshape" in layers[: layers.index(layer)]


def test_every_string_has_a_comma(tmp_path):
    mo.save_model(testing.build(lambda g, x: g.Slice(x, [1], [-1], [1]), x=[1, None]), tmp_path / "model.param")
    assert ["," in text for text in re.findall(r'="(.*?)"', (tmp_path / "model.param").read_text())] == [True] * 3
