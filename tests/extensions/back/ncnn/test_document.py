"""Blobs, names, numbers and weights in the files."""

import numpy as np
import pytest
from mo.extensions.back.ncnn import NcnnWriter
from mo.extensions.back.ncnn.runner import load

import mo
from mo import testing
from tests.support.arrays import noise
from tests.support.ncnn_runtime import assert_runs, check, layers_in, sample_inputs
from tests.support.runtimes import assert_close


def test_outputs_that_are_read_again_or_repeat_or_are_inputs():
    def function(g, x):
        y = g.Relu(x)
        return y, y, g.Neg(y), x, g.Identity(x), g.Add(y, y)

    assert check(function, x=[2, 8, 3]).count("Split") == 2


def test_what_nothing_reads_is_no_output():
    assert check(lambda g, x, unused: g.Split(x, [1, 2], axis=1)[1], x=[2, 3], unused=[2, 1]).count("Noop") == 2


def test_a_constant_output():
    check(lambda g, x: (g.Relu(x), g.const(noise(1, 3, 2))), x=[1, 4])


def test_each_blob_has_one_reader(tmp_path):
    constant = noise(3)
    graph = testing.build(lambda g, x: g.Mul(g.Add(x, shared := g.const(constant)), g.Sub(shared, x)), x=[1, 2, 3])
    mo.save_model(graph, tmp_path / "model.param")
    read = [name for _, _, count, _, *names in layers_in(tmp_path / "model.param") for name in names[: int(count)]]
    assert len(read) == len(set(read))


def named(input="x", output="y", inner="inner"):
    graph = testing.build(lambda g, x: g.Neg(g.Tanh(g.Relu(x))), x=[1, 4])
    graph.inputs[0].names = [input]
    graph.set_op(graph.results[0], graph.results[0].op.replace(name=output))
    for kind in ("Relu", "Tanh"):
        graph.operations[kind].output.names = [inner]
        graph.rename(graph.operations[kind], inner)
    return graph


@pytest.mark.parametrize("inner", ["a b", "a\nReLU r 1 1 x z", "z" * 300, "é" * 200, "y", "x", "0=1", "\0"])
def test_any_name_inside_the_model(inner):
    assert assert_runs(named(inner=inner)) == ["ReLU", "TanH", "UnaryOp"]


@pytest.mark.parametrize("name", ["0", "输入/a:0", "1=2", "z" * 255])
def test_inputs_and_outputs_keep_their_names(name):
    assert_runs(named(input=name))
    assert_runs(named(output=name))


@pytest.mark.parametrize("name", ["a b", "a\nb", "é" * 128, "x"])
def test_an_output_name_that_no_blob_can_have_is_refused(name):
    with pytest.raises(mo.Error, match="name"):
        assert_runs(named(output=name))


@pytest.mark.parametrize("number", [1, -1e-5, 1 / 3, -1.2345678e-30, 3.4028235e38, 16777215, np.inf, 1.1754944e-38])
def test_a_number_arrives_exactly(number):
    check(lambda g, x: g.Mul(x, number), np.ones((1, 3), np.float32), x=[1, 3], tolerance=0)


@pytest.mark.parametrize("shape", [[1, 1, 1, 1, 1, 2], [1, 0]])
def test_an_input_that_is_no_blob_is_refused(shape):
    with pytest.raises(mo.Error, match="at most 4 axes besides the batch, and none is empty"):
        check(lambda g, x: g.Relu(x), x=shape)


def test_half_precision_weights(tmp_path):
    def function(g, x):  # an odd count needs padding, and the large weights must stay FP32
        y = g.Add(g.Conv(x, noise(33, 3, 3, 3), noise(33)), noise(33, 3, 3))
        return g.MatMul(g.MatMul(g.Flatten(y), noise(297, 301)), noise(301, 3) * 1e6)

    graph = testing.build(function, x=[2, 3, 5, 5])
    assert_runs(graph, tolerance=2e-3, compress_to_fp16=True)
    for name, half in (("wide", None), ("half", True)):
        mo.save_model(graph, tmp_path / f"{name}.param", compress_to_fp16=half)
    assert (tmp_path / "half.bin").stat().st_size < 0.52 * (tmp_path / "wide.bin").stat().st_size


def test_frequencies_stay_in_full_precision():
    frequencies = np.linspace(1, 9, 64, dtype=np.float32)[None]

    def function(g, x):
        return g.Cos(g.Reshape(g.MatMul(g.Mul(x, 100), frequencies), [0, 8, 8]))

    assert_runs(testing.build(function, x=[2, 1]), tolerance=1e-3, compress_to_fp16=True)


def test_weights_that_the_model_dequantises():
    steps = (noise(64, 32) * 20).astype(np.int8)
    assert check(lambda g, x: g.MatMul(x, g.DequantizeLinear(steps, np.float32(0.1))), x=[2, 64]) == ["InnerProduct"]


def test_the_runner_gives_the_graphs_own_shapes_and_types(tmp_path):
    graph = testing.build(lambda g, x: (g.ArgMax(x, axis=1, keepdims=0), g.Greater(x, 0)), x=["n", 5])
    mo.save_model(graph, tmp_path / "model.param")
    [x] = sample_inputs(graph)
    assert_close(NcnnWriter().runner(graph, tmp_path / "model.param").run({"x": x}), testing.evaluate(graph, x))


def test_the_runner_computes_in_16_bits_on_request(tmp_path):
    graph = testing.build(lambda g, x: g.Conv(x, noise(8, 4, 3, 3)), x=[1, 4, 6, 6])
    mo.save_model(graph, path := tmp_path / "model.param")
    [x] = sample_inputs(graph)
    [wide], [half] = (load(graph, path, half=half).run({"x": x}) for half in (False, True))
    assert half.dtype == np.float32
    assert 1e-5 < np.abs(half - wide).max() / np.abs(wide).max() < 2e-2
