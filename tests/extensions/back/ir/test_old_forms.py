"""Layers are written in forms that the oldest supported release loads."""

import re

import numpy as np
import pytest
from onnx import helper

import mo
from mo.testing import build, evaluate, random_inputs
from tests.support.onnx_models import convert, make_model
from tests.support.runtimes import assert_close, run_ir

NEWEST_OPSET = 13  # of OpenVINO 2023.3
WINDOW = {"kernel_shape": (3, 2), "strides": (2, 3)}
PLACES = np.array([[[0, -1], [1, 2]], [[1, 0], [0, 1]]])

OPS = {
    "max": lambda g, x: g.MaxPool(x, **WINDOW),
    "max rounding up": lambda g, x: g.MaxPool(x, pads=(1, 1, 2, 1), ceil_mode=1, **WINDOW),
    "dilated max": lambda g, x: g.MaxPool(x, dilations=(2, 1), ceil_mode=1, **WINDOW),
    "places of maxima": lambda g, x: g.MaxPoolWithIndices(x, pads=(0, 1, 1, 0), ceil_mode=1, **WINDOW),
    "mean rounding up": lambda g, x: g.AveragePool(x, pads=(1, 1, 2, 1), ceil_mode=1, **WINDOW),
    "mean counting no overhang": lambda g, x: g.AveragePool(x, ceil_mode=1, count_include_pad=1, **WINDOW),
    "dilated mean": lambda g, x: g.AveragePool(x, dilations=(2, 1), pads=(1, 1, 0, 1), **WINDOW),
    "scatter": lambda g, x: g.ScatterND(x, PLACES, g.Neg(g.GatherND(x, PLACES))),
    "scattered sums": lambda g, x: g.ScatterND(x, PLACES % 2, g.GatherND(x, PLACES), reduction="add"),
    "scattered maxima": lambda g, x: g.ScatterND(x, PLACES, g.Neg(g.GatherND(x, PLACES)), reduction="max"),
}


@pytest.mark.parametrize("name", OPS)
@pytest.mark.parametrize("sizes", [(6, 7), (7, 5), ("h", "w")])
def test_op_has_an_old_form(name, sizes, tmp_path):
    graph = build(OPS[name], x=[2, 4, *sizes])
    [path, _] = mo.save_model(graph, tmp_path / "model.xml", compress_to_fp16=False)
    assert max(map(int, re.findall(r'version="opset(\d+)"', path.read_text()))) <= NEWEST_OPSET
    for size in (5, 6, 7):
        inputs = random_inputs(graph, dynamic_size=size)
        assert_close(run_ir(path, inputs), evaluate(graph, *inputs))


@pytest.mark.parametrize("is_shared", [False, True])
def test_erf_reads_a_copy_of_a_shared_operand(is_shared, tmp_path):
    graph = build(lambda g, x: g.Add(g.Erf(y := g.Sin(x)), g.Tanh(y) if is_shared else 1), x=[2, 3])
    [path, _] = mo.save_model(graph, tmp_path / "model.xml", compress_to_fp16=False)
    assert ('type="Maximum"' in path.read_text()) == is_shared
    inputs = random_inputs(graph)
    assert_close(run_ir(path, inputs), evaluate(graph, *inputs))


def test_no_two_layers_share_a_name(tmp_path):
    split = helper.make_node("Split", ["x", "split/1"], ["y", "z"], "split")
    model = make_model([split], {"x": np.zeros(3, np.float32)}, ["y", "z"], {"split/1": [1, 2]})
    [path, _] = mo.save_model(convert(model), tmp_path / "model.xml")
    names = re.findall(r'<layer id="\d+" name="(.*?)"', path.read_text())
    assert len(set(names)) == len(names) == 6
