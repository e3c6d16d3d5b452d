import numpy as np
import onnx
import pytest
from onnx.helper import make_node

from tests.support.command import run_mo
from tests.support.onnx_models import make_model

RANDOM = np.random.default_rng(0)

WRONG_PASS = """
from mo.plugin import *

@rule(p.Tanh(Var("x")))
def nearly_tanh(g, x):
    return g.Sub(g.Mul(g.Sigmoid(g.Mul(x, 2.02)), 2), 1)

class Sabotage({base}ReplacementPattern):
    rules = [nearly_tanh]
"""
WRONG_TRANSLATOR = """
from mo.plugin import Dialect

@Dialect("onnx").translates("Tanh")
def tanh(g, x):
    return g.Sigmoid(x)
"""


def save(folder, nodes, inputs, constants=None, dynamic=None):
    onnx.save(make_model(nodes, inputs, [nodes[-1].output[0]], constants, dynamic=dynamic), folder / "net.onnx")
    return folder / "net.onnx", "-o", folder / "out", "--verify"


@pytest.fixture
def command(tmp_path):
    nodes = [
        make_node("Gather", ["table", "ids"], ["embedded"]),
        make_node("Tanh", ["embedded"], ["squashed"]),
        make_node("MatMul", ["squashed", "w"], ["y"]),
    ]
    constants = {"table": RANDOM.standard_normal((7, 16), np.float32), "w": RANDOM.standard_normal((16, 4), np.float32)}
    return save(tmp_path, nodes, {"ids": np.zeros((1, 5), np.int64)}, constants, {"ids": [0, 1]})


def plugin(folder, source):
    (folder / "plugin").mkdir()
    (folder / "plugin" / "wrong.py").write_text(source)
    return "--extensions", folder / "plugin"


@pytest.mark.parametrize(("target", "runtime"), [("ir", "OpenVINO"), ("onnx", "ONNX Runtime"), ("ncnn", "ncnn")])
def test_a_sound_conversion_passes_at_two_sizes(command, target, runtime):
    code, out, _ = run_mo(*command, "--output_format", target)
    assert code == 0
    assert "the source on ONNX Runtime" in out
    assert f"the result on {runtime}" in out
    assert "[1,32]" in out
    assert "[2,64]" in out


@pytest.mark.parametrize("phase", ["Front", "Middle", "Back"])
def test_a_wrong_pass_is_named_even_under_fp16(phase, command, tmp_path):
    extensions = plugin(tmp_path, WRONG_PASS.format(base=phase))
    code, _, err = run_mo(*command, *extensions)
    assert code == 3
    assert f"The {phase.lower()} pass Sabotage changed the result. Turn it off with --disable_pass Sabotage." in err
    assert "diverges is 'squashed'" in err
    assert run_mo(*command, *extensions, "--disable_pass", "Sabotage").code == 0
    assert run_mo(*command, *extensions, "--tolerance", "0.1").code == 0


def test_a_wrong_translator_is_told_from_a_pass(command, tmp_path):
    code, _, err = run_mo(*command, *plugin(tmp_path, WRONG_TRANSLATOR))
    assert code == 3
    assert "Translation is at fault" in err
    assert "diverges is 'squashed'" in err


def test_inputs_from_a_file(command, tmp_path):
    np.savez(tmp_path / "good.npz", ids=[[1, 2, 3]])
    np.savez(tmp_path / "bad.npz", tokens=[[1]])
    assert "[1,3]" in run_mo(*command, "--verify_inputs", tmp_path / "good.npz").out
    assert "no array for the input 'ids'" in run_mo(*command, "--verify_inputs", tmp_path / "bad.npz").err


@pytest.mark.parametrize(
    "flags",
    [
        ["--mean_values", "[1,2,3]", "--scale", "7", "--reverse_input_channels", "--layout", "nchw->nhwc"],
        ["--input", "c"],
        ["--output", "c"],
        ["--batch", "3"],
    ],
)
def test_flags_are_allowed_for(flags, tmp_path):
    nodes = [make_node("Conv", ["x", "w"], ["c"]), make_node("Reshape", ["c", "target"], ["y"])]
    constants = {"w": RANDOM.standard_normal((4, 3, 2, 2), np.float32), "target": [1, -1]}
    code, out, err = run_mo(*save(tmp_path, nodes, {"x": np.zeros((1, 3, 5, 6), np.float32)}, constants), *flags)
    assert (code, err) == (0, "")
    assert "the source on ONNX Runtime" in out


def test_damage_by_fp16_is_told_from_rounding(tmp_path):
    """Two nearly equal weights, subtracted and amplified, hold all their information in the digits that FP16 drops."""
    nodes = [make_node("MatMul", ["x", name], [f"{name}_out"]) for name in "ab"]
    nodes += [make_node("Sub", ["a_out", "b_out"], ["gap"]), make_node("Mul", ["gap", "gain"], ["y"])]
    a = RANDOM.standard_normal((32, 32), np.float32)
    b = a + np.float32(1e-4) * RANDOM.standard_normal((32, 32), np.float32)
    x = {"x": np.zeros((1, 32), np.float32)}
    code, _, err = run_mo(*save(tmp_path, nodes, x, {"a": a, "b": b, "gain": np.float32(1e4)}))
    assert code == 3
    assert "--compress_to_fp16=False" in err
    assert (
        run_mo(*save(tmp_path, nodes, x, {"a": a, "b": b, "gain": np.float32(1e4)}), "--compress_to_fp16=False").code
        == 0
    )
    code, out, _ = run_mo(*save(tmp_path, nodes, x, {"a": a, "b": b, "gain": np.float32(1)}))
    assert code == 0
    assert "near zero" in out


def test_the_interpreter_stands_in_for_a_framework_that_cannot_run_the_source(tmp_path):
    conv = make_node("Conv", ["x", "w"], ["y"], auto_pad="SAME_UPPER", dilations=[2])
    weights = {"w": RANDOM.standard_normal((2, 2, 3), np.float32)}
    code, out, _ = run_mo(*save(tmp_path, [conv], {"x": np.zeros((1, 2, 9), np.float32)}, weights))
    assert code == 0
    assert "the source on mo's interpreter" in out
    assert "was not checked: ONNX Runtime" in out
    assert "passed, but not from end to end" in out


def test_a_model_that_draws_random_numbers_is_not_called_verified(tmp_path):
    nodes = [make_node("RandomUniformLike", ["x"], ["noise"]), make_node("Add", ["x", "noise"], ["y"])]
    code, _, err = run_mo(*save(tmp_path, nodes, {"x": np.zeros((1, 9), np.float32)}))
    assert code == 3
    assert "draws random numbers" in err


OLD_STYLE_WRONG_PASS = """
from mo.{phase}.replacement import {base}ReplacementPattern

class Sabotage({base}ReplacementPattern):
    def pattern(self):
        return dict(nodes=[("tanh", dict(op="Tanh"))], edges=[])

    def replace_pattern(self, graph, match):
        match["tanh"].out_port(0).get_connection().set_source(match["tanh"].in_port(0).get_source())
"""


@pytest.mark.parametrize(("phase", "base"), [("front.common", "Front"), ("middle", "Middle"), ("back", "Back")])
def test_a_wrong_pass_of_the_old_kind_is_named(phase, base, command, tmp_path):
    code, _, err = run_mo(*command, *plugin(tmp_path, OLD_STYLE_WRONG_PASS.format(phase=phase, base=base)))
    assert code == 3
    assert "--disable_pass Sabotage" in err
