import shlex

import numpy as np
import pytest

import mo
from mo import pipeline, testing
from tests.support.arithmetic import convolve, per_channel, softmax
from tests.support.arrays import floats, noise
from tests.support.caffe_models import convert, encode_blob, field, input_layer, layer, write_model
from tests.support.command import run_mo
from tests.support.runtimes import assert_close, assert_gives

X, W, BIAS, FC = noise(1, 3, 4, 4), noise(2, 3, 3, 3), noise(2), noise(5, 8)
BLOBS = {"conv": [W, BIAS], "fc": [FC]}
CONV = layer("conv", "Convolution", "data", "convolution_param { num_output: 2 kernel_size: 3 }")
BODY = CONV + layer("relu", "ReLU", "conv", tops="conv")
BODY += layer("fc", "InnerProduct", "conv", "inner_product_param { num_output: 5 bias_term: false }")
NET = input_layer("data", X.shape) + BODY


def convolved(x=X):
    return convolve(x, W) + per_channel(BIAS)


def logits(x=X):
    return convolved(x).clip(0).reshape(len(x), -1) @ FC.T


@pytest.mark.parametrize(
    "head",
    [
        'input: "data" input_dim: 1 input_dim: 3 input_dim: 4 input_dim: 4',
        "input: 'data'; input_shape: < dim: [1, 3, 4, 4] > # a comment { ",
        layer("data", "DummyData", "", "dummy_data_param { num: 1 channels: 3 height: 4 width: 4 }"),
        layer("feed", "MemoryData", "", "memory_data_param { channels: 3 height: 4 width: 4 }", "data label"),
    ],
)
def test_ways_to_declare_an_input(head):
    graph = convert(f"{head}\n{BODY}", BLOBS)
    assert [(x.name, x.shape[1:]) for x in graph.inputs] == [("data", (3, 4, 4))]
    assert_gives(graph, [X], fc=logits())


def test_v1_layers_and_blobs_of_four_axes(tmp_path):
    text = """input: "data" input_dim: 1 input_dim: 3 input_dim: 4 input_dim: 4
    layers { name: "conv" type: CONVOLUTION bottom: "data" top: "conv" blobs_lr: 1
             convolution_param { num_output: 2 kernel_size: 3 } }
    layers { name: "relu" type: RELU bottom: "conv" top: "conv" }
    layers { name: "fc" type: INNER_PRODUCT bottom: "conv" top: "fc"
             inner_product_param { num_output: 5 bias_term: false } }
    layers { name: "loss" type: SOFTMAX_LOSS bottom: "fc" bottom: "label" }"""
    assert_gives(mo.convert_model(write_model(tmp_path, text, BLOBS, v1=True)), [X], loss=softmax(logits(), 1))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_large_blobs_of_either_precision(dtype):
    w = noise(50, 48)
    text = input_layer("data", X.shape) + layer("fc", "InnerProduct", "data", "inner_product_param { num_output: 50 }")
    graph = convert(text, {"fc": [w.astype(dtype), w[:, 0].astype(dtype)], "unused": [w]})
    assert_gives(graph, [X], fc=X.reshape(1, -1) @ w.T + w[:, 0])


def test_a_blob_that_is_written_in_place_goes_by_its_last_value():
    assert_gives(convert(NET, BLOBS, output="conv"), [X], conv=convolved().clip(0))
    assert_gives(convert(NET, BLOBS, output="conv:0"), [X], **{"conv:0": convolved()})
    assert_gives(convert(input_layer("x", X.shape) + layer("relu", "ReLU", "x", tops="x")), [X], relu=X.clip(0))


@pytest.mark.parametrize(
    ("type", "settings", "shares"),
    [
        *((type, "", True) for type in ("Split", "Flatten", "Concat", "Slice", "Permute")),
        ("Reshape", "reshape_param { shape { dim: -1 } }", True),
        ("Dropout", "", False),
    ],
)
def test_a_write_in_place_shows_in_the_blobs_that_share_the_memory(type, settings, shares):
    text = input_layer("x", X.shape) + layer("view", type, "x", settings) + layer("relu", "ReLU", "view", tops="view")
    graph = convert(text + layer("y", "TanH", "x"))
    assert graph.output_names == ["view", "y"]
    assert_close(testing.evaluate(graph, X)[1:], [np.tanh(X.clip(0) if shares else X)])


def test_a_write_in_place_shows_in_an_output_that_shares_the_memory():
    text = input_layer("x", X.shape) + layer("split", "Split", "x", tops="a b") + layer("relu", "ReLU", "a", tops="a")
    assert_gives(convert(text), [X], a=X.clip(0), b=X.clip(0))


@pytest.mark.parametrize(("type", "kind"), [(18, "ReLU"), (39, "Deconvolution"), ("IM2COL", "Im2col"), ("BN", "BN")])
def test_v1_types_by_number_and_label(tmp_path, type, kind):
    text = f'input: "x" layers {{ name: "y" type: {type} bottom: "x" top: "y" }}'
    context = pipeline.new_context({"input_model": write_model(tmp_path, text)})
    assert pipeline.load(context).operations["y"].kind == kind


