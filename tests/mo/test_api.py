import io
import logging
import re
import shutil
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

import mo
from mo import testing
from mo.plugin import MiddleReplacementPattern, Var, p, rule
from tests.support.arrays import noise
from tests.support.command import run_mo
from tests.support.onnx_models import make_model
from tests.support.onnx_text import parse
from tests.support.plugins import node
from tests.support.runtimes import assert_close, openvino_core

ROOT = Path(__file__).parents[2]
X, W = noise(1, 4), noise(4, 3)
WANT = [np.sin(X @ W)]
MODEL = make_model(
    [node("MatMul", ["x", "w"], ["t"]), node("Sin", ["t"], ["y"], name="sine")], {"x": X}, ["y"], {"w": W}
)


@rule(p.Sin(Var("x")))
def wrong_sine(g, x):
    return g.Tanh(x)


class Wrong(MiddleReplacementPattern):
    rules = [wrong_sine]


def test_the_manual_runs_and_names_every_function(tmp_path, monkeypatch):
    manual = (ROOT / "docs/python.md").read_text()
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging, "basicConfig", lambda level: None)
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert "passed" in (tmp_path / "out/tiny.html").read_text()
    assert [name for name in mo.__all__ if f"| `{name}" not in manual] == ["__version__"]


@pytest.mark.parametrize(
    "form",
    [lambda model: model, onnx.ModelProto.SerializeToString, lambda model: io.BytesIO(model.SerializeToString())],
)
def test_an_onnx_model_in_memory(form):
    assert_close(testing.evaluate(mo.convert_model(form(MODEL)), X), WANT)
    assert mo.analyze(form(MODEL))["cost"]["macs"] == 12


def test_an_open_file_finds_the_weights_beside_it(tmp_path):
    onnx.save(
        onnx.load_from_string(MODEL.SerializeToString()),
        tmp_path / "m.onnx",
        save_as_external_data=True,
        size_threshold=0,
    )
    with (tmp_path / "m.onnx").open("rb") as file:
        assert_close(testing.evaluate(mo.convert_model(file), X), WANT)


@pytest.mark.parametrize("as_bytes", [False, True])
def test_a_graph_def(as_bytes):
    import tensorflow as tf

    with tf.Graph().as_default() as source:
        tf.sin(tf.compat.v1.placeholder(tf.float32, X.shape, "x") @ W)
    message = source.as_graph_def()
    assert_close(testing.evaluate(mo.convert_model(message.SerializeToString() if as_bytes else message), X), WANT)


@pytest.mark.parametrize(
    "call",
    [
        lambda: mo.convert_model(bytes(1 << 20)),
        lambda: mo.convert_model(list(range(100_000))),
        lambda: mo.convert_model("x" * 100_000),
        lambda: mo.convert_model(io.StringIO("text")),
        lambda: mo.convert_model(onnx.numpy_helper.from_array(np.ones(1 << 20))),
        lambda: mo.convert_model(MODEL, input_shape="[" + "1;" * 100_000),
        lambda: mo.convert_model(MODEL, batch=list(range(100_000))),
        lambda: mo.convert_model(MODEL, output="y" * 100_000),
        lambda: mo.convert_model(MODEL, extensions=[np.ones(900)]),
        lambda: mo.save_model(MODEL, "m.xml"),
        lambda: mo.to_bytes(mo.convert_model(MODEL), MODEL),
    ],
)
def test_no_message_quotes_more_than_a_line(call):
    with pytest.raises(mo.Error) as raised:
        call()
    assert len(str(raised.value)) < 500 and "\n" not in str(raised.value)


def test_bytes_load_in_the_runtimes_and_equal_the_files(tmp_path):
    graph = mo.convert_model(MODEL)
    assert_close(onnxruntime.InferenceSession(*mo.to_bytes(graph, "onnx", opset=17)).run(None, {"x": X}), WANT)
    read = openvino_core().read_model(*mo.to_bytes(graph, "ir", compress_to_fp16=False))
    assert_close([openvino_core().compile_model(read, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(X)[0]], WANT)
    assert mo.to_bytes(graph, "ncnn") == tuple(path.read_bytes() for path in mo.save_model(graph, tmp_path / "m.param"))


def test_a_verification_prints_as_the_terminal_does(tmp_path):
    onnx.save(MODEL, source := tmp_path / "m.onnx")
    terminal = run_mo(source, "--output_model", tmp_path / "m.xml", "--verify").out
    verification = mo.verify_model(mo.convert_model(source), tmp_path / "m.xml")
    assert (verification.passed, verification.blame, list(verification.errors)) == (True, None, ["y"])
    assert verification.table() in terminal and str(verification).endswith(verification.conclusion)


def test_a_failed_verification_has_the_error_and_the_blame(tmp_path):
    graph = mo.convert_model(MODEL, extensions=[Wrong])
    [path] = mo.save_model(graph, tmp_path / "m.onnx")
    verification = mo.verify_model(graph, path, {"x": X})
    assert (verification.passed, verification.verdict, verification.blame.step) == (False, "mismatch", "Wrong")
    assert verification.errors["y"] > 0.01 and "--disable_pass Wrong" in verification.blame.advice
    assert mo.verify_model(graph, path, {"x": X}, tolerance=10).passed
    mo.write_report(graph, tmp_path / "m.html", verification)
    assert "--disable_pass Wrong" in (tmp_path / "m.html").read_text()


def test_the_explanation_follows_the_last_save(tmp_path):
    graph = mo.convert_model(MODEL)
    assert "Sin 'sine'" in mo.explain(graph, "si*")
    before = mo.explain(graph)
    mo.save_model(graph, tmp_path / "m.param")
    assert mo.explain(graph) != before


def test_progress_goes_to_the_callback_and_diagnostics_to_logging(caplog, capsys):
    steps, model = [], parse("g (float[2] x, float[2] idle) => (y) { s = Shape(idle) y = Reshape(x, s) }")
    graph = mo.convert_model(model, input="x,idle", output="y", progress=steps.append)
    assert steps[0] == "Reading" and any(step.startswith("middle: ") for step in steps)
    mo.to_bytes(graph, "ir", progress=steps.append)
    assert "Writing" in steps and steps[-1].startswith("back: ")
    assert [(record.name, record.levelname) for record in caplog.records if "'idle'" in record.message] == [
        ("mo", "WARNING")
    ]
    assert capsys.readouterr() == ("", "")


def test_a_graph_shows_its_interface_and_size():
    shown = repr(mo.convert_model(MODEL))
    assert all(part in shown for part in ("x float32[1,4]", "y float32[1,3]", "2 ops", "48 B")), shown
