import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from mo.extensions.back.tflite import document
from mo.extensions.formats.tflite import OPERATORS, SCHEMA

import mo
from mo.testing import build, evaluate, random_inputs
from tests.support.arrays import noise
from tests.support.command import run_mo
from tests.support.onnx_text import parse
from tests.support.runtimes import assert_close, run_as


def tables(graph, **flags):
    return SCHEMA.read(*mo.to_bytes(graph, "tflite", **{"compress_to_fp16": False} | flags), "Model")


def operators(graph, **flags):
    model = tables(graph, **flags)
    codes = (model["operator_codes"][operator["code_index"]] for operator in model["subgraphs"][0]["operators"])
    return [OPERATORS[code["code"]] for code in codes]


def check(function, *inputs, **shapes):
    graph = build(function, **shapes)
    inputs = inputs or random_inputs(graph)
    assert_close(run_as(".tflite", graph, inputs), evaluate(graph, *inputs))
    return operators(graph)


def network(g, x):
    y = g.Relu(g.Conv(x, noise(8, 3, 3, 3), noise(8), pads=[1] * 4))
    y = g.Add(y, g.Clip(g.Conv(y, noise(8, 1, 3, 3), group=8, pads=[1] * 4), 0, 6))
    return g.MaxPool(g.Concat(y, g.Sigmoid(y), axis=1), kernel_shape=[2, 2], strides=[2, 2])


def test_network_is_channels_last_between_two_transposes():
    layers = "TRANSPOSE CONV_2D DEPTHWISE_CONV_2D ADD LOGISTIC CONCATENATION MAX_POOL_2D TRANSPOSE"
    assert check(network, x=[1, 3, 6, 6]) == layers.split()


def test_layout_leaves_no_transpose():
    model = parse("net (float[1,3,6,6] x) => (y) { p = MaxPool <kernel_shape = [2,2]> (x) y = Relu(p) }")
    assert operators(mo.convert_model(model, layout="x(nchw->nhwc),y(nchw->nhwc)")) == ["MAX_POOL_2D"]


def test_signature_has_the_names_and_the_order_and_follows_sizes():
    model = parse("net (float[N,2] z, float[2] a) => (y, b) { y = Sub(z, a) b = Identity(z) }")
    interpreter = Interpreter(model_content=mo.to_bytes(mo.convert_model(model), "tflite")[0])
    ports = [*interpreter.get_input_details(), *interpreter.get_output_details()]
    assert [port["name"] for port in ports] == ["z", "a", "y", "b"]
    for batch in (3, 1, 5):
        results = interpreter.get_signature_runner("serving_default")(z=noise(batch, 2), a=noise(2))
        assert_close([results["y"], results["b"]], [noise(batch, 2) - noise(2), noise(batch, 2)])


def test_half_weights_stand_behind_dequantize():
    graph = build(network, x=[1, 3, 6, 6])
    inputs = random_inputs(graph)
    assert operators(graph, compress_to_fp16=True).count("DEQUANTIZE") == 2
    assert_close(run_as(".tflite", graph, inputs, compress_to_fp16=True), evaluate(graph, *inputs), 2e-3)


@pytest.mark.parametrize(("attributes", "channels", "version"), [({}, 4, 1), ({"group": 2}, 2, 6)])
def test_operator_has_its_lowest_version(attributes, channels, version):
    model = tables(build(lambda g, x: g.Conv(x, noise(6, channels, 2, 2), **attributes), x=[1, 4, 3, 3]))
    assert {OPERATORS[code["code"]]: code["version"] for code in model["operator_codes"]}["CONV_2D"] == version


def test_weights_follow_a_flatbuffer_that_cannot_hold_them(monkeypatch):
    monkeypatch.setattr(document, "MOST_FLATBUFFER_BYTES", 1000)
    assert all(buffer["offset"] for buffer in tables(build(network, x=[1, 3, 6, 6]))["buffers"][1:])
    check(network, x=[1, 3, 6, 6])


def test_fixed_shapes_need_no_more_than_four_axes():
    graph = build(lambda g, x: g.Flatten(g.Softmax(g.Mul(g.Reshape(x, [2, 2, 3, 2, 2]), noise(3, 1, 1)))), x=[48])
    assert max(len(tensor["shape"]) for tensor in tables(graph)["subgraphs"][0]["tensors"]) <= 4


def test_quantised_graph_runs_on_integers():
    def model(g, x):
        def rounded(y, scale):
            return g.DequantizeLinear(g.QuantizeLinear(y, scale, np.int8(3)), scale, np.int8(3))

        weights = g.DequantizeLinear((noise(4, 8) * 30).astype(np.int8), np.float32(0.01))
        return rounded(g.Relu(g.MatMul(rounded(x, np.float32(0.03)), weights)), np.float32(0.02))

    graph, x = build(model, x=[5, 4]), noise(5, 4)
    assert operators(graph) == ["QUANTIZE", "FULLY_CONNECTED", "DEQUANTIZE"]
    np.testing.assert_allclose(run_as(".tflite", graph, [x]), evaluate(graph, x), atol=0.021)


