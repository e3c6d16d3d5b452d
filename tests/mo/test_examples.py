import re
from pathlib import Path

import numpy as np
import pytest

import mo
from mo import testing
from tests.support.command import run_mo
from tests.support.plugins import X, node, unknown, write_model
from tests.support.runtimes import assert_close, run_as

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples/plugins"
MANUAL = (ROOT / "docs/plugins.md").read_text()


@pytest.mark.parametrize("file", sorted(EXAMPLES.rglob("*.py")), ids=lambda file: file.name)
def test_the_manual_shows_each_example_as_it_is(file):
    assert file.read_text() in MANUAL


def test_analyzer(tmp_path):
    weights = {"w": np.ones((3, 2, 1, 1), np.float32), "b": np.ones(3, np.float32)}
    model = write_model(tmp_path, [node("Conv", ["x", "w", "b"], ["y"])], weights)
    report = mo.analyze(model, extensions=EXAMPLES / "largest_weights")
    assert report["largest_weights"] == {"w": 6, "b": 3}
    assert report["messages"] == ["The largest weight is 'w'."]


@pytest.mark.parametrize("suffix", [".xml", ".onnx"])
def test_unknown_op(tmp_path, suffix):
    graph = mo.convert_model(write_model(tmp_path, [unknown("Snake", alpha=0.5)]), extensions=EXAMPLES / "unknown_op")
    assert_close(run_as(suffix, graph, [X]), [X + np.sin(0.5 * X) ** 2 / 0.5])


def test_custom_op(tmp_path):
    model, folder = write_model(tmp_path, [unknown("Cube", scale=2.0)]), EXAMPLES / "custom_op"
    graph = mo.convert_model(model, extensions=folder)
    assert testing.op_types(graph) == ["Cube"]
    assert_close(run_as(".xml", graph, [X]), [2 * X**3])
    assert mo.analyze(model, extensions=folder)["cost"]["flops"] == X.size


def test_fusion_by_the_test_in_the_manual(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "fusion")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    [code] = re.findall(r"```python\n(from mo import testing.*?)```", MANUAL, re.DOTALL)
    exec(code, scope := {})
    scope["test_fuses"]()
    scope["test_leaves_another_factor_alone"]()


def test_fusion_in_a_conversion(tmp_path):
    nodes = [
        node("Mul", ["two", "x"], ["a"]),
        node("Sigmoid", ["a"], ["b"]),
        node("Mul", ["b", "two"], ["c"]),
        node("Sub", ["c", "one"], ["y"]),
    ]
    model = write_model(tmp_path, nodes, {"one": np.float32(1), "two": np.float32(2)})
    assert testing.op_types(mo.convert_model(model, extensions=EXAMPLES / "fusion")) == ["Tanh"]


@pytest.mark.parametrize("target", ["ir", "onnx", "ncnn"])
def test_tiny_source(tmp_path, target):
    flags = "--extensions", EXAMPLES / "tiny_source", "--output_format", target, "-o", tmp_path
    assert run_mo(ROOT / "examples/tiny.mlp", *flags, "--batch", 2, "--verify").code == 0
    graph = mo.convert_model(ROOT / "examples/tiny.mlp", extensions=EXAMPLES / "tiny_source")
    assert_close(run_as(".onnx", graph, [np.float32([[1, 1]])]), [np.float32([[4, -0.25, -0.125]])])


@pytest.mark.parametrize("half", [False, True])
def test_tiny_target(tmp_path, half):
    nodes = [node("MatMul", ["x", "w"], ["a"]), node("Neg", ["a"], ["b"]), node("LeakyRelu", ["b"], ["y"])]
    model = write_model(tmp_path, nodes, {"w": X[0, 0]})
    flags = "--extensions", EXAMPLES / "tiny_target", "--output_format", "tape", "-o", tmp_path
    code, out, err = run_mo(model, *flags, "--verify", f"--compress_to_fp16={half}")
    assert (code, err) == (0, "")
    assert "the result on NumPy" in out
    assert ("float16" in (tmp_path / "model.tape").read_text()) == half
    assert "Erf (1 node" in run_mo(write_model(tmp_path, [node("Erf", ["x"], ["y"])]), *flags).err
