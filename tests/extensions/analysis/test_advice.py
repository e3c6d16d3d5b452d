import json
import shlex

import numpy as np
import onnx
import pytest

import mo
from mo.cli.main import main
from tests.support.command import run_mo
from tests.support.onnx_text import parse
from tests.support.plugins import FED_BY_QUEUE, X, node, unknown, write_model

W = {"w": np.ones((8, 2, 3, 3), np.float32)}


def pasted(report, tmp_path):
    """The exit code of the suggested command."""
    return main([*shlex.split(report["suggested_command"])[1:], "--output_dir", str(tmp_path / "out")])


def flags(report):
    return shlex.split(report["suggested_command"])[3:]


def test_the_whole_report(tmp_path, capsys):
    model = write_model(tmp_path, [node("Add", ["x", "b"], ["y"])], {"b": np.ones(4, np.float32)})
    assert main([str(model), "--analyze", "--json"]) == 0
    layer = {"name": "y", "op": "Add", "shape": [1, 2, 4, 4], "params": 4, "macs": 0, "flops": 32}
    report = {
        "framework": "onnx",
        "inputs": {"x": {"shape": [1, 2, 4, 4], "data_type": "float32", "value": None}},
        "outputs": {"y": {"shape": [1, 2, 4, 4], "data_type": "float32"}},
        "ops": {"Add": 1},
        "unsupported": {},
        "cost": {
            "params": 4,
            "macs": 0,
            "flops": 32,
            "input_shapes": {"x": [1, 2, 4, 4]},
            "uncounted": [],
            "layers": [layer],
        },
        "messages": [],
        "failed_analyzers": {},
        "suggested_command": f"mo --input_model {model}",
    }
    assert json.loads(capsys.readouterr().out) == report == mo.analyze(model)
    assert list(tmp_path.iterdir()) == [model]


def test_tables_keep_a_name_from_steering_the_terminal(tmp_path, capsys):
    model = write_model(tmp_path, [unknown("Odd\x1b[2J", ["in\x1b[2J"])], inputs={"in\x1b[2J": X})
    assert main([str(model), "--analyze"]) == 0
    text = capsys.readouterr().out
    assert "\x1b" not in text and "Inputs\n  in\\x1b[2J  float32  [1,2,4,4]" in text


def test_onnx_dims_and_initializers(tmp_path):
    path = write_model(
        tmp_path, [node("Sum", ["x", "w", "z"], ["y"])], {"w": X}, {"x": X, "w": X, "z": X}, dynamic={"x": [0]}
    )
    model = onnx.load(path)
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_value = 0
    model.graph.input[2].type.tensor_type.ClearField("shape")
    onnx.save(model, path)
    report = mo.analyze(path)
    assert {name: entry["shape"] for name, entry in report["inputs"].items()} == {"x": [-1, 2, -1, 4], "z": None}
    assert flags(report) == ["--input", "x[?,2,?,4],z[<shape>]"]
    assert "Only you know the shape of 'z'" in "".join(report["messages"])


def test_a_size_of_zero_is_taken_for_dynamic(tmp_path):
    report = mo.analyze(write_model(tmp_path, [node("Relu", ["x"], ["y"])], inputs={"x": X[:, :, :0]}))
    assert (flags(report), report["cost"]["flops"]) == (["--input", "x[1,2,?,4]"], 8)


def test_a_front_end_and_a_tail_are_cut_off(tmp_path):
    nodes = [
        unknown("Mfcc", ["x"], ["features"]),
        node("Reshape", ["features", "shape"], ["image"]),
        node("Conv", ["image", "w"], ["scores"]),
        node("Sigmoid", ["scores"], ["boxes"]),
        node("Shape", ["scores"], ["size"]),
        unknown("Detect", ["scores", "boxes", "size"], ["found"]),
        node("Relu", ["found"], ["y"]),
    ]
    (folder := tmp_path / "it's here").mkdir()
    report = mo.analyze(write_model(folder, nodes, W | {"shape": [-1, 2, 4, 4]}))
    assert report["unsupported"] == {"Detect": ["found"], "Mfcc": ["features"]}
    assert flags(report) == ["--input", "image[?,2,4,4]", "--output", "scores,boxes"]
    assert (report["cost"]["macs"], report["cost"]["input_shapes"]["image"]) == (576, [1, 2, 4, 4])
    assert {"features", "found"} <= set(report["cost"]["uncounted"])
    assert pasted(report, tmp_path) == 0


