import tracemalloc

import numpy as np
import onnx
import onnxruntime
import pytest
from mo.extensions.compress.rounding import Grid, rounded

import mo
from mo.opset import DequantizeLinear
from mo.plugin import FLOAT32, Constant
from tests.support.quantising import decibels, language_model, model, network, numbers, saved_quality
from tests.support.runtimes import openvino_core

TOKENS = [np.random.default_rng(0).integers(0, 500, (2, 9))]


def size(folder):
    return sum(file.stat().st_size for file in folder.iterdir())


def stored_types(source, **flags):
    written = onnx.load_from_string(*mo.to_bytes(mo.convert_model(source), "onnx", **flags))
    large = (x for x in written.graph.initializer if np.prod(x.dims) > 1000)
    return sorted(onnx.TensorProto.DataType.Name(x.data_type) for x in large)


@pytest.mark.parametrize("suffix", [".xml", ".onnx", ".tflite"])
def test_8_bits_lose_little_and_store_a_tied_table_once(tmp_path, suffix):
    assert saved_quality(tmp_path / f"net{suffix}", language_model(), TOKENS, quantize="int8-weights") > 33
    assert size(tmp_path) < 500 * 128 + 2 * 128 * 192 + 30_000


@pytest.mark.parametrize("suffix", [".xml", ".onnx", ".tflite"])
def test_convolutions(tmp_path, suffix):
    assert saved_quality(tmp_path / f"net{suffix}", network(), [numbers(2, 3, 12, 12)], quantize="int8-weights") > 35


@pytest.mark.parametrize("suffix", [".xml", ".onnx"])
@pytest.mark.parametrize(("group_size", "least"), [(None, 17), (16, 19)])
def test_4_bits(tmp_path, suffix, group_size, least):
    flags = {"quantize": "int4-weights", "group_size": group_size}
    assert least < saved_quality(tmp_path / f"net{suffix}", language_model(), TOKENS, **flags) < 25


def test_embedding_last_product_and_what_does_not_divide_keep_8_bits():
    assert stored_types(language_model(), quantize="int4-weights") == ["UINT4", "UINT4", "UINT8"]
    assert stored_types(language_model(), quantize="int4-weights", group_size=128) == ["UINT4", "UINT8", "UINT8"]


def test_kept_layers_stay_floats():
    assert stored_types(language_model(), quantize="int8-weights", keep_float="u?,d*") == ["FLOAT", "FLOAT", "UINT8"]
    with pytest.raises(mo.Error, match="'dwon', which fits no node"):
        stored_types(language_model(), quantize="int8-weights", keep_float="dwon")


def two_products():
    text = "net (float[N,128] x) => (y) { h = Gemm <transB = 1> (x, a) t = Tanh (h) y = MatMul (t, b) }"
    return model(text, a=numbers(64, 128), b=numbers(64, 32))


@pytest.mark.parametrize(("mode", "narrowest"), [("int8-weights", "u8"), ("int4-weights", "u4")])
def test_runtimes_keep_the_weights_narrow(tmp_path, mode, narrowest):
    graph, options = mo.convert_model(two_products()), onnxruntime.SessionOptions()
    options.optimized_model_filepath, options.log_severity_level = str(tmp_path / "optimised.onnx"), 4
    onnxruntime.InferenceSession(*mo.to_bytes(graph, "onnx", quantize=mode), options)
    assert [node.op_type for node in onnx.load(options.optimized_model_filepath).graph.node].count("MatMulNBits") == 2
    ir, _ = mo.save_model(graph, tmp_path / "net.xml", quantize=mode)
    layers = openvino_core().compile_model(ir, "CPU").get_runtime_model().get_ordered_ops()
    products = [layer for layer in layers if layer.rt_info["layerType"].astype(str) == "FullyConnected"]
    assert [layer.get_input_element_type(1).to_string() for layer in products] == [narrowest, "u8"]


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("grid", [Grid("int8", 127), Grid("uint8", 255), Grid("uint4", 15, 32)])
def test_each_channel_is_rounded_on_its_own_scale(axis, grid):
    strengths = np.expand_dims(np.float32([0, 1e-20, 1, 1e20] * 160), 1 - axis)
    weights = numbers(640, 640) * strengths
    whole, scale, zero, along, block_size = rounded(Constant.of(weights), axis, grid, FLOAT32)
    got = DequantizeLinear(axis=along, block_size=block_size).evaluate(whole.read(), scale.read(), zero.read())
    assert not got.take(0, axis).any()
    assert decibels(*(x / np.maximum(strengths, 1e-20) for x in (got, weights))) > (21.9 if grid.group_size else 40)