@pytest.mark.parametrize("batch", [3, "n"])
def test_tensor_with_two_readers_is_not_overwritten_through_a_reshape(batch):
    def model(g, x):
        shared = g.Add(g.Tanh(x), noise(4))
        return g.Sub(g.Reshape(g.Softmax(g.Reshape(shared, [-1, 2])), [-1, 4]), shared)

    check(model, noise(3, 4), x=[batch, 4])


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integers_with_two_readers_are_not_overwritten_through_a_reshape(dtype):
    def model(g, x):
        shared = g.Sub(np.array(15, dtype), g.Cast(g.Mul(x, 9.0), to=np.dtype(dtype)))
        doubled = g.Mul(g.Reshape(shared, [4, 1]), np.array(-2, dtype))
        return g.Concat(g.Reshape(doubled, [1, 4]), g.Reshape(g.Neg(g.Reshape(shared, [2, 2])), [1, 4]), axis=0)

    check(model, noise(4), x=[4])


LOWEST = np.finfo(np.float32).min


@pytest.mark.parametrize(
    ("op", "a", "b"),
    [
        ("Add", [1, 1, LOWEST, np.inf], [-np.inf, LOWEST, LOWEST, 2]),
        ("Sub", [1, 1, LOWEST, 3], [np.inf, -LOWEST, -LOWEST, 2]),
        ("Mul", [1, 1, 1e30, 3], [-np.inf, LOWEST, 1e30, 2]),
        ("Div", [1, LOWEST, -1, 3], [0, 1, 0, 2]),
    ],
)
def test_infinity_reaches_the_test_for_it(op, a, b):
    check(lambda g, a, b: g.IsInf(getattr(g, op)(a, b)), np.float32(a), np.float32(b), a=[4], b=[4])


def test_row_that_is_all_masked_is_seen():
    mask = np.float32([[0, -np.inf], [-np.inf, -np.inf]])
    check(
        lambda g, x, mask: g.Equal(g.ReduceMax(g.Add(x, mask), [1]), -np.inf), noise(2, 2), mask, x=[2, 2], mask=[2, 2]
    )


def test_product_of_empty_factors():
    check(lambda g, a, b: g.MatMul(a, b), a=[2, 0], b=[0, 3])


def test_boxes_are_suppressed():
    def model(g, boxes, scores):
        return g.NonMaxSuppression(boxes, scores, [3], [0.3], [0.0])

    assert "WHILE" in check(model, noise(2, 20, 4), noise(2, 3, 20), boxes=[2, 20, 4], scores=[2, 3, 20])


def test_op_without_a_kernel_is_refused():
    with pytest.raises(mo.Error, match=r"(?s)cannot be converted to TFLite.*Unique"):
        tables(build(lambda g, x: g.Unique(x)[0], x=[5]))


def test_explanation_names_what_delegates_decline(tmp_path):
    model = parse("net (float[4] x) => (y) { y = Log(x) }")
    (path := tmp_path / "net.onnx").write_bytes(model.SerializeToString())
    code, out, _ = run_mo(path, "--output_model", tmp_path / "net.tflite", "--explain", "--verify")
    assert code == 0
    assert "LOG is not among its operators" in out


@pytest.mark.parametrize(
    "function",
    [
        lambda g, x: g.Less(x, noise(2, 1)),
        lambda g, x: g.ArgMax(x, axis=4),
        lambda g, x: g.Unsqueeze(g.ReduceSum(x, [2, 3, 4], keepdims=0), [0, 2]),
        lambda g, x: g.Add(g.Abs(x), 0.5),
    ],
)
@pytest.mark.parametrize("sizes", [[2, 3], ["n", "m"]])
def test_five_axes(function, sizes):
    check(function, noise(2, 3, 1, 2, 4), x=[*sizes, 1, 2, 4])


@pytest.mark.parametrize(("places", "rounding"), [("half_pixel", "ceil"), ("asymmetric", "round_prefer_ceil")])
def test_nearest_resize_of_a_dynamic_size(places, rounding):
    def model(g, x):
        return g.Resize(x, None, [1.0, 1, 3, 1], coordinate_transformation_mode=places, nearest_mode=rounding)

    graph, image = build(model, x=[1, 2, "height", 2]), np.arange(20, dtype=np.float32).reshape(1, 2, 5, 2)
    assert_close(run_as(".tflite", graph, [image]), evaluate(graph, image))