@pytest.mark.parametrize("outputs", [2, 50])
@pytest.mark.parametrize(("code", "dtype"), [(0, np.float64), (1, np.float32), (2, np.float16)])
def test_blobs_that_are_stored_as_bytes(tmp_path, code, dtype, outputs):
    w = noise(outputs, 48).astype(dtype)
    settings = f"inner_product_param {{ num_output: {outputs} bias_term: false }}"
    path = write_model(tmp_path, input_layer("data", X.shape) + layer("fc", "InnerProduct", "data", settings))
    blob = field(7, field(1, bytes(w.shape))) + bytes([10 << 3, code]) + field(12, w.tobytes())
    path.write_bytes(field(100, field(1, b"fc") + field(7, blob)))
    assert_gives(mo.convert_model(path), [X], fc=X.reshape(1, -1) @ w.T)


@pytest.mark.parametrize(("type", "copies"), [("Scale", 1), ("Scale", 2), ("Bias", 2)])
def test_two_weighted_layers_of_one_name_are_refused(tmp_path, type, copies):
    text = input_layer("x", X.shape) + layer("twin", "Scale", "x", tops="a") + layer("twin", type, "a", tops="b")
    path = write_model(tmp_path, text, {"twin": [noise(3)]})
    path.write_bytes(path.read_bytes() * copies)
    with pytest.raises(mo.Error, match="Two layers with weights are named 'twin'"):
        mo.convert_model(path)


def test_a_layer_without_weights_may_repeat_a_name():
    assert_gives(convert(NET.replace('name: "relu"', 'name: "conv"'), BLOBS), [X], fc=logits())


def test_shared_parameters_are_stored_and_counted_once(tmp_path):
    settings = 'param { name: "w" } param { name: "b" } convolution_param { num_output: 2 kernel_size: 3 }'
    text = input_layer("data", X.shape) + "".join(layer(name, "Convolution", "data", settings) for name in "ab")
    path = write_model(tmp_path, text, {"a": [W, BIAS]})
    assert_gives(mo.convert_model(path), [X], a=convolved(), b=convolved())
    assert mo.analyze(path)["cost"]["params"] == W.size + BIAS.size


TRANSFORM = "transform_param { crop_size: 4 scale: 0.25 mean_value: [1, 2, 3.5] }"
TRAIN_VAL = (
    layer("train", "Data", "", "include { phase: TRAIN } transform_param { crop_size: 9 }", "data label")
    + layer("test", "Data", "", f"exclude {{ phase: TRAIN }} {TRANSFORM} data_param {{ batch_size: 50 }}", "data label")
    + BODY
    + layer("staged", "ReLU", "fc", 'include { stage: "deploy" }')
    + layer("levelled", "ReLU", "fc", "include { min_level: 1 }")
    + layer("flat", "Flatten", "label")
    + layer("accuracy", "Accuracy", "fc flat")
)


@pytest.mark.parametrize(
    ("tail", "want"),
    [
        (layer("loss", "SoftmaxWithLoss", "fc flat"), {"loss": softmax(logits(), 1)}),
        (layer("loss", "EuclideanLoss", "fc label"), {"fc": logits()}),
        (layer("other", "TanH", "fc") + layer("mute", "Silence", "other", tops=""), {"fc": logits()}),
        ("", {"fc": logits()}),
    ],
)
def test_a_training_net_gives_its_predictions(tail, want):
    graph = convert(TRAIN_VAL + tail, BLOBS)
    assert [(x.name, x.type.listed_shape) for x in graph.inputs] == [("data", [-1, 3, 4, 4])]
    assert_gives(graph, [X], **want)