def test_the_flags_that_were_given_carry_over(tmp_path):
    nodes = [node("Conv", ["x", "w"], ["t"]), unknown("Detect", ["t", "other"])]
    model = write_model(tmp_path, nodes, W, {"x": X, "other": X})
    report = mo.analyze(model, input_shape=[[3, 2, 5, 5], [1, 2, 4, 4]], compress_to_fp16=False)
    assert flags(report) == ["--compress_to_fp16", "False", "--input", "x[3,2,5,5]", "--output", "t"]
    assert pasted(report, tmp_path) == 0
    report = mo.analyze(
        model, output=["t"], input=[("x", [1, 2, None, 4])], mean_values={"x": [1, 2]}, layout="x(nchw)"
    )
    assert (list(report["inputs"]), report["outputs"]["t"]["shape"]) == (["x"], [1, 8, -1, 2])
    assert pasted(report, tmp_path) == 0


@pytest.mark.parametrize(("target", "unsupported"), [("ir", {"Odd": ["y"]}), ("ncnn", {"Odd": ["y"]}), ("onnx", {})])
def test_blockers_depend_on_the_target(tmp_path, target, unsupported):
    report = mo.analyze(
        write_model(tmp_path, [node("Relu", ["x"], ["t"]), unknown("Odd", ["t"])]), output_format=target
    )
    assert (report["unsupported"], "--output" in flags(report)) == (unsupported, bool(unsupported))
    assert pasted(report, tmp_path) == 0


def test_where_nothing_would_be_left_there_is_no_cut(tmp_path):
    report = mo.analyze(write_model(tmp_path, [unknown("Odd")]))
    assert flags(report) == [] and "No cut" in report["messages"][0]


def test_training_switches_are_frozen_and_other_booleans_only_named(tmp_path):
    nodes = [node("Dropout", ["x", "dropout_rate", "is_training"], ["t"]), node("Where", ["flip", "t", "x"], ["y"])]
    inputs = {"x": X, "dropout_rate": np.float32(0), "is_training": np.bool_(False), "flip": np.bool_(False)}
    report = mo.analyze(write_model(tmp_path, nodes, inputs=inputs))
    assert flags(report) == ["--input", "dropout_rate->0.0,is_training->False"]
    assert "'flip' is a boolean" in "".join(report["messages"])
    assert pasted(report, tmp_path) == 0


def test_a_name_that_the_model_lacks_is_an_error(tmp_path):
    with pytest.raises(mo.Error, match="no tensor or node named 'z'"):
        mo.analyze(write_model(tmp_path, [node("Conv", ["x", "w"], ["y"])], W), output="z")


def test_what_would_stop_a_conversion_is_a_message(tmp_path):
    report = mo.analyze(write_model(tmp_path, [node("Conv", ["x", "w"], ["y"])], W), input_shape=[1, 4, 4, 2])
    assert "try [1,2,4,4]" in report["messages"][0]
    assert (list(report["inputs"]), list(report["outputs"]), report["unsupported"]) == (["x"], ["y"], {})


def test_a_graph_that_cannot_be_translated_is_still_described(tmp_path):
    report = mo.analyze(write_model(tmp_path, [node("Add", ["x", "t"], ["y"]), node("Relu", ["y"], ["t"])]))
    assert (report["ops"], report["cost"]) == ({"Add": 1, "Relu": 1}, None)
    assert "cycle" in report["messages"][0]


def test_a_queue_is_an_input_and_a_default_for_training_is_overridden(tmp_path):
    (model := tmp_path / "model.pbtxt").write_text(FED_BY_QUEUE)
    report = mo.analyze(model)
    assert {name: x["value"] for name, x in report["inputs"].items()} == {"take:0": None, "keep_prob": 0.5}
    assert flags(report) == ["--input", "keep_prob->1.0"]
    assert pasted(report, tmp_path) == 0
    assert list(mo.analyze(model, input="keep_prob->0.7")["inputs"]) == ["take:0"]
    assert list(mo.analyze(model, input="scaled:0")["inputs"]) == ["scaled:0"]


