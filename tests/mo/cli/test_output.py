"""Where the result goes, and what the terminal says of it."""

import re

import onnx
import pytest

from tests.support.command import run_mo
from tests.support.onnx_text import parse
from tests.support.plugins import write_plugin

DENSE = "g (float[1,2] x) => (y) <float[2,2] w = {1,2,3,4}> { p = MatMul(x, w) r = Relu(p) s = Sin(r) y = Mul(r, s) }"


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(text):
        onnx.save(parse(text), "source.onnx")
        return "source.onnx"

    return saved


@pytest.mark.parametrize(
    ("path", "files"),
    [
        ("a.xml", ["a.bin", "a.xml"]),
        ("a.v2.onnx", ["a.v2.onnx"]),
        ("a.param", ["a.bin", "a.param"]),
        ("a", ["a.bin", "a.xml"]),
    ],
)
def test_output_model_names_the_result_and_its_format(path, files, save, tmp_path):
    assert run_mo(save(DENSE), "--output_model", f"out/{path}").code == 0
    assert sorted(file.name for file in (tmp_path / "out").iterdir()) == files


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["a.engine"], "must end in"),
        (["a.xml", "--output_format", "onnx"], "contradicts"),
        (["a.xml", "-o", "out"], "together"),
    ],
)
def test_output_model_that_cannot_be_meant(flags, cause, save):
    outcome = run_mo(save(DENSE), "--output_model", *flags)
    assert outcome.code == 2 and cause in outcome.err


def test_output_model_never_replaces_the_source(save, tmp_path):
    before = (tmp_path / save(DENSE)).read_bytes()
    assert run_mo("source.onnx", "--output_model", "source.onnx").code == 1
    assert (tmp_path / "source.onnx").read_bytes() == before


def test_a_folder_that_is_named_like_a_file_draws_a_warning(save, tmp_path):
    outcome = run_mo(save(DENSE), "-o", "out.onnx")
    assert "--output_model" in outcome.err and (tmp_path / "out.onnx/source.xml").is_file()


def test_extensions_takes_a_single_file(save, tmp_path):
    plugin = """
        from mo.plugin import AnalyzeAction

        class Greet(AnalyzeAction):
            def analyze(self, graph):
                return None, "hello"
    """
    write_plugin(tmp_path, {"greet.py": plugin, "neighbour.py": "raise SystemExit(9)"})
    assert "hello" in run_mo(save(DENSE), "--analyze", "--extensions", "greet.py").out


@pytest.mark.parametrize(("flags", "code"), [("--input x,like --output y", 0), ("--input x,like --output t", 1)])
def test_a_listed_input_is_not_dropped_in_silence(flags, code, save):
    source = save("g (float[2] x, float[2] like) => (y) { t = Relu(x) s = Shape(like) y = Reshape(t, s) }")
    outcome = run_mo(source, *flags.split())
    assert outcome.code == code and "input 'like'" in outcome.err


def test_the_summary_counts_the_layers_of_an_ncnn_file(save, tmp_path):
    row = re.search(r"To ncnn +(\d+) .*B +(.*)", run_mo(save(DENSE), "--output_format", "ncnn").out)
    layers = [line.split()[0] for line in (tmp_path / "source.param").read_text().splitlines()[2:]]
    assert int(row[1]) == len(layers)
    assert all(layers.count(kind) == int(count) for kind, count in map(str.split, row[2].split(", ")))


def test_the_summary_tells_source_from_result_in_one_format(save):
    out = run_mo(save(DENSE), "--output_model", "a.onnx").out
    assert "From ONNX" in out and "To ONNX" in out


def test_the_verification_table_gives_the_inputs_shapes_once(save):
    out = run_mo(save("g (float[3,7] x) => (y, z) { y = Relu(x) z = Sin(x) }"), "--verify").out
    assert out[out.index("Verification:") :].count("[3,7]") == 1


def test_explain_groups_what_repeats_and_takes_a_name(save):
    source = save(f"g (float[2] t0) => (t200) {{ {' '.join(f't{i + 1} = Sin(t{i})' for i in range(200))} }}")
    whole = run_mo(source, "--explain").out
    assert re.search(r"200 +t1 +Sin +Sin\n", whole) and "t57" not in whole
    assert re.search(r"Became +Sin 't57'", run_mo(source, "--explain", "t57").out)
    assert "no node named 't570'" in run_mo(source, "--explain", "t570").err
