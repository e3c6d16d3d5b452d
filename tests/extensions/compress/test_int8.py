import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from ai_edge_litert.interpreter import Interpreter
from mo.extensions.compress.lockstep import side_by_side
from mo.extensions.compress.ranges import Histogram

import mo
from mo import pipeline
from mo.testing import build, evaluate
from tests.support.quantising import decibels, language_model, model, network, numbers, run_file, saved_quality
from tests.support.runtimes import assert_close, openvino_core

SUFFIXES = [".xml", ".onnx", ".tflite", ".param"]
DATA, INPUTS = numbers(40, 3, 12, 12), [numbers(3, 3, 12, 12)]
INT8 = {"quantize": "int8", "calibration": DATA}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_network_loses_little(tmp_path, suffix):
    assert 27 < saved_quality(tmp_path / f"net{suffix}", network(), INPUTS, **INT8) < 50


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_products_of_sequences(tmp_path, suffix):
    tokens = np.random.default_rng(0).integers(0, 500, (30, 9))
    flags = {"quantize": "int8", "calibration": tokens[2:]}
    assert 24 < saved_quality(tmp_path / f"net{suffix}", language_model(), [tokens[:2]], **flags) < 50


def test_every_layer_runs_on_integer_kernels(tmp_path):
    graph = mo.convert_model(network(), batch=1)
    ir, _ = mo.save_model(graph, tmp_path / "net.xml", **INT8)
    layers = (layer.rt_info for layer in openvino_core().compile_model(ir, "CPU").get_runtime_model().get_ops())
    weighted = [info for info in layers if info["layerType"].astype(str) in ("Convolution", "FullyConnected")]
    assert [info["runtimePrecision"].astype(str) for info in weighted] == ["u8"] * 4

    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "optimised.onnx"), 4
    onnxruntime.InferenceSession(*mo.to_bytes(graph, "onnx", **INT8), options)
    kinds = [node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node]
    assert (kinds.count("QLinearConv"), kinds.count("QGemm"), kinds.count("QuantizeLinear")) == (3, 1, 1)

    counts = pipeline.save(graph, tmp_path / "net.tflite", **INT8).ops
    assert (counts["QUANTIZE"], counts["DEQUANTIZE"]) == (1, 1)
    lines = mo.to_bytes(graph, "ncnn", **INT8)[0].decode().splitlines()
    assert sum(" 8=1" in line for line in lines) == 4


