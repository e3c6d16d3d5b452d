"""Damage that an output hides is found, and sound conversions of awkward models pass."""

import numpy as np
import onnx
import pytest
from mo.extensions.load.onnx import OnnxLoader

from mo.plugin import Loader
from tests.support.command import run_mo
from tests.support.onnx_text import parse
from tests.support.plugins import write_plugin

DAMAGE = """
    from mo.plugin import *

    @rule(p.{op}(Var("x"), ..., name="node"))
    def damage(g, x, node):
        if "damaged" not in node.id:
            g.name = "damaged"
            return {instead}

    class Damage(MiddleReplacementPattern):
        rules = [damage]
"""
W = "<float[4,4] w = {0.5,-1,2,3, 1,2,-0.7,1, -2,1,0.4,1, 2,-3,1,-0.8}, float far = {1e6}, float c14 = {14}>"
# A model, the op to damage, and what takes its place.
HIDDEN = {
    "scores below pixels": (
        "(float[1,4,50] x) => (y) <float k = {640}> { a = Mul(x, k) b = Sigmoid(x) y = Concat<axis=1>(a, b) }",
        "Sigmoid",
        "g.HardSigmoid(x)",
    ),
    "scores beside pixels": (
        "(float[1,50,4] x) => (y) <float k = {640}> { a = Mul(x, k) b = Sigmoid(x) y = Concat<axis=2>(a, b) }",
        "Sigmoid",
        "g.Mul(g.Sigmoid(x), 1.01)",
    ),
    "saturated before": (
        f"(float[8,4] x) => (y) {W} {{ a = Tanh(x) b = Sub(a, c14) y = Sigmoid(b) }}",
        "Tanh",
        "g.Add(g.Tanh(x), 0.5)",
    ),
    "saturated itself": (
        f"(float[8,4] x) => (y) {W} {{ a = Tanh(x) b = Sub(a, c14) y = Sigmoid(b) }}",
        "Sigmoid",
        "g.Mul(g.Sigmoid(x), 1.05)",
    ),
    "NaN": (f"(float[8,4] x) => (y) {W} {{ a = Log(x) b = MatMul(a, w) y = Tanh(b) }}", "Tanh", "g.Sin(x)"),
    "guarded NaN": (
        "(float[32] x) => (y) <float z = {0}> { a = Log(x) b = Tanh(x) c = Greater(x, z) y = Where(c, a, b) }",
        "Tanh",
        "g.Sin(x)",
    ),
    "all zero": (f"(float[8,4] x) => (y) {W} {{ a = Tanh(x) b = Sub(a, far) y = Relu(b) }}", "Tanh", "g.Sin(x)"),
    "empty": (f"(float[32] x) => (y) {W} {{ a = Tanh(x) b = Greater(a, far) y = Compress(a, b) }}", "Tanh", "g.Sin(x)"),
    "choice": (
        f"(float[8,4] x) => (y) {W} {{ a = MatMul(x, w) b = Atan(a) y = ArgMax<axis=1>(b) }}",
        "Atan",
        "g.Asinh(x)",
    ),
    "upper bound": ("(float[4] x) => (y) <float l = {0}, float h = {6}> { y = Clip(x, l, h) }", "Clip", "g.Relu(x)"),
    "integers": ("(int32[6] x) => (y) { y = Abs(x) }", "Abs", "g.Mul(x, x)"),
    "beside FP16": (
        "(float[9] x) => (y, h) { y = Tanh(x) n = Cast<to=10>(x) h = Neg(n) }",
        "Tanh",
        "g.Mul(g.Tanh(x), 1.004)",
    ),
    "epsilon": (
        "(float[4,16] x) => (y) <float[1] s = {1}> { y = LayerNormalization<epsilon=1e-12>(x, s) }",
        "LayerNormalization",
        "g.LayerNormalization(x, node.inputs[1], epsilon=1e-5)",
    ),
}
SOUND = {
    "NaN in a maximum": "(float[1,2,6,6] x) => (y) { a = Sqrt(x) y = MaxPool<kernel_shape=[2,2]>(a) }",
    "cancellation": """(float[9] x) => (y) <float k = {1000}, float t = {3}> {
        a = Add(x, k) b = Mul(a, t) c = Div(b, t) y = Sub(c, k) }""",
    "constant": "(float[3,5] x) => (y, s) { y = Neg(x) s = Shape(x) }",
    "derived dims": """(float[batch,past,4] cache, float[batch,step,4] x, float[batch,"past + step",1] mask) => (y) {
        a = Concat<axis=1>(cache, x) y = Mul(a, mask) }""",
    "a sum by another name": """(float[batch,past,4] cache, float[batch,step,4] x, float[batch,total,1] mask) => (y) {
        a = Concat<axis=1>(cache, x) y = Mul(a, mask) }""",
    "a state": "(float[?,8] x, float[2,?,8] state) => (y) { y = Add(x, state) }",
}


@pytest.fixture
def verify(tmp_path):
    def run(text, *flags, plugin=None):
        onnx.save(parse(f"net {text}"), tmp_path / "net.onnx")
        extensions = ("--extensions", write_plugin(tmp_path / "plugin", plugin)) if plugin else ()
        return run_mo(tmp_path / "net.onnx", "-o", tmp_path / "out", "--verify", *extensions, *flags)

    return run


@pytest.mark.parametrize("target", ["ir", "onnx"])
@pytest.mark.parametrize("case", HIDDEN)
def test_hidden_damage_is_found_and_the_sound_model_passes(case, target, verify):
    text, op, instead = HIDDEN[case]
    code, out, err = verify(text, "--output_format", target)
    assert (code, err) == (0, "")
    assert out.rstrip().endswith("data of your own.")
    code, _, err = verify(text, "--output_format", target, plugin=DAMAGE.format(op=op, instead=instead))
    assert code == 3
    assert err.rstrip().endswith("Turn it off with --disable_pass Damage.")