def test_table_with_infinities_stays_as_it_is():
    table = np.where(numbers(40, 40) > 0, np.float32(0), -np.inf)
    assert stored_types(model("n (int64[2] i) => (y) { y = Gather (t, i) }", t=table), quantize="int8-weights") == [
        "FLOAT"
    ]


def test_half_weights_behind_a_cast(tmp_path):
    source = model(
        "n (float[3,64] x) => (y) { w = Cast <to = 1> (h) y = MatMul (x, w) }", h=numbers(64, 64).astype("e")
    )
    assert stored_types(source, quantize="int8-weights") == ["UINT8"]
    assert saved_quality(tmp_path / "net.xml", source, [numbers(3, 64)], quantize="int8-weights") > 40


@pytest.mark.parametrize(
    ("format", "flags", "message"),
    [
        ("ncnn", {"quantize": "int8-weights"}, "cannot be written for ncnn. It takes int8"),
        ("tflite", {"quantize": "int4-weights"}, "It takes int8-weights or int8"),
        ("ir", {"quantize": "int8"}, "needs samples"),
        ("ir", {"quantize": "int3"}, "expected one of"),
        ("ir", {"quantize": "int8-weights", "group_size": 32}, "goes with --quantize int4-weights"),
        ("ir", {"calibration": "x.npz"}, "goes with --quantize int8"),
        ("onnx", {"quantize": "int4-weights", "opset": 17}, "opset 21"),
    ],
)
def test_refusals(format, flags, message):
    with pytest.raises(mo.Error, match=message):
        mo.to_bytes(mo.convert_model(two_products()), format, **flags)


@pytest.mark.parametrize("suffix", [".xml", ".onnx", ".tflite"])
def test_weights_within_a_loop(tmp_path, suffix):
    text = """n (float[2,64] x, int64 steps) => (y) {
        y = Loop (steps, , x) <body = step (int64 i, bool on, float[2,64] a) => (bool again, float[2,64] b) {
            again = Identity (on) product = MatMul (a, w) b = Tanh (product) }> }"""
    inputs = [numbers(2, 64), np.array(2)]
    source = model(text, w=numbers(64, 64) / 8)
    assert 30 < saved_quality(tmp_path / f"net{suffix}", source, inputs, quantize="int8-weights") < 60


def test_source_of_an_opset_without_integer_kernels(tmp_path):
    source = two_products()
    source.opset_import[0].version = 28
    assert saved_quality(tmp_path / "net.onnx", source, [numbers(3, 128)], quantize="int8-weights") > 20


@pytest.mark.parametrize("suffix", [".xml", ".onnx", ".tflite"])
def test_large_table_is_never_held_whole(tmp_path, suffix):
    table = numbers(16_000, 1024)
    graph = mo.convert_model(model("n (int64[1,9] x) => (y) { y = Gather (w, x) }", w=table))
    mo.save_model(mo.convert_model(language_model()), tmp_path / f"warm{suffix}", quantize="int8-weights")
    tracemalloc.start()
    mo.save_model(graph, tmp_path / f"net{suffix}", quantize="int8-weights")
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert most < table.size / 2 < size(tmp_path)


def test_values_of_an_attention_keep_8_bits():
    source = model(
        """net (float[1,5,64] x) => (y) {
            q = MatMul (x, wq)
            v = MatMul (x, wv)
            qh = Reshape (q, heads)
            vh = Reshape (v, heads)
            kt = Transpose <perm = [0, 1, 3, 2]> (qh)
            scores = MatMul (qh, kt)
            shares = Softmax (scores)
            mixed = MatMul (shares, vh)
            y = MatMul (mixed, last)
        }""",
        wq=numbers(64, 64),
        wv=numbers(64, 64, seed=1),
        last=numbers(64, 32),
        heads=np.array([1, 1, 5, 64]),
    )
    assert [name[-1] for name in stored_types(source, quantize="int4-weights")] == ["4", "8", "8"]
