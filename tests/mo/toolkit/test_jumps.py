"""Arithmetic before a comparison, a rounding or an index keeps its last bit, through every pass and on every target."""

import numpy as np
import pytest
from mo.extensions.middle.fusions import FuseActivations
from mo.extensions.middle.scales import FoldScales

from mo import testing
from mo.toolkit import feeds_jump, resize_nearest
from tests.support import ncnn_runtime
from tests.support.runtimes import assert_close, run_as

NUMBERS = np.arange(1, 2001, dtype=np.float32).reshape(2, -1)
JUMPS = {
    "quotient": lambda g, x: g.Floor(g.Mul(g.Div(g.Mul(x, 0.1), 41), 410)),
    "computed divisor": lambda g, x: g.Ceil(g.Sub(g.Mul(g.Div(7, x), x), 1)),
    "shifted first": lambda g, x: g.Floor(g.Mul(g.Add(x, 3), 0.7)),
    "shifted last": lambda g, x: g.Ceil(g.Neg(g.Add(g.Mul(x, 0.1), -100))),
    "compared": lambda g, x: g.cast(g.Greater(g.Transpose(g.Mul(g.Mul(x, 0.1), 10), perm=(0, 1)), x), np.float32),
}


@pytest.mark.parametrize("shape", [NUMBERS.shape, ["n", None]])
@pytest.mark.parametrize("name", JUMPS)
def test_each_step_is_rounded_as_written(name, shape):
    source = testing.build(JUMPS[name], x=shape)
    graph, want = testing.apply_pass(FoldScales, source), testing.evaluate(source, NUMBERS)
    assert testing.op_types(graph) == testing.op_types(source)
    for suffix in (".xml", ".onnx"):
        assert_close(run_as(suffix, graph, [NUMBERS]), want, tolerance=0)
    ncnn_runtime.assert_runs(graph, [NUMBERS], tolerance=0)


@pytest.mark.parametrize("shapes", [((9, 1), (9, 20)), ((9, 20), (9, 1)), ((), (20,)), ((20,), ()), ((9, 1), (1, 20))])
def test_openvino_has_registers_for_any_broadcast(shapes):
    graph = testing.build(lambda g, a, b: g.Mod(g.Floor(g.Div(g.Div(a, b), b)), b), a=shapes[0], b=shapes[1])
    inputs = testing.random_inputs(graph)
    assert_close(run_as(".xml", graph, inputs), testing.evaluate(graph, *inputs), tolerance=0)


def test_a_scale_before_a_rounding_stays_out_of_the_weights():
    def scaled(g, x):
        return g.Floor(g.Mul(g.MatMul(x, np.full((4, 3), 3, np.float32)), 0.1))

    assert testing.op_types(testing.apply_pass(FoldScales, testing.build(scaled, x=[2, 4]))) == [
        "MatMul",
        "Mul",
        "Floor",
    ]


def test_a_hard_sigmoid_before_a_rounding_stays_as_written():
    graph = testing.build(lambda g, x: g.Floor(g.Mul(g.Div(g.Clip(g.Add(x, 3), 0, 6), 6), 60)), x=[4])
    assert testing.op_types(testing.apply_pass(FuseActivations, graph)) == testing.op_types(graph)


def test_no_tie_survives_an_approximation():
    graph = testing.build(lambda g, x: g.Greater(g.Sigmoid(x), 0.5), x=[4])
    assert not feeds_jump(graph.inputs[0])


@pytest.mark.parametrize("length", [10, None])
def test_a_given_step_counts_even_where_the_size_stays(length):
    graph = testing.build(lambda g, x: resize_nearest(g, x, g.dim(x, 2), steps=[1 / 1.05]), x=[1, 1, length])
    [y] = run_as(".xml", graph, [np.arange(10, dtype=np.float32).reshape(1, 1, -1)])
    assert y.ravel().tolist() == [0, 0, 1, 2, 3, 4, 5, 6, 7, 8]