def test_sums_do_not_overflow_without_vnni(tmp_path):
    source = model("n (float[1,64,4,4] x) => (y) { y = Conv (x, w) }", w=np.ones((8, 64, 1, 1), np.float32))
    data = np.random.default_rng(0).uniform(0.9, 1, (4, 64, 4, 4)).astype(np.float32)
    ir, _ = mo.save_model(mo.convert_model(source), tmp_path / "net.xml", quantize="int8", calibration=data)
    script = f"""if True:
        import os; os.environ["ONEDNN_MAX_CPU_ISA"] = "AVX2"
        import numpy, openvino
        compiled = openvino.compile_model({str(ir)!r}, "CPU", dict(INFERENCE_PRECISION_HINT="f32"))
        print(compiled([numpy.full((1, 64, 4, 4), 0.95, "f")])[0].mean())"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) == pytest.approx(64 * 0.95, rel=0.01)


def test_equalising_keeps_the_results():
    graph = mo.convert_model(network())
    exact = pipeline.lower(graph, "onnx", **INT8).context.approximation.exact
    assert not np.array_equal(*(each.operations["stem"].operands[1].array for each in (graph, exact)))
    assert_close(evaluate(exact, *INPUTS), evaluate(graph, *INPUTS), 1e-5)


def test_bias_makes_up_for_weights_that_round_one_way(tmp_path):
    weights = np.float32([[1, *[0.007] * 63]] * 4)
    source = model("n (float[N,64] x) => (y) { y = Gemm <transB = 1> (x, w) }", w=weights)
    data = 1 + numbers(20, 64) / 10
    corrected, plain = (
        saved_quality(tmp_path / "net.xml", source, [data], quantize="int8", calibration=some)
        for some in (data, data[:4])
    )
    assert corrected > plain + 20


def test_range_leaves_out_a_rare_outlier():
    histogram = Histogram()
    with side_by_side(1) as pool:
        for part in (numbers(1 << 21), np.float32([60]), numbers(1 << 21, seed=1)):
            histogram.add(pool, [part])
    scaling = histogram.scaling(np.dtype(np.uint8), has_zero_point=True)
    ordinary = numbers(1000)
    assert scaling.scales[0] * 255 < 40
    assert decibels(scaling.dequantized(scaling.quantized(ordinary)), ordinary) > 26


def test_scores_beside_pixels_stay_floats(tmp_path):
    text = """n (float[N,3,4,4] x) => (y) {
        a = Conv (x, w) b = Conv (x, large) scores = Sigmoid (a) y = Concat <axis = 1> (scores, b) }"""
    graph = mo.convert_model(model(text, w=numbers(2, 3, 1, 1), large=numbers(2, 3, 1, 1) * 300))
    path, inputs = tmp_path / "net.tflite", [numbers(2, 3, 4, 4)]
    mo.save_model(graph, path, quantize="int8", calibration=numbers(30, 3, 4, 4))
    assert decibels(run_file(path, graph, inputs)[0][:, :2], evaluate(graph, *inputs)[0][:, :2]) > 30


def test_integer_inputs_and_outputs_leave_no_floats(tmp_path):
    graph = mo.convert_model(network(), batch=1)
    [path] = mo.save_model(graph, tmp_path / "net.tflite", integer_io=True, **INT8)
    interpreter = Interpreter(str(path))
    assert {tensor["dtype"] for tensor in interpreter.get_tensor_details()} == {np.int8, np.int32}
    [x], [y] = interpreter.get_input_details(), interpreter.get_output_details()
    assert (x["name"], y["name"]) == ("x", "y")
    (scale, zero), (step, origin) = x["quantization"], y["quantization"]
    [got] = run_file(path, graph, [np.rint(INPUTS[0][:1] / scale + zero).clip(-128, 127).astype(np.int8)])
    assert decibels((got.astype(np.float32) - origin) * step, evaluate(graph, INPUTS[0][:1])[0]) > 27


@pytest.mark.parametrize("suffix", SUFFIXES[:3])
def test_integer_ports_are_verified(tmp_path, suffix):
    graph = mo.convert_model(network())
    path, *_ = mo.save_model(graph, tmp_path / f"net{suffix}", integer_io=True, **INT8)
    found = mo.verify_model(graph, path)
    assert found.passed, found
    assert found.quality["y"].decibels > 27


def test_symmetric_source_runs_on_ncnns_integer_kernels(tmp_path):
    def quantised(g, x):
        scale, zero = np.float32(0.03), np.int8(0)
        whole = (numbers(4, 3, 3, 3) * 40).astype(np.int8)
        return g.Conv(
            g.DequantizeLinear(g.QuantizeLinear(x, scale, zero), scale, zero), g.DequantizeLinear(whole, scale)
        )

    graph, inputs = build(quantised, x=[1, 3, 6, 6]), [numbers(1, 3, 6, 6)]
    assert b" 8=1" not in mo.to_bytes(graph, "ncnn")[0]
    path, _ = mo.save_model(graph, tmp_path / "net.param", integer_kernels=True)
    assert " 8=1" in path.read_text()
    assert decibels(run_file(path, graph, inputs)[0], evaluate(graph, *inputs)[0]) > 38


def test_quantised_source_is_refused():
    source = mo.to_bytes(mo.convert_model(network()), "onnx", **INT8)[0]
    with pytest.raises(mo.Error, match="quantised already"):
        mo.to_bytes(mo.convert_model(source), "ir", **INT8)


ODD = {
    "new axis after a product": (lambda g, x: g.Unsqueeze(g.MatMul(x, numbers(6, 8)), [4]), [2, 16, 4, 6]),
    "several channels of each": (lambda g, x: g.Conv(x, numbers(6, 1, 3, 3), group=3, strides=[1, 2]), [3, 3, 8, 3]),
    "volume": (lambda g, x: g.Conv(x, numbers(4, 3, 2, 2, 2)), [1, 3, 4, 4, 4]),
    "sequence": (lambda g, x: g.Conv(x, numbers(4, 3, 2)), [1, 3, 9]),
    "two kinds of reader": (
        lambda g, x: g.Add(g.Conv(x, numbers(3, 3, 1, 1)), g.MatMul(x, numbers(4, 4))),
        [1, 3, 4, 4],
    ),
}


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("case", ODD)
def test_odd_layers(tmp_path, case, suffix):
    graph, inputs = build(ODD[case][0], x=ODD[case][1]), [numbers(*ODD[case][1])]
    path, *_ = mo.save_model(graph, tmp_path / f"net{suffix}", quantize="int8", calibration=inputs)
    assert decibels(run_file(path, graph, inputs)[0], evaluate(graph, *inputs)[0]) > 30
