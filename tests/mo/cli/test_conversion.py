import gzip
import io
import os
import pickle
import subprocess
import sys
import zipfile

import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from tests.support.command import run_mo
from tests.support.onnx_models import make_model
from tests.support.runtimes import assert_close, openvino_core, run_ir

X = np.random.default_rng(0).standard_normal((1, 3, 8, 8), np.float32)


@pytest.fixture
def model(tmp_path):
    nodes = [make_node("Conv", ["x", "w"], ["c"], name="conv"), make_node("Relu", ["c"], ["y"], name="relu")]
    weights = {"w": np.random.default_rng(1).standard_normal((64, 3, 3, 3), np.float32)}
    onnx.save(make_model(nodes, {"x": X}, ["y"], weights), tmp_path / "net.v1.onnx")
    return tmp_path / "net.v1.onnx"


def test_a_conversion_ends_with_a_summary_and_the_paths(model, tmp_path):
    code, out, err = run_mo("--input_model", model, "--output_dir", tmp_path / "new")
    assert (code, err) == (0, "")
    assert "float32[1,64,6,6]" in out
    assert out.endswith(f"Wrote {tmp_path}/new/net.v1.xml\nWrote {tmp_path}/new/net.v1.bin\n")


@pytest.mark.parametrize(
    "spelling",
    [
        ["--input-shape", "[2,3,8,8]", "--compress-to-fp16=False"],
        ["--input_shape", "[2,", "3,", "8,", "8]", "--compress_to_fp16", "false"],
        ["--input_sh=(2 3 8 8)", "--data_type", "FP32"],
        ["-b", "2", "--compress_to_fp16=FALSE", "--use_legacy_frontend"],
    ],
)
def test_spellings_of_flags_give_the_same_files(spelling, model, tmp_path):
    run_mo(model, "-o", tmp_path / "a", "--input_shape", "[2,3,8,8]", "--compress_to_fp16=False")
    assert run_mo(*spelling, model, "-o", tmp_path / "b").code == 0
    for name in ("net.v1.xml", "net.v1.bin"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()


def test_links_accents_and_upper_case_suffixes(model, tmp_path):
    link = tmp_path / "mein Modell é" / "NET.ONNX"
    link.parent.mkdir()
    link.symlink_to(model.rename(tmp_path / "blob"))
    assert run_mo(link, "-o", link.parent).code == 0
    assert run_ir(link.with_suffix(".xml"), [X])[0].shape == (1, 64, 6, 6)


def test_the_bytes_do_not_depend_on_the_hash_seed(model, tmp_path):
    for seed in "12":
        command = [sys.executable, "-m", "mo", model, "--input", "x[?,3,?,?]", "-o", tmp_path / seed]
        subprocess.run(command, check=True, capture_output=True, env=os.environ | {"PYTHONHASHSEED": seed})
    assert (tmp_path / "1/net.v1.xml").read_bytes() == (tmp_path / "2/net.v1.xml").read_bytes()


def test_names_stay_text(tmp_path):
    name = 'a,b <c d="e">&\x27é\t'
    nodes = [make_node("Neg", [name], [name * 2], name=name), make_node("Identity", [name], ["same"])]
    onnx.save(make_model(nodes, {name: X}, [name * 2, "same"]), tmp_path / "net.onnx")
    code, out, _ = run_mo(tmp_path / "net.onnx", "-o", tmp_path)
    assert code == 0
    assert "\t" not in out
    read = openvino_core().read_model(tmp_path / "net.xml")
    assert [port.names for port in (*read.inputs, *read.outputs)] == [{name}, {name * 2}, {"same"}]
    assert_close(run_ir(tmp_path / "net.xml", {name: X}), [-X, X])


def zipped(name):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(name, "")
    return data.getvalue()


FOREIGN = {
    "empty": b"",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
    "web page": b"\n<!DOCTYPE html>\n<html><body>Sign in</body></html>",
    "an archive": zipped("model.onnx"),
    "Unpack": gzip.compress(b"model"),
    "torch.export.save": zipped("archive/data.pkl"),
    "pickle": pickle.dumps({"weight": 1}),
    "TensorFlow Lite": b"\x1c\0\0\0TFL3" + bytes(64),
    "MXNet parameter file": b"\x12\x01" + bytes(30),
}


@pytest.mark.parametrize("suffix", [".onnx", ".pb", ".bin"])
@pytest.mark.parametrize("cause", FOREIGN)
def test_a_foreign_file_is_called_what_it_is(cause, suffix, tmp_path):
    (tmp_path / f"net{suffix}").write_bytes(FOREIGN[cause])
    code, out, err = run_mo(tmp_path / f"net{suffix}", "-o", tmp_path / "out")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert cause in err
    assert not (tmp_path / "out").exists()


def test_another_format_under_this_suffix(model):
    assert "is an ONNX model. Rename it to end in .onnx" in run_mo(model.rename(model.with_suffix(".pb"))).err


def test_every_truncation_is_refused(model, tmp_path):
    data = model.read_bytes()
    for length in [*range(1, len(data), 211), *range(len(data) - 12, len(data))]:
        model.write_bytes(data[:length])
        code, _, err = run_mo(model, "-o", tmp_path / "out")
        assert (code, "cut short" in err) == (1, True), (length, err)


def test_unsupported_ops_are_listed_at_once(tmp_path):
    steps = [("Foo", "x", "a"), ("Relu", "a", "b"), ("Foo", "b", "c"), ("Bar", "c", "y")]
    nodes = [make_node(op, [x], [y], name=f"node_{y}") for op, x, y in steps]
    onnx.save(make_model(nodes, {"x": X}, ["y"]), tmp_path / "net.onnx")
    code, _, err = run_mo(tmp_path / "net.onnx", "-o", tmp_path / "out")
    assert code == 1
    assert err.splitlines()[-3:-1] == ["  Bar (1 node, 'node_y')", "  Foo (2 nodes, such as 'node_a')"]
    assert "Relu" not in err


def test_a_shape_in_the_wrong_axis_order_gets_the_right_one(model):
    err = run_mo(model, "--input_shape", "[1,16,16,3]").err
    assert "Node 'conv' (Conv): the input has 16 channels, but the weights expect 3" in err
    assert "try [1,3,16,16]" in err


@pytest.mark.parametrize("arguments", [[], ["--frobnicate"], ["a.onnx", "--json"], ["a.onnx", "--tolerance", "1"]])
def test_wrong_usage_exits_with_2(arguments):
    assert run_mo(*arguments).code == 2


def test_a_traceback_appears_only_with_debug():
    assert "Traceback" not in run_mo("missing.onnx").err
    assert "Traceback" in run_mo("missing.onnx", "--debug").err


def test_a_name_that_is_not_text(model):
    model.write_bytes(model.read_bytes().replace(b"Relu", b"Re\xffu"))
    assert "the name b'Re\\xffu' is not text" in run_mo(model).err


def test_a_channels_last_model_given_a_channels_first_shape(pytestconfig):
    err = run_mo(pytestconfig.rootpath / "examples" / "tiny.pbtxt", "--input_shape", "[1,1,28,28]").err
    assert "the input has 28 channels, but the weights expect 1" in err
    assert "try [1,28,28,1]" in err


def test_the_readme_shows_the_real_analysis(pytestconfig, monkeypatch):
    monkeypatch.chdir(pytestconfig.rootpath)
    readme = (pytestconfig.rootpath / "README.md").read_text("utf-8")
    assert run_mo("examples/tiny.pbtxt", "--analyze").out in readme


@pytest.mark.parametrize("version", [-(2**63), 2**40])
def test_an_opset_that_cannot_be(model, version):
    damaged = onnx.load(model)
    damaged.opset_import[0].version = version
    onnx.save(damaged, model)
    assert f"it imports version {version}" in run_mo(model, "--output_format", "onnx").err


def test_an_opset_from_the_future_draws_a_warning(model, tmp_path):
    future = onnx.load(model)
    future.opset_import[0].version = 99
    onnx.save(future, model)
    assert "warning: Opset 99 is newer" in run_mo(model, "-o", tmp_path).err