def test_mxnet_labels_are_no_inputs_and_the_shape_is_asked_for(tmp_path):
    nodes = [
        {"op": "null", "name": "data", "inputs": []},
        {"op": "null", "name": "truth", "inputs": []},
        {"op": "SoftmaxOutput", "name": "out", "inputs": [[0, 0, 0], [1, 0, 0]]},
    ]
    (symbol := tmp_path / "net-symbol.json").write_text(json.dumps({"nodes": nodes, "heads": [[2, 0, 0]]}))
    report = mo.analyze(symbol)
    assert report["inputs"] == {"data": {"shape": None, "data_type": "float32", "value": None}}
    assert (flags(report), len(report["messages"])) == (["--input_shape", "[<shape of data>]"], 1)
    report["suggested_command"] = report["suggested_command"].replace("<shape of data>", "1,10")
    assert pasted(report, tmp_path) == 0


def saved(tmp_path, text):
    onnx.save(parse(text), tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def by_rate(tmp_path):
    """As a voice detector: all weights lie in the branches, whose results differ in rank."""
    weights = f"<float[8,8] w = {{{','.join(['0.5'] * 64)}}}>"
    return saved(
        tmp_path,
        f"""g (float[batch,8] x, int64 sr) => (y) <int64 rate = {{16000}}> {{
            is_wide = Equal(sr, rate)
            y = If(is_wide) <
                then_branch = wide () => (a) {weights} {{ p = MatMul(x, w) a = ReduceSum<keepdims=0>(p) }},
                else_branch = narrow () => (b) {weights} {{ p = MatMul(x, w) b = Sin(p) }}>
        }}""",
    )


def test_a_setting_is_frozen_rather_than_the_weights_cut_away(tmp_path):
    report = mo.analyze(by_rate(tmp_path), output_format="ncnn")
    assert flags(report)[-1] == "x[1,8],sr->16000" and "--output" not in flags(report)
    assert pasted(report, tmp_path) == 0


def test_where_only_a_cut_without_weights_converts_there_is_no_suggestion(tmp_path, capsys):
    nodes = [node("Abs", ["x"], ["a"]), node("Sin", ["a"], ["b"]), unknown("Mystery", ["b", "w"], ["y"])]
    report = mo.analyze(model := write_model(tmp_path, nodes, W))
    assert report["command_fails"] and flags(report) == []
    assert any("no command to suggest" in message for message in report["messages"])
    main([str(model), "--analyze"])
    assert "Suggested command" not in capsys.readouterr().out


@pytest.mark.parametrize(("after", "cured"), [("Sin(sums)", True), ("NonZero(sums)", False)])
def test_a_batch_of_one_is_advised_only_if_it_helps(after, cured, tmp_path):
    text = f"g (float[batch,4] x) => (y) {{ sums = Softmax<axis=0>(x) y = {after} }}"
    command = [saved(tmp_path, text), "--output_model", tmp_path / "m.param"]
    refusal = run_mo(*command)
    assert refusal.code == 1 and ("--batch 1" in refusal.err) == cured
    assert (run_mo(*command, "--batch", 1).code == 0) == cured


def test_a_refusal_that_fixed_sizes_cure_says_so(tmp_path):
    resize = 'y = Resize<mode="linear", antialias=1>(x, "", "", sizes)'
    model = saved(tmp_path, f"g (float[1,2,h,w] x) => (y) <int64[4] sizes = {{1,2,7,9}}> {{ {resize} }}")
    refusal = run_mo(model, "--output_model", tmp_path / "m.param")
    assert refusal.code == 1 and "fixed sizes" in refusal.err
    assert pasted(mo.analyze(model, output_format="ncnn"), tmp_path) == 0


def test_a_model_without_a_training_switch_is_not_told_to_freeze_one(tmp_path):
    import keras
    import tensorflow as tf

    module = tf.Module()
    module.flip = keras.layers.RandomFlip(seed=1)
    module.state = module.flip.variables[0].value
    serve = tf.function(lambda x: module.flip(x, training=True), input_signature=[tf.TensorSpec([1, 4, 4, 3])])
    tf.saved_model.save(module, tmp_path / "flip", serve)
    refusal = run_mo(tmp_path / "flip", "-o", tmp_path)
    assert refusal.code == 1 and "training=False" in refusal.err and "is_training" not in refusal.err