def test_the_suggested_command_does_what_the_data_layer_did(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write_model(tmp_path, TRAIN_VAL, BLOBS)
    command = shlex.split(mo.analyze(path)["suggested_command"])
    assert command[-4:] == ["--mean_values", "[1,2,3.5]", "--scale", "4"]
    assert run_mo(*command[1:]).code == 0
    assert "--mean_values" in " ".join(mo.convert_model(path).context.journal.notes)
    graph = mo.convert_model(path, mean_values=command[-3], scale=command[-1])
    assert_gives(graph, [X], fc=logits((X - per_channel(floats(1, 2, 3.5))) * 0.25))


@pytest.mark.parametrize(("offsets", "top", "left"), [(None, 1, 2), ("(3,0)", 0, 3)])
def test_a_mean_image_is_cropped_and_subtracted_before_scaling(tmp_path, offsets, top, left):
    mean = noise(1, 3, 6, 8)
    (tmp_path / "mean.binaryproto").write_bytes(encode_blob(mean, old_shape=True))
    graph = convert(NET, BLOBS, mean_file=tmp_path / "mean.binaryproto", mean_file_offsets=offsets, scale=2)
    assert_gives(graph, [X], fc=logits((X - mean[:, :, top : top + 4, left : left + 4]) / 2))


@pytest.mark.parametrize(
    ("shape", "flags", "message"),
    [
        ((1, 3, 3, 3), {}, "does not cover"),
        ((1, 1, 4, 4), {}, "does not cover"),
        ((1, 3, 5, 5), {"mean_file_offsets": (2, 0)}, "does not cover"),
        ((1, 3, 4, 4), {"mean_values": [1, 2, 3]}, "not both"),
        ((1, 3, 4, 4), {"input_shape": "[1,3,?,?]"}, "fixed height"),
    ],
)
def test_a_mean_image_that_cannot_apply(tmp_path, shape, flags, message):
    (tmp_path / "mean.binaryproto").write_bytes(encode_blob(noise(*shape)))
    with pytest.raises(mo.Error, match=message):
        convert(NET, BLOBS, mean_file=tmp_path / "mean.binaryproto", **flags)


def test_either_file_finds_the_other(tmp_path):
    weights, prototxt = write_model(tmp_path, NET, BLOBS), tmp_path / "net.prototxt"
    assert_gives(mo.convert_model(prototxt), [X], fc=logits())
    prototxt.rename(tmp_path / "deploy.prototxt")
    assert_gives(mo.convert_model(weights, input_proto=tmp_path / "deploy.prototxt"), [X], fc=logits())
    with pytest.raises(mo.Error, match="--input_proto"):
        mo.convert_model(weights)


def test_a_lone_prototxt_has_the_same_cost_but_does_not_convert(tmp_path):
    text = NET + layer("bn", "BatchNorm", "conv") + layer("scale", "Scale", "bn", "scale_param { bias_term: true }")
    weights = write_model(tmp_path, text, BLOBS | {"bn": [BIAS, BIAS**2, floats(1)], "scale": [BIAS, BIAS]})
    cost = mo.analyze(weights)["cost"]
    assert (cost["macs"], cost["params"]) == (4 * W.size + FC.size, W.size + FC.size + 3 * BIAS.size)
    weights.unlink()
    assert mo.analyze(tmp_path / "net.prototxt")["cost"] == cost
    with pytest.raises(mo.Error, match="holds no weights"):
        mo.convert_model(tmp_path / "net.prototxt")


def test_fields_of_forks_never_stop_a_load(tmp_path):
    extras = "forward_type: FLOAT16 pooling_param { pad: 7 } convolution_param { sparsity { ratio: 1e-2f } "
    text = "quantize: true\n" + NET.replace("convolution_param {", extras)
    path = write_model(tmp_path, text, BLOBS)
    path.write_bytes(path.read_bytes() + field(100, field(1, b"relu") + field(106, b"\xff\xff")) + field(999, b"x"))
    graph = mo.convert_model(path)
    assert_gives(graph, [X], fc=logits())
    [warning] = graph.context.journal.warnings
    assert "sparsity" in warning


PLUGIN = """
from mo.plugin import Dialect

@Dialect("caffe").translates("Gain")
def gain(g, x, offset, *, node, factor, mode):
    assert mode == "FAST" and node.op.message().gain_param.factor == factor
    return g.Add(g.Mul(x, factor), offset)
"""


def test_a_plugin_gets_the_fields_and_blobs_of_an_unknown_layer(tmp_path):
    (tmp_path / "gain.py").write_text(PLUGIN)
    text = input_layer("x", X.shape) + layer("y", "Gain", "x", "gain_param { factor: 2.5 mode: FAST }")
    assert_gives(convert(text, {"y": [floats(3)]}, extensions=tmp_path), [X], y=2.5 * X + 3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('name: "solver"', "no layers"),
        (NET[:-10], "not a Caffe prototxt"),
        ("a {" * 100, "nest"),
        (BODY, "'conv' reads the blob 'data'"),
        ('input: "data"\n' + BODY, "--input_shape"),
        ('input: "data" input_dim: 1\n' + BODY, "input_dim"),
        (NET + "layers { }", "mixes"),
        (NET + 'layer { name: "what" }', "'what' .* no type"),
        ('layers { layer { name: "a" } }', "V0"),
        (NET.replace("num_output: 2", "num_output: 4"), "'conv'.*belong to this prototxt"),
        (NET.replace("num_output: 2", "num_output: 2.5"), "'conv'.*2.5 outputs"),
        (NET.replace('name: "fc"', 'name: "fc2"'), "'fc2'.*belong to this prototxt"),
    ],
)
def test_a_bad_prototxt_gets_one_clear_error(text, message):
    with pytest.raises(mo.Error, match=message):
        convert(text, BLOBS)


def test_damaged_weights_get_one_clear_error(tmp_path):
    path = write_model(tmp_path, NET, BLOBS)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(mo.Error, match="cut short"):
        mo.convert_model(path)
    path.write_bytes(field(100, field(1, b"conv") + field(7, field(7, field(1, b"\x09")) + field(5, bytes(8)))))
    with pytest.raises(mo.Error, match=r"layer 'conv'.*2 numbers are stored for the shape \[9\]"):
        mo.convert_model(path)
