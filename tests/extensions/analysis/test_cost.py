import numpy as np
import pytest
from onnx import TensorProto, helper

import mo
from tests.support.plugins import node, unknown, write_model


def ones(*shape):
    return np.ones(shape, np.float32)


@pytest.fixture
def cost(tmp_path):
    def cost(nodes, x, constants=None, dynamic=(), **flags):
        model = write_model(tmp_path, nodes, constants, {"x": ones(*x)}, dynamic={"x": dynamic})
        report = mo.analyze(model, **flags)
        assert report["failed_analyzers"] == {}
        return report["cost"] | {"messages": report["messages"]}

    return cost


# The first four are what thop counts for the same PyTorch layers.
@pytest.mark.parametrize(
    ("op", "attributes", "x", "weights", "params", "macs", "other_flops"),
    [
        ("Conv", {"group": 2, "strides": [2, 2]}, (1, 4, 9, 9), [(6, 2, 3, 3), (6,)], 114, 1728, 0),
        ("ConvTranspose", {"group": 2, "strides": [2, 2]}, (1, 4, 5, 5), [(4, 3, 3, 3), (6,)], 114, 2700, 0),
        ("Gemm", {"transB": 1}, (2, 7), [(5, 7), (5,)], 40, 70, 0),
        ("BatchNormalization", {}, (1, 3, 2, 2), [(3,)] * 4, 6, 0, 48),
        ("ConvTranspose", {"strides": [2, 2]}, (1, 3, 2, 2), [(3, 1, 2, 2)], 12, 48, 0),
        ("Softmax", {}, (2, 5), [], 0, 0, 28),
        ("MaxPool", {"kernel_shape": [2, 2]}, (1, 1, 3, 3), [], 0, 0, 16),
        ("Transpose", {}, (2, 5), [], 0, 0, 0),
    ],
)
def test_one_layer(cost, op, attributes, x, weights, params, macs, other_flops):
    constants = {f"w{index}": 2 * ones(*shape) for index, shape in enumerate(weights)}
    counts = cost([node(op, ["x", *constants], ["y"], **attributes)], x, constants)
    assert (counts["params"], counts["macs"], counts["flops"]) == (params, macs, 2 * macs + other_flops)


def test_a_recurrent_layer_counts_every_step(cost):
    weights = {"w": ones(1, 256, 64), "r": ones(1, 256, 64)}
    assert cost([node("LSTM", ["x", "w", "r"], ["y"], hidden_size=64)], (100, 1, 64), weights)["macs"] == 3_276_800


def test_a_shared_weight_counts_once_and_settings_never(cost):
    nodes = [
        node("MatMul", ["x", "w"], ["a"]),
        node("Transpose", ["w"], ["t"]),
        node("MatMul", ["a", "t"], ["b"]),
        node("Reshape", ["b", "shape"], ["c"]),
        node("Resize", ["c", "", "scales"], ["d"]),
        node("Mul", ["d", "half"], ["y"]),
    ]
    constants = {"w": ones(40, 50), "shape": [1, 1, 5, 8], "scales": ones(4), "half": np.float32(0.5)}
    assert cost(nodes, (1, 40), constants)["params"] == 2000
    counts = cost(nodes, (1, 40), constants | {"scales": np.float32([1, 1, 2, 2])})
    assert (counts["params"], counts["macs"]) == (2000, 4000)
    assert [layer["name"] for layer in counts["layers"]] == ["a", "b", "d", "y", "c"]
    assert counts["layers"][0] == {
        "name": "a",
        "op": "MatMul",
        "shape": [1, 50],
        "params": 2000,
        "macs": 2000,
        "flops": 4000,
    }


def test_a_quantised_weight_counts_without_its_scale(cost):
    nodes = [node("DequantizeLinear", ["q", "scale"], ["w"], axis=1), node("MatMul", ["x", "w"], ["y"])]
    counts = cost(nodes, (1, 4), {"q": np.ones((4, 3), np.int8), "scale": ones(3)})
    assert (counts["params"], counts["flops"]) == (12, 24)


def test_dynamic_dims_count_as_one_where_that_fits(cost):
    conv = [node("Conv", ["x", "w"], ["y"])], (2, 1, 5, 5), {"w": ones(1, 1, 3, 3)}
    counts = cost(*conv, dynamic=[0])
    assert (counts["macs"], counts["input_shapes"]) == (81, {"x": [1, 1, 5, 5]})
    assert "as 1" in counts["messages"][0]
    counts = cost(*conv, dynamic=[2, 3])
    assert (counts["params"], counts["macs"], counts["flops"]) == (9, None, None)
    assert "--input_shape" in counts["messages"][0]
    assert cost(*conv, dynamic=[2, 3], input_shape=[3, 1, 4, 4])["macs"] == 108


def test_what_cannot_be_counted_is_named(cost):
    counts = cost([node("Relu", ["x"], ["a"]), unknown("Odd", ["a"], ["b"]), node("Relu", ["b"], ["y"])], (2, 3))
    assert (counts["flops"], counts["uncounted"]) == (6, ["b", "y"])


def test_a_loop_counts_its_body_for_each_step(cost):
    def info(name, type, shape):
        return helper.make_tensor_value_info(name, type, shape)

    state = [info("go", TensorProto.BOOL, []), info("h", TensorProto.FLOAT, [1, 4])]
    outputs = [state[0], info("next", TensorProto.FLOAT, [1, 4])]
    body = helper.make_graph(
        [node("MatMul", ["h", "w"], ["next"])], "body", [info("i", TensorProto.INT64, []), *state], outputs
    )
    counts = cost([node("Loop", ["steps", "", "x"], ["y"], body=body)], (1, 4), {"steps": 5, "w": ones(4, 4)})
    assert (counts["params"], counts["macs"]) == (16, 80)


def test_caffe_without_weights_counts_like_onnx(cost, tmp_path):
    (tmp_path / "net.prototxt").write_text("""
        input: "x" input_shape { dim: [1, 4, 9, 9] }
        layer { name: "c" type: "Convolution" bottom: "x" top: "c"
                convolution_param { num_output: 6 kernel_size: 3 stride: 2 group: 2 } }
        layer { name: "n" type: "BatchNorm" bottom: "c" top: "c" }
    """)
    counts = mo.analyze(tmp_path / "net.prototxt")["cost"]
    assert (counts["params"], counts["macs"]) == (114, 1728)
