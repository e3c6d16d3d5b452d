import numpy as np
import pytest

from tests.support.arrays import noise
from tests.support.onnx_models import convert
from tests.support.onnx_text import check_runs, parse, written

MODEL = "m (float[n, 2] a, float[{}, 2] b) => (float[?, ?] y) {{ {} }}"


def are_equal(graph):
    a, b = graph.inputs
    return a.shape[0] == b.shape[0]


@pytest.mark.parametrize("body", ["y = Concat <axis = 1> (a, b)", "t = Transpose(a) y = MatMul(t, b)"])
def test_op_that_needs_equal_sizes_proves_them(body):
    model = parse(MODEL.format("m", body))
    assert are_equal(graph := convert(model))
    assert [x.type.tensor_type.shape.dim[0].dim_param for x in written(graph).graph.input] == ["n", "m"]
    check_runs(model, [noise(3, 2), noise(3, 2)])


@pytest.mark.parametrize("name", ["n", "m"])
def test_neither_a_broadcast_nor_a_name_proves_anything(name):
    model = parse(MODEL.format(name, "s = Shape(a) e = Expand(b, s) y = Concat <axis = 0> (a, e)"))
    assert not are_equal(convert(model))
    check_runs(model, [noise(3, 2), noise(1, 2)], [noise(1, 2), noise(3, 2)])


@pytest.mark.parametrize(("name", "equal"), [("n", True), ("m", False)])
def test_names_can_be_trusted(name, equal):
    assert are_equal(convert(parse(MODEL.format(name, "y = Add(a, b)")), trust_dim_names=True)) == equal


def test_branch_that_may_not_run_proves_nothing():
    model = parse("""m (float[n, 2] a, float[m, 2] b, bool c) => (float[?, ?] y) {
        y = If(c) <
            then_branch = t () => (float[?, ?] j) { j = Concat <axis = 1> (a, b) },
            else_branch = e () => (float[?, ?] k) { k = Concat <axis = 0> (a, b) }>
    }""")
    assert convert(model).inputs[0].shape != convert(model).inputs[1].shape
    check_runs(model, [noise(3, 2), noise(2, 2), np.False_])
