"""What happens between a converted graph and its files: late flags, lossy passes, and FP16."""

import numpy as np
import onnx
import pytest

import mo
from tests.support.command import run_mo
from tests.support.plugins import X, node, write_model, write_plugin

COARSEN = """
    from mo.plugin import Builder, CompressReplacementPattern, Flag

    class Coarsen(CompressReplacementPattern):
        flags = [Flag("error", "how far to move each factor", float, 0.0)]

        def find_and_replace_pattern(self, graph):
            for node in [node for node in graph.ordered() if node.kind == "Mul" and graph.context.options.error]:
                g = Builder(graph, "coarse")
                graph.set_input(node, 1, g.const(node.inputs[1].array * (1 + graph.context.options.error)))
"""


@pytest.fixture
def model(tmp_path):
    return write_model(tmp_path, [node("Mul", ["x", "c"], ["y"])], {"c": X})


@pytest.mark.parametrize("flags", [{"scale": 2}, {"batch": 2}, {"disable_pass": "Simplify"}, {"output_format": "ncnn"}])
def test_a_conversions_flag_is_refused_unless_it_was_in_force(model, flags, tmp_path):
    with pytest.raises(mo.Error, match=f"'{next(iter(flags))}' has no effect when a graph is saved"):
        mo.save_model(mo.convert_model(model), tmp_path / "out.xml", **flags)
    assert not (tmp_path / "out.xml").exists()
    assert mo.save_model(mo.convert_model(model, **flags), tmp_path / "out.xml", **flags)


def test_flags_that_still_count_are_taken(model, tmp_path):
    flags = {"opset": 15, "disable_pass": "FuseLayers", "output_format": "onnx", "reverse_input_channels": False}
    [path] = mo.save_model(mo.convert_model(model), tmp_path / "out.onnx", **flags)
    assert onnx.load(path).opset_import[0].version == 15


@pytest.mark.parametrize(("error", "code"), [(0.01, 0), (0.5, 3)])
def test_a_lossy_pass_is_judged_apart_from_the_others(model, error, code, tmp_path):
    flags = (
        "--extensions",
        write_plugin(tmp_path / "plugin", COARSEN),
        "--output_format",
        "onnx",
        "-o",
        tmp_path / "out",
    )
    outcome = run_mo(model, *flags, "--error", error, "--verify")
    assert outcome.code == code
    assert ("--disable_pass Coarsen" in outcome.err) == bool(code)
    assert "compress  " in run_mo(*flags, "--list_passes").out


def test_a_lossy_pass_takes_its_flag_when_saving_and_leaves_the_graph_alone(model, tmp_path):
    graph = mo.convert_model(model, extensions=write_plugin(tmp_path / "plugin", COARSEN))
    for error in (1, 0):
        [path] = mo.save_model(graph, tmp_path / "out.onnx", error=error)
        np.testing.assert_allclose(onnx.numpy_helper.to_array(onnx.load(path).graph.initializer[0]), X * (1 + error))


@pytest.mark.parametrize("target", ["ir", "onnx", "ncnn"])
def test_every_target_keeps_the_same_weights_wide(target, tmp_path):
    nodes = [node("MatMul", ["x", "w"], ["a"]), node("Tanh", ["a"], ["b"]), node("MatMul", ["b", "huge"], ["y"])]
    model = write_model(tmp_path, nodes, {"w": X[0, 0], "huge": X[0, 1] * 1e6}, {"x": X[0, 0, :1]})
    outcome = run_mo(model, "--output_format", target, "--compress_to_fp16", "-o", tmp_path / "out")
    assert "Weights are stored as FP16. 1 constant stays FP32" in outcome.out


@pytest.mark.parametrize(("first", "second"), [("m.xml", "m.param"), ("m.param", "m.xml")])
def test_one_formats_weights_never_replace_anothers(model, first, second, tmp_path):
    graph = mo.convert_model(model)
    before = {path: path.read_bytes() for path in mo.save_model(graph, tmp_path / "out" / first)}
    with pytest.raises(mo.Error, match="--model_name"):
        mo.save_model(graph, tmp_path / "out" / second)
    assert {path: path.read_bytes() for path in (tmp_path / "out").iterdir()} == before


def scaling(folder, factors):
    return write_model(folder, [node("Mul", ["x", "c"], ["y"])], {"c": factors}, {"x": factors})


@pytest.mark.parametrize("size", [1 << 16, 2])
def test_a_source_that_was_written_over_is_an_error(size, tmp_path):
    graph = mo.convert_model(scaling(tmp_path, np.arange(1 << 16, dtype=np.float32)))
    scaling(tmp_path, np.ones(size, np.float32))
    with pytest.raises(mo.Error, match="has changed since it was read"):
        mo.save_model(graph, tmp_path / "out.onnx")


def test_a_source_that_was_removed_keeps_its_weights(tmp_path):
    factors = np.arange(1 << 16, dtype=np.float32)
    graph = mo.convert_model(source := scaling(tmp_path, factors))
    source.unlink()
    scaling(tmp_path, np.ones_like(factors))
    [path] = mo.save_model(graph, tmp_path / "out.onnx")
    np.testing.assert_array_equal(onnx.numpy_helper.to_array(onnx.load(path).graph.initializer[0]), factors)


def test_the_source_is_protected_after_the_working_folder_changes(model, monkeypatch):
    monkeypatch.chdir(model.parent)
    graph = mo.convert_model(model.name)
    monkeypatch.chdir(model.parent.parent)
    with pytest.raises(mo.Error, match="never overwritten"):
        mo.save_model(graph, model)