@pytest.mark.parametrize("case", SOUND)
def test_no_false_alarm(case, verify):
    code, out, err = verify(SOUND[case])
    assert (code, err) == (0, "")
    assert "not checked" not in out


@pytest.mark.parametrize("body", ["y = Sub(x, x)", "a = Sub(x, x) y = Div(a, a)"])
def test_an_output_that_shows_nothing_is_not_verified(body, verify):
    code, out, err = verify(f"(float[5] x) => (y) {{ {body} }}")
    assert code == 3
    assert "not verified" in out
    assert "--verify_inputs" in err


def test_rounding_excuses_an_error_only_of_its_own_size(verify):
    assert "rounding alone" in verify(SOUND["cancellation"], "--compress_to_fp16=False").out
    assert verify(SOUND["cancellation"], "--tolerance", "1e-7", "--compress_to_fp16=False").code == 3
    assert (
        verify(SOUND["cancellation"], plugin=DAMAGE.format(op="Div", instead="g.Add(g.Div(*node.inputs), 0.5)")).code
        == 3
    )


def test_a_near_tie_excuses_only_the_elements_that_it_decides(verify):
    """`log(exp(x))` may or may not be `x`."""
    text = """(float[64] x) => (y) { a = Exp(x) b = Log(a) c = Less(b, x) n = Neg(x)
        d = Less(n, x) y = Concat<axis=0>(c, d) }"""
    assert "a near tie decides it" in verify(text, "--compress_to_fp16=False").out
    assert verify(text, plugin=DAMAGE.format(op="Less", instead="g.Greater(*node.inputs)")).code == 3


def test_a_result_that_rounding_scatters_is_not_verified(verify):
    text = "(float[64] x) => (y) <float k = {3e5}, float t = {3}> { s = Cos(x) a = Mul(s, k) b = Div(a, t) y = Sin(b) }"
    code, _, err = verify(text)
    assert code == 3
    assert "Rounding alone moves 'y'" in err


@pytest.mark.parametrize("gap", [1e-5, 2])
def test_fp16_may_flip_a_near_tie(gap, verify):
    column = np.random.default_rng(0).standard_normal((16, 1))
    weights = ",".join(map(str, np.hstack([column, column + gap * np.roll(column, 1)]).flat))
    outcome = verify(
        f"(float[64,16] x) => (y) <float[16,2] w = {{{weights}}}> {{ a = MatMul(x, w) y = ArgMax<axis=1>(a) }}"
    )
    assert (outcome.code, "FP16 flips a near tie" in outcome.out) == (0, gap < 1)


def test_a_branch_that_no_input_took_is_a_remark(verify):
    text = """(float[4] x) => (y) <float far = {1e6}> { m = ReduceMax<keepdims=0>(x) c = Greater(m, far)
        y = If<then_branch = g1 () => (a) { a = Neg(x) }, else_branch = g2 () => (b) { b = Tanh(x) }>(c) }"""
    code, out, _ = verify(text)
    assert code == 0
    assert "No input took the then branch" in out


def test_ncnn_is_also_run_in_16_bits(verify):
    text = "(float[1,64] x) => (y, z) <float k = {300}> { y = Tanh(x) a = Softmax(x) z = Neg(a) }"
    assert "no output moves by more than" in verify(text, "--output_format", "ncnn").out
    column = np.random.default_rng(0).standard_normal((16, 1)) * 1e3
    weights = ",".join(map(str, np.hstack([column, column * 1.001]).flat))
    text = f"""(float[1,16] x) => (y, z) <float[16,2] w = {{{weights}}}, float[2,1] gap = {{1,-1}}> {{
        y = Tanh(x) a = MatMul(x, w) b = Relu(a) z = MatMul(b, gap) }}"""
    assert "these outputs move: 'z' (" in verify(text, "--output_format", "ncnn").out


TROUBLED_RUNTIME = """
    import os, time
    from mo.extensions.back.onnx import OnnxWriter
    from mo.plugin import Runner, isolated

    class Troubled(OnnxWriter):
        def runner(self, graph, path):
            return {runner}
"""


@pytest.mark.parametrize(
    ("runner", "message"),
    [
        (
            "Runner('Trouble', lambda feeds: os.kill(os.getpid(), 9))",
            "The result fails on Trouble: it crashed (SIGKILL)",
        ),
        ("Runner('Trouble', lambda feeds: time.sleep(600))", "no answer in 1 s"),
        ("isolated(graph.context.options, os._exit, 7)", "The runtime cannot load it: it crashed (exit 7)"),
    ],
)
def test_a_crash_or_a_hang_is_a_verdict(runner, message, verify, monkeypatch):
    monkeypatch.setattr(OnnxLoader, "runner", Loader.runner)  # so that no real runtime races the clock
    flags = "--output_format", "onnx", "--verify_timeout", 1 if "sleep" in runner else 100
    code, _, err = verify(SOUND["constant"], *flags, plugin=TROUBLED_RUNTIME.format(runner=runner))
    assert code == 3
    assert message in err


def test_inputs_that_the_source_rejects_prove_nothing(verify):
    code, _, err = verify("(float[n] x) => (y) <int64[1] far = {100000}> { y = Gather(x, far) }")
    assert code == 3
    assert "cannot run the source" in err
    assert err.rstrip().endswith("--verify_inputs.")


def test_an_exception_in_our_own_reference_is_a_fault(verify, monkeypatch):
    monkeypatch.setattr("mo.extensions.load.onnx.running._cut", lambda *arguments: {}["slip"])
    code, _, err = verify(SOUND["constant"])
    assert code == 3
    assert "This is a fault in mo" in err
